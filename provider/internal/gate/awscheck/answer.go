package awscheck

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// answer is the text of the API server's error. Controllers before 2.9 use the first AWS SDK for
// Go, which words its errors differently, so most questions look for two texts.
type answer string

func (a answer) has(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(string(a), text) })
}

// fromController reports whether the controller's own webhook denied the request.
func (a answer) fromController() bool {
	return a.has(`targetgroupbinding.elbv2.k8s.aws" denied the request`)
}

// timedOut reports whether the API server gave up on that webhook. It waits ten seconds, and the
// SDK's retries can take longer, so this is how most network faults look.
func (a answer) timedOut() bool {
	return a.has(`failed calling webhook "`+lbc.BindingWebhook+`"`) && a.has("deadline exceeded", "Client.Timeout exceeded")
}

// proves reports whether AWS accepted the caller, and objected only to the target group.
func (a answer) proves() bool {
	return a.fromController() && a.has("TargetGroupNotFound", "is not a valid target group ARN", "expecting a single targetGroup")
}

// missesTargetGroup reports whether the webhook was given a binding that names no target group.
func (a answer) missesTargetGroup() bool {
	return a.fromController() && a.has("must provide either TargetGroupARN or TargetGroupName")
}

func (a answer) noConnection() bool { return lbc.NoConnection.MatchString(string(a)) }

func (a answer) noCredentials() bool { return lbc.NoCredentials.MatchString(string(a)) }

func (a answer) busy() bool { return lbc.Busy.MatchString(string(a)) }

// quote returns the answer on one line, without the API server's preamble.
func (a answer) quote() string {
	text := string(a)
	if _, denial, found := strings.Cut(text, "denied the request: "); found && a.fromController() {
		text = strings.TrimPrefix(denial, "couldn't determine TargetType: ")
	}
	// For a bad signature AWS repeats the request's headers, the session token among them.
	text, _, _ = strings.Cut(text, "The Canonical String")
	return strings.Join(strings.Fields(text), " ")
}

// caller is whom AWS took the controller for.
type caller struct {
	arn.ARN
	role, session string
}

// caller reads "User: arn:aws:sts::111122223333:assumed-role/role/session is not authorized".
func (a answer) caller() (c caller, found bool) {
	_, rest, _ := strings.Cut(string(a), "User: ")
	text, _, _ := strings.Cut(rest, " ")
	parsed, err := arn.Parse(text)
	c.ARN = parsed
	if assumed, ok := strings.CutPrefix(parsed.Resource, "assumed-role/"); ok {
		c.role, c.session, _ = strings.Cut(assumed, "/")
	}
	return c, err == nil
}

// isNode reports whether the credentials are an instance's: EC2 names their session after it.
func (c caller) isNode() bool { return strings.HasPrefix(c.session, "i-") }

// is compares by account and name, since the ARN of a session leaves the role's path out.
func (c caller) is(roleARN string) bool {
	role, err := arn.Parse(roleARN)
	return err == nil && role.AccountID == c.AccountID && strings.HasSuffix(role.Resource, "/"+c.role)
}
