package awscheck

import (
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// Verdict is what an answer says about the controller's access to AWS.
type Verdict struct {
	Proven bool
	// Unrecognised says that the answer is neither a known proof nor a known failure.
	Unrecognised bool
	Outlook      Outlook
	// Message has the cause, the fix and the answer. It is empty when access is proven.
	Message string
}

// Outlook says whether a failure can go away by itself.
type Outlook int

// The outlooks.
const (
	// Lasting is a failure that only a person can fix.
	Lasting Outlook = iota
	// Propagating is a denial that also occurs while a new role, policy or association takes effect.
	Propagating
	// Transient is throttling, a server's error or no answer at all, none of which says anything of the role.
	Transient
)

// finding is the cause of a failure, with its fix.
type finding struct {
	cause, fix string
	outlook    Outlook
}

// Judge reads the error that the dry run of a binding returned, or "" if the binding was accepted.
func Judge(errorText string, f Facts) Verdict {
	a := answer(errorText)
	// With these errors AWS has accepted the caller, and objects only to the target group.
	if a.fromController() && a.has("TargetGroupNotFound", "is not a valid target group ARN", "expecting a single targetGroup") {
		return Verdict{Proven: true}
	}
	found, recognised := diagnose(a, f)
	headline := "could not prove that the controller can use AWS"
	if recognised && a.fromController() {
		headline = "the controller cannot use AWS, so it will make no load balancer"
	}
	message := headline + ": " + found.cause + "\n" + found.fix
	if a != "" {
		message += "\nThe answer was: " + a.quote()
	}
	return Verdict{Unrecognised: !recognised, Outlook: found.outlook, Message: message}
}

// diagnose goes through the steps of a call in order: the webhook, the credentials, the connection, the policy.
func diagnose(a answer, f Facts) (_ finding, recognised bool) {
	switch {
	case a.timedOut():
		return f.timeoutFault(), true
	case !a.fromController() && a.has("failed calling webhook"):
		return finding{"a webhook did not answer", "Run `pulumi up` again.", Transient}, true
	case !a.fromController():
		return finding{"the dry run of a TargetGroupBinding did not make it call AWS",
			"The check needs the right to create targetgroupbindings.elbv2.k8s.aws, the chart's CRDs and its mutating webhook. " +
				`Where it cannot have them, set awsCheck to "off".`, Lasting}, false
	case lbc.NoCredentials.MatchString(string(a)):
		return finding{"its pods have no credentials", f.giveRole(), Lasting}, true
	case lbc.Busy.MatchString(string(a)):
		return finding{"AWS is busy or has a fault", "Run `pulumi up` again later.", Transient}, true
	case a.has("AssumeRoleWithWebIdentity", "WebIdentityErr", "failed to retrieve jwt"):
		return f.irsaFault(a), true
	case a.has("failed to load credentials", "CredentialsEndpointError"):
		return f.podIdentityFault(a), true
	case a.noConnection():
		return f.networkFault("its pods cannot reach AWS"), true
	case a.has("AccessDenied"):
		return f.policyFault(a), true
	case a.has("InvalidClientTokenId", "SignatureDoesNotMatch", "ExpiredToken"):
		return finding{"AWS does not accept its credentials", "Check `region`. Remove any keys from values.env, " +
			"values.envFrom and values.envSecretName, which take precedence over a role, and set `iam`.", Lasting}, true
	}
	return finding{"its call failed in a way that awslbc does not recognise", "The controller's log may say more.", Lasting}, false
}
