package cluster

import (
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
)

// newMotoShim forwards to moto, but answers the one call of the controller's that moto lacks.
// Unanswered, it costs every Ingress ten seconds of retries.
func newMotoShim(address string) http.Handler {
	moto := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	moto.ErrorLog = silent
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".GetSubscriptionState") {
			moto.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/x-amz-json-1.1")
		_, _ = io.WriteString(w, `{"SubscriptionState":"INACTIVE"}`)
	})
}
