package cluster

import (
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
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
