package awscheck

import (
	"fmt"
	"strings"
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

// Outlook says whether a failure can pass by itself.
type Outlook int

// The outlooks.
const (
	// Lasting is a failure that only a person can mend.
	Lasting Outlook = iota
	// Propagating is a denial that a role, policy or association which was just made gets too.
	Propagating
	// Transient is throttling, a server's error or no answer at all, none of which says anything of the role.
	Transient
)

// finding is one cause of a failure.
type finding struct {
	cause, fix string
	outlook    Outlook
}

// Judge reads the error that the dry run of a binding returned, or "" if it was accepted.
func Judge(errorText string, f Facts) Verdict {
	a := answer(errorText)
	if a.proves() {
		return Verdict{Proven: true}
	}
	const unproven = "could not prove that the controller can use AWS"
	lead := "the controller cannot use AWS, so it will make no load balancer"
	if !a.fromController() {
		lead = unproven
	}
	found, recognised := diagnose(a, f), true
	if found.cause == "" {
		lead, found, recognised = unproven, unrecognised(a), false
	}
	lines := []string{fmt.Sprintf("%s: %s", lead, found.cause), found.fix}
	if a != "" {
		lines = append(lines, "The answer was: "+a.quote())
	}
	return Verdict{Unrecognised: !recognised, Outlook: found.outlook, Message: strings.Join(lines, "\n")}
}

// diagnose goes from the first step of a call to its last: the webhook, the credentials, the
// connection, the policy. It finds nothing in an answer that it does not recognise.
func diagnose(a answer, f Facts) finding {
	switch {
	case a.timedOut():
		return f.silence()
	case !a.fromController() && a.has("failed calling webhook"):
		return finding{"a webhook did not answer", "Run `pulumi up` again.", Transient}
	case !a.fromController():
		return finding{}
	case a.noCredentials():
		return finding{cause: "its pods have no credentials", fix: f.giveRole()}
	case a.busy():
		return finding{"AWS is busy or has a fault", "Run `pulumi up` again later.", Transient}
	case a.has("AssumeRoleWithWebIdentity", "WebIdentityErr", "failed to retrieve jwt"):
		return f.irsaFault(a)
	case a.has("failed to load credentials", "CredentialsEndpointError"):
		return f.podIdentityFault(a)
	case a.noConnection():
		return f.noRoute("its pods cannot reach AWS")
	case a.has("AccessDenied"):
		return f.denied(a)
	case a.has("InvalidClientTokenId", "SignatureDoesNotMatch", "ExpiredToken"):
		return finding{cause: "AWS does not accept its credentials", fix: "Check `region`. Remove any keys from values.env, " +
			"values.envFrom and values.envSecretName, which take precedence over a role, and set `iam`."}
	}
	return finding{}
}

func unrecognised(a answer) finding {
	if a.fromController() {
		return finding{cause: "its call failed in a way that awslbc does not recognise", fix: "The controller's log may say more."}
	}
	return finding{
		cause: "the dry run of a TargetGroupBinding did not make it call AWS",
		fix: "The check needs the right to create targetgroupbindings.elbv2.k8s.aws, the chart's CRDs and its mutating webhook. " +
			`Where it cannot have them, set awsCheck to "off".`,
	}
}
