package awscheck

import (
	"cmp"
	"fmt"
	"strings"
)

const (
	useIRSA      = "Pod Identity does not work on Fargate; use IRSA there: set iam.irsa in place of iam.podIdentity."
	installAgent = "Install the EKS add-on eks-pod-identity-agent, and check that it has a ready pod on the controller's nodes. " +
		"Behind a proxy, add 169.254.170.23 to NO_PROXY in values.env."
	addProvider    = "The role's account needs an IAM OIDC provider for this cluster's issuer, with the audience sts.amazonaws.com."
	requiredPolicy = "the policy that getIamPolicy returns"
)

func (f Facts) account() string { return f.Namespace + "/" + f.ServiceAccount }

func (f Facts) role() string { return cmp.Or(f.RoleARN, "the role") }

// giveRole returns the fix for pods that were given no role.
func (f Facts) giveRole() string {
	const restart = "delete the controller's pods one at a time: EKS gives a pod its role only when the pod is created."
	switch {
	case f.PodIdentity && f.Fargate:
		return useIRSA
	case f.PodIdentity:
		return fmt.Sprintf("Check that this cluster has a Pod Identity association for the service account %s, then %s", f.account(), restart)
	case f.RoleARN != "":
		return fmt.Sprintf("Check that the service account %s has the annotation eks.amazonaws.com/role-arn: %s, then %s", f.account(), f.RoleARN, restart)
	case f.Fargate:
		return "Set `iam` to give them a role. On Fargate that must be iam.irsa."
	}
	return "Set `iam` to give them a role, with iam.podIdentity or iam.irsa. If the program gives the service account a role itself, " +
		"leave `iam` out, and run `pulumi up` again once that exists: it restarts the pods."
}

// timeoutFault explains a webhook that has timed out. What the webhook was waiting for depends on
// where the pods get their credentials.
func (f Facts) timeoutFault() finding {
	const waited = "its call had no answer within the webhook's time limit"
	network := f.networkFault(waited)
	switch {
	case f.PodIdentity && f.Fargate:
		return finding{waited, useIRSA, Lasting}
	case !f.Injected:
		return finding{waited + ", and its pods were given no role", f.giveRole() + " If they have other credentials, check their network. " + network.fix, Transient}
	case f.PodIdentity:
		return finding{waited + ", from the Pod Identity agent or from AWS", installAgent + " " + network.fix, Transient}
	}
	// The SDK retries a token that IAM does not accept, too.
	return finding{waited, network.fix + " " + addProvider, Transient}
}

func (f Facts) networkFault(cause string) finding {
	endpoints := "elasticloadbalancing, ec2 and sts"
	if f.PodIdentity {
		endpoints = "elasticloadbalancing, ec2 and eks-auth"
	}
	return finding{cause, "The pods need working DNS and a route to AWS on port 443: a NAT gateway, a proxy in values.env, " +
		"or VPC endpoints for " + endpoints + ".", Transient}
}

func (f Facts) irsaFault(a answer) finding {
	switch {
	case a.has("failed to retrieve jwt", "failed fetching WebIdentity token"):
		return finding{"its pods cannot read their service account's token", "Check that AWS_WEB_IDENTITY_TOKEN_FILE names a " +
			"mounted file, and that values.podSecurityContext.fsGroup is not removed.", Lasting}
	case a.noConnection():
		return f.networkFault("its pods cannot reach STS")
	case a.has("InvalidIdentityToken"):
		return finding{"IAM does not accept the cluster's tokens", addProvider, Propagating}
	case a.has("AccessDenied"):
		return finding{f.role() + " does not trust its service account, or does not exist", fmt.Sprintf("The role's trust policy must allow "+
			"sts:AssumeRoleWithWebIdentity from this cluster's OIDC provider, for the subject system:serviceaccount:%s:%s "+
			"and the audience sts.amazonaws.com.", f.Namespace, f.ServiceAccount), Propagating}
	}
	return finding{"its pods cannot assume " + f.role(), "Check the annotation eks.amazonaws.com/role-arn of the service account " + f.account() + ".", Lasting}
}

func (f Facts) podIdentityFault(a answer) finding {
	switch {
	case f.Fargate:
		return finding{"its pods have no Pod Identity agent", useIRSA, Lasting}
	// The agent passes on the errors of its own call, which names the operation.
	case a.noConnection() && a.has("AssumeRoleForPodIdentity"):
		return f.networkFault("the Pod Identity agent cannot reach AWS")
	case a.noConnection():
		return finding{"no Pod Identity agent answers its pods", installAgent, Transient}
	}
	return finding{"the Pod Identity agent gives its pods no credentials", fmt.Sprintf("The trust policy of %s must allow sts:AssumeRole and "+
		"sts:TagSession to pods.eks.amazonaws.com, the service account %s needs an association, and the nodes' role needs "+
		"eks-auth:AssumeRoleForPodIdentity.", f.role(), f.account()), Propagating}
}

// policyFault explains an AccessDenied.
func (f Facts) policyFault(a answer) finding {
	const action = "elasticloadbalancing:DescribeTargetGroups"
	c := a.caller()
	named, who := c.arn != "", cmp.Or(c.arn, "its identity")
	outlook := Lasting
	switch {
	// EC2 names the session of a node's role after the instance.
	case strings.HasPrefix(c.session, "i-"):
		return finding{fmt.Sprintf("its pods use the node's role, %s, which may not call %s", c.role, action), f.giveRole(), Lasting}
	case named && f.RoleARN != "" && !c.is(f.RoleARN):
		return finding{fmt.Sprintf("its pods act as %s, not as %s", who, f.RoleARN), "Remove any keys from values.env, " +
			"values.envFrom and values.envSecretName, which take precedence over a role. " + f.giveRole(), Lasting}
	case a.has("explicit deny", "service control policy", "permissions boundary", "VPC endpoint policy"):
		return finding{fmt.Sprintf("a policy forbids %s to call %s", who, action),
			"Have the policy that AWS names below allow the actions in " + requiredPolicy + ".", Lasting}
	case named:
		outlook = Propagating
	case !f.Injected:
		return finding{"AWS denies it " + action, f.giveRole() + " Other credentials need " + requiredPolicy + ".", Lasting}
	}
	return finding{fmt.Sprintf("no policy allows %s to call %s", who, action), "Attach " + requiredPolicy + " to it.", outlook}
}
