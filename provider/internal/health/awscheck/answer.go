package awscheck

import (
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// answer is the text of the API server's error. Controllers before 2.9 use the first AWS SDK for
// Go, which words its errors differently, so most checks look for two texts.
type answer string

func (a answer) has(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(string(a), text) })
}

// fromController reports whether the controller's own webhook denied the request.
func (a answer) fromController() bool {
	return a.has(`targetgroupbinding.elbv2.k8s.aws" denied the request`)
}

// timedOut reports whether the API server gave up on that webhook. The API server waits ten seconds,
// and the SDK's retries can take longer, so most network faults look like this.
func (a answer) timedOut() bool {
	return a.has(`failed calling webhook "`+lbc.BindingWebhook+`"`) && a.has("deadline exceeded", "Client.Timeout exceeded")
}

func (a answer) noConnection() bool { return lbc.NoConnection.MatchString(string(a)) }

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

// callerPattern matches "User: arn:aws:sts::111122223333:assumed-role/role/session is not authorized".
// Its groups are the ARN, the account, and for an assumed role the names of the role and the session.
var callerPattern = regexp.MustCompile(`User: (arn:(?:[^: ]*:){3}([^: ]*):(?:assumed-role/([^/ ]*)/?([^ ]*)|[^ ]*))`)

// caller is the identity that AWS has seen the controller's call come from.
type caller struct{ arn, account, role, session string }

// caller returns the zero caller if the answer names none.
func (a answer) caller() caller {
	if match := callerPattern.FindStringSubmatch(string(a)); match != nil {
		return caller{match[1], match[2], match[3], match[4]}
	}
	return caller{}
}

// is compares by account and name, since the ARN of a session leaves out the role's path.
func (c caller) is(roleARN string) bool {
	role, err := arn.Parse(roleARN)
	return err == nil && role.AccountID == c.account && strings.HasSuffix(role.Resource, "/"+c.role)
}
