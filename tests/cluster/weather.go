package cluster

import (
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"
)

// A call to AWS takes between these two times.
const shortestCall, longestCall = 200 * time.Millisecond, 400 * time.Millisecond

// Weather is a way in which AWS fails every call for a while.
type Weather string

// The kinds of bad weather.
const (
	// Throttling answers as AWS does when an account has used up its rate of requests.
	Throttling Weather = "throttling"
	// ServerErrors answers with the status 500, 502 or 503.
	ServerErrors Weather = "server errors"
	// Silence gives no answer, and drops the connection when the spell ends.
	Silence Weather = "silence"
)

// BadWeather lists them all.
var BadWeather = []Weather{Throttling, ServerErrors, Silence}

// awsFront is the network between the controllers and AWS.
type awsFront struct {
	aws http.Handler

	mu      sync.Mutex
	weather Weather
	until   time.Time
	failed  int
}

// Spell makes each call of a controller to AWS fail, from now until the time has passed.
func (c *Cluster) Spell(weather Weather, length time.Duration) {
	c.aws.mu.Lock()
	defer c.aws.mu.Unlock()
	c.aws.weather, c.aws.until = weather, time.Now().Add(length)
}

// CallsInBadWeather counts the calls that spells have failed.
func (c *Cluster) CallsInBadWeather() int {
	c.aws.mu.Lock()
	defer c.aws.mu.Unlock()
	return c.aws.failed
}

// slowly forwards to an endpoint, and takes as long over each call as AWS does.
func slowly(endpoint *url.URL) http.Handler {
	forward := httputil.NewSingleHostReverseProxy(endpoint)
	forward.ErrorLog = silent
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if sleep(r.Context(), shortestCall+rand.N(longestCall-shortestCall)) {
			forward.ServeHTTP(w, r)
		}
	})
}

// spell returns the present weather and how long it will last, or "" if the weather is good.
func (f *awsFront) spell() (Weather, time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	left := time.Until(f.until)
	if left <= 0 {
		return "", 0
	}
	f.failed++
	return f.weather, left
}

func (f *awsFront) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch weather, left := f.spell(); weather {
	case Throttling:
		failCall(w, r, http.StatusBadRequest, "Throttling", "Rate exceeded")
	case ServerErrors:
		statuses := []int{http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable}
		failCall(w, r, statuses[rand.N(len(statuses))], "InternalError", "An internal error has occurred")
	case Silence:
		sleep(r.Context(), left)
		panic(http.ErrAbortHandler)
	default:
		f.aws.ServeHTTP(w, r)
	}
}

// failCall answers with an error, in the protocol of the service that was called.
func failCall(w http.ResponseWriter, r *http.Request, status int, code, message string) {
	fault := "<Error><Code>" + code + "</Code><Message>" + message + "</Message></Error>"
	body := "<ErrorResponse>" + fault + "</ErrorResponse>"
	switch {
	case r.Header.Get("X-Amz-Target") != "":
		body = `{"__type":"` + code + `","message":"` + message + `"}`
	case strings.Contains(r.Header.Get("Authorization"), "/ec2/"):
		body = "<Response><Errors>" + fault + "</Errors></Response>"
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}
