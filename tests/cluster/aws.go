package cluster

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
)

const accessDenied = `<ErrorResponse><Error><Type>Sender</Type><Code>AccessDenied</Code>` +
	`<Message>the local cluster has no AWS; set Options.AWSEndpoint</Message></Error></ErrorResponse>`

const noTargetGroup = `<ErrorResponse><Error><Type>Sender</Type><Code>TargetGroupNotFound</Code>` +
	`<Message>One or more target groups not found</Message></Error></ErrorResponse>`

// denyAccess answers 403, on which the SDK gives up at once. It would retry a closed port.
func denyAccess(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusForbidden)
	_, _ = io.WriteString(w, accessDenied)
}

// serveEmptyAccount plays an account with no target groups, whose caller may look one up and do nothing else.
func serveEmptyAccount(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("Action") != "DescribeTargetGroups" || r.FormValue("Names.member.1")+r.FormValue("TargetGroupArns.member.1") == "" {
		denyAccess(w, r)
		return
	}
	w.WriteHeader(http.StatusBadRequest)
	_, _ = io.WriteString(w, noTargetGroup)
}

// serveAWS returns the URL at which the controllers reach an endpoint, or the empty account if there is none.
func (c *Cluster) serveAWS(endpoint string) (string, error) {
	c.aws.aws = http.HandlerFunc(serveEmptyAccount)
	if endpoint != "" {
		u, err := url.Parse(endpoint)
		if err != nil || !net.ParseIP(u.Hostname()).IsLoopback() {
			return "", fmt.Errorf("AWSEndpoint: %q is not a loopback URL, such as http://127.0.0.1:5000", endpoint)
		}
		c.aws.aws = slowly(u)
	}
	return serveLoopback(&c.aws, &c.cleanups)
}

// awsEnvironment returns the variables that keep a process from calling anything but an endpoint on loopback.
func (c *Cluster) awsEnvironment(endpoint string) ([]string, error) {
	refusal, err := serveLoopback(http.HandlerFunc(denyAccess), &c.cleanups)
	if err != nil {
		return nil, err
	}

	return []string{
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=local-cluster",
		"AWS_SECRET_ACCESS_KEY=local-cluster",
		"AWS_ENDPOINT_URL=" + endpoint,
		// A pod's own flags can name other endpoints. Go sends all but loopback to the proxy.
		"HTTP_PROXY=" + refusal,
		"HTTPS_PROXY=" + refusal,
		"NO_PROXY=127.0.0.1",
	}, nil
}
