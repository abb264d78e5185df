package cluster

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
)

// shim forwards to moto, but answers the calls that moto lacks.
func (m *Moto) shim(address string) http.Handler {
	moto := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	moto.ErrorLog = silent
	m.associations.byID = map[string]map[string]any{}

	mux := http.NewServeMux()
	mux.Handle("POST /clusters/{cluster}/pod-identity-associations", &m.associations)
	mux.Handle("/clusters/{cluster}/pod-identity-associations/{id}", &m.associations)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if ActionOf(r) == "SetRulePriorities" {
			moto.ServeHTTP(httptest.NewRecorder(), toSparePriorities(r))
		}
		if !strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".GetSubscriptionState") {
			moto.ServeHTTP(w, r)
			return
		}
		// Unanswered, this costs every Ingress ten seconds of retries.
		w.Header().Set("Content-Type", "application/x-amz-json-1.1")
		_, _ = io.WriteString(w, `{"SubscriptionState":"INACTIVE"}`)
	})
	return mux
}

// toSparePriorities returns a copy of a call of SetRulePriorities that moves the same rules to priorities that are not in use.
// AWS lets a rule take the priority that another gives up in the same call, and moto does not.
func toSparePriorities(r *http.Request) *http.Request {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	params, _ := url.ParseQuery(string(body))
	spare := 30000
	for key := range params {
		if strings.HasSuffix(key, ".Priority") {
			spare++
			params.Set(key, strconv.Itoa(spare))
		}
	}
	moved, encoded := r.Clone(r.Context()), params.Encode()
	moved.Body, moved.ContentLength = io.NopCloser(strings.NewReader(encoded)), int64(len(encoded))
	return moved
}
