package cluster

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
)

const accessDenied = `<ErrorResponse><Error><Type>Sender</Type><Code>AccessDenied</Code>` +
	`<Message>the local cluster has no AWS; set Options.AWSEndpoint</Message></Error></ErrorResponse>`

// awsEnvironment returns the variables that keep a controller from calling anything but loopback.
func (c *Cluster) awsEnvironment(endpoint string) ([]string, error) {
	if endpoint != "" {
		if u, err := url.Parse(endpoint); err != nil || !net.ParseIP(u.Hostname()).IsLoopback() {
			return nil, fmt.Errorf("AWSEndpoint: %q is not a loopback URL, such as http://127.0.0.1:5000", endpoint)
		}
	}
	// The SDK would retry a closed port, but gives up at once on a 403.
	refusal, err := serveLoopback(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		_, _ = io.WriteString(w, accessDenied)
	}), &c.cleanups)
	if err != nil {
		return nil, err
	}
	return []string{
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=local-cluster",
		"AWS_SECRET_ACCESS_KEY=local-cluster",
		"AWS_ENDPOINT_URL=" + cmp.Or(endpoint, refusal),
		// A pod's own flags can name other endpoints. Go sends all but loopback to the proxy.
		"HTTP_PROXY=" + refusal,
		"HTTPS_PROXY=" + refusal,
		"NO_PROXY=127.0.0.1",
	}, nil
}
