package cluster

import (
	"math/rand/v2"
	"net/http"
)

// A Fault is what a Proxy does to one request.
type Fault int

const (
	// Pass forwards the request and its reply.
	Pass Fault = iota
	// ResetBefore resets the connection and does not forward the request.
	ResetBefore
	// ResetAfter forwards the request, and resets the connection in place of the reply.
	ResetAfter
	// Status429 answers Too Many Requests. It sends no Retry-After, on which client-go would
	// retry unseen.
	Status429
	// Status503 answers Service Unavailable, also with no Retry-After.
	Status503
	// StaleBundle answers as an API server does that does not yet trust the webhook's CA.
	StaleBundle
)

// A Rule picks the fault for a request. A Proxy calls it for one request at a time, so it may
// keep state without a lock. It must not call the Proxy's methods.
type Rule func(*http.Request) Fault

// Random resets the given share of requests, half before and half after they are forwarded. The
// seed fixes the sequence of faults, though not the order in which requests arrive.
func Random(seed int64, rate float64) Rule {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	return func(*http.Request) Fault {
		switch draw := random.Float64(); {
		case draw < rate/2:
			return ResetBefore
		case draw < rate:
			return ResetAfter
		default:
			return Pass
		}
	}
}
