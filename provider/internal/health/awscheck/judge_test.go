package awscheck

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// The wording around AWS's messages is that of controller 3.7.1, its SDK and the API server.
// The cases named "first SDK" follow reports about older controllers.
const (
	denial   = `admission webhook "mtargetgroupbinding.elbv2.k8s.aws" denied the request: `
	call     = denial + "operation error Elastic Load Balancing v2: DescribeTargetGroups, "
	oldCall  = denial + "couldn't determine TargetType: "
	refused  = call + "https response error StatusCode: 403, RequestID: 1, api error "
	identity = call + "get identity: get credentials: failed to refresh cached credentials, "
	sts      = identity + "failed to retrieve credentials, operation error STS: AssumeRoleWithWebIdentity, "
	noRole   = identity + "no EC2 IMDS role found, operation error ec2imds: GetMetadata, canceled, context deadline exceeded"
	noAgent  = identity + "failed to load credentials, exceeded maximum number of attempts, 1, request send failed, " +
		`Get "http://169.254.170.23/v1/credentials": dial tcp 169.254.170.23:80: connect: connection refused`
	calling = `Internal error occurred: failed calling webhook "mtargetgroupbinding.elbv2.k8s.aws": failed to call webhook: Post ` +
		`"https://aws-load-balancer-webhook-service.kube-system.svc:443/mutate-elbv2-k8s-aws-v1beta1-targetgroupbinding?timeout=10s": `
	silence = calling + "context deadline exceeded"

	role = "arn:aws:iam::111122223333:role/eks/lbc"
)

func deniedTo(caller, because string) string {
	return refused + "AccessDenied: User: arn:aws:" + caller + " is not authorized to perform: elasticloadbalancing:DescribeTargetGroups " + because
}

func TestAMissingTargetGroupProvesAccess(t *testing.T) {
	for _, text := range []string{
		call + "https response error StatusCode: 400, RequestID: 1, TargetGroupNotFound: One or more target groups not found",
		oldCall + "TargetGroupNotFound: One or more target groups not found\n\tstatus code: 400, request id: 1",
		oldCall + "ValidationError: 'arn:aws:elasticloadbalancing:us-east-1:000000000000:targetgroup/a/0' is not a valid target group ARN",
		denial + "expecting a single targetGroup with query [awslbc-access-check] but got 0",
	} {
		assert.Equal(t, Verdict{Proven: true}, Judge(text, Facts{}), text)
	}
}

func TestEachCauseGetsItsFix(t *testing.T) {
	const noPolicy = "because no identity-based policy allows the elasticloadbalancing:DescribeTargetGroups action"
	var (
		none        = Facts{}
		irsa        = Facts{RoleARN: role, Injected: true}
		podIdentity = Facts{RoleARN: role, PodIdentity: true, Injected: true}
		fargate     = Facts{RoleARN: role, PodIdentity: true, Injected: true, Fargate: true}
		node        = deniedTo("sts::111122223333:assumed-role/nodes/i-0123456789abcdef0", noPolicy)
	)
	for _, c := range []struct {
		name, answer string
		facts        Facts
		outlook      Outlook
		says         []string
		omits        string
	}{
		{"H1", sts + "https response error StatusCode: 403, RequestID: 1, api error AccessDenied: Not authorized to perform sts:AssumeRoleWithWebIdentity",
			irsa, Propagating, []string{role + " does not trust", "system:serviceaccount:ingress:lbc", "AccessDenied: Not authorized"}, "admission webhook"},
		{"H1, first SDK", oldCall + "WebIdentityErr: failed to retrieve credentials\ncaused by: AccessDenied: Not authorized to perform " +
			"sts:AssumeRoleWithWebIdentity\n\tstatus code: 403", irsa, Propagating, []string{"system:serviceaccount:ingress:lbc"}, "TargetType"},
		{"no OIDC provider", sts + "exceeded maximum number of attempts, 3, https response error StatusCode: 400, RequestID: 1, InvalidIdentityToken: " +
			"No OpenIDConnect provider found in your account", irsa, Propagating, []string{"needs an IAM OIDC provider"}, "trust policy"},
		{"no token", identity + "failed to retrieve jwt from provide source, unable to read file at /token", irsa, Lasting, []string{"cannot read"}, "trust policy"},

		{"H2", noRole, none, Lasting, []string{"no credentials", "Set `iam`"}, "NAT"},
		{"H2, first SDK", oldCall + "NoCredentialProviders: no valid providers in chain. Deprecated.", none, Lasting, []string{"Set `iam`"}, "NAT"},
		{"H2 on Fargate", noRole, Facts{Fargate: true}, Lasting, []string{"must be iam.irsa"}, "podIdentity"},
		{"H2 as a time-out", silence, none, Transient, []string{"could not prove", "Set `iam`", "NAT gateway"}, "agent"},
		{"H3", node, none, Lasting, []string{"the node's role, nodes,", "Set `iam`"}, "Attach"},
		{"H3 with a role that did not arrive", node, Facts{RoleARN: role}, Lasting, []string{"the node's role, nodes,", "role-arn: " + role}, "Set `iam`"},
		{"H4", noRole, Facts{RoleARN: role, PodIdentity: true}, Lasting, []string{"association for the service account ingress/lbc", "one at a time"}, "Set `iam`"},

		{"H5", noAgent, podIdentity, Transient, []string{"eks-pod-identity-agent"}, "IRSA"},
		{"H5 as a time-out", silence, podIdentity, Transient, []string{"eks-pod-identity-agent", "eks-auth"}, "IRSA"},
		{"H5 on Fargate", noAgent, fargate, Lasting, []string{"iam.irsa"}, "add-on"},
		{"H5 on Fargate as a time-out", silence, fargate, Lasting, []string{"iam.irsa"}, "add-on"},
		{"H5 on Fargate with nothing injected", noRole, Facts{PodIdentity: true, Fargate: true}, Lasting, []string{"iam.irsa"}, "association"},
		{"an agent that is refused", identity + "failed to load credentials, : Unauthorized Exception! EKS does not have permissions to assume the " +
			"associated role., fault: client", podIdentity, Propagating, []string{"sts:TagSession to pods.eks.amazonaws.com"}, "add-on"},
		{"an agent with no route", identity + "failed to load credentials, : operation error EKS Auth: AssumeRoleForPodIdentity, https response error " +
			"StatusCode: 0, RequestID: , canceled, context canceled", podIdentity, Transient, []string{"agent cannot reach AWS", "eks-auth"}, "add-on"},

		{"no route", call + "exceeded maximum number of attempts, 10, https response error StatusCode: 0, RequestID: , request send failed, " +
			`Post "http://127.0.0.1:1/": dial tcp 127.0.0.1:1: connect: connection refused`, irsa, Transient, []string{"cannot reach AWS", "VPC endpoints"}, "`iam`"},
		{"no route to STS", sts + "exceeded maximum number of attempts, 1, https response error StatusCode: 0, RequestID: , request send failed",
			irsa, Transient, []string{"cannot reach STS"}, "trust policy"},
		{"no route as a time-out", silence, irsa, Transient, []string{"ec2 and sts", "OIDC provider"}, "`iam`"},

		{"a policy without the action", deniedTo("sts::111122223333:assumed-role/lbc/1735689600", noPolicy), irsa, Propagating,
			[]string{"no policy allows arn:aws:sts::111122223333:assumed-role/lbc/1735689600", "getIamPolicy"}, "node"},
		{"a policy that forbids it", deniedTo("sts::111122223333:assumed-role/lbc/1", "with an explicit deny in a service control policy"), irsa, Lasting,
			[]string{"a policy forbids"}, "Attach"},
		{"keys that hide the role", deniedTo("iam::111122223333:user/ci", noPolicy), irsa, Lasting, []string{"act as arn:aws:iam::111122223333:user/ci, not as " + role}, "Attach"},
		{"a denial that names no one", refused + "AccessDenied: the local cluster has no AWS", Facts{RoleARN: role}, Lasting, []string{"AccessDenied"}, "node"},
		{"a bad signature", refused + "SignatureDoesNotMatch: Check your key.\n\nThe Canonical String for this request should have been\n" +
			"x-amz-security-token:hunter2", none, Lasting, []string{"does not accept its credentials"}, "hunter2"},
		{"throttling", call + "api error Throttling: Rate exceeded", irsa, Transient, []string{"busy"}, "`iam`"},
		{"a server's error", call + "exceeded maximum number of attempts, 10, https response error StatusCode: 502, RequestID: , api error UnknownError",
			irsa, Transient, []string{"busy"}, "`iam`"},

		{"a webhook that is down", calling + "EOF", irsa, Transient, []string{"could not prove"}, "NAT"},
		{"another's webhook", `admission webhook "policy.example.com" denied the request: TargetGroupNotFound`, irsa, Lasting, []string{"policy.example.com"}, "cannot use"},
		{"an accepted request", "", irsa, Lasting, []string{"did not make it call AWS"}, "The answer"},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.facts.Namespace, c.facts.ServiceAccount = "ingress", "lbc"
			verdict := Judge(c.answer, c.facts)
			assert.False(t, verdict.Proven)
			assert.Equal(t, c.outlook, verdict.Outlook)
			for _, text := range c.says {
				assert.Contains(t, verdict.Message, text)
			}
			assert.NotContains(t, verdict.Message, c.omits)
		})
	}
}

func TestOnlyAKnownFailureCountsAsOne(t *testing.T) {
	for text, unrecognised := range map[string]bool{
		call + "api error NeverSeenBefore: try later":                       true,
		`admission webhook "policy.example.com" denied the request: no way`: true,
		"":      true,
		noAgent: false,
		noRole:  false,
		silence: false,
	} {
		verdict := Judge(text, Facts{})
		assert.Equal(t, unrecognised, verdict.Unrecognised, text)
		if unrecognised {
			assert.Contains(t, verdict.Message, "could not prove", text)
		}
	}
}

func TestAFailedCallIsToldFromTheControllersOwnComplaint(t *testing.T) {
	type kind struct{ failed, transient bool }
	for text, want := range map[string]kind{
		"listener does not exist for SSLRedirect port: 1":        {},
		"couldn't auto-discover subnets: unable to resolve any":  {},
		call + "api error Throttling: Rate exceeded":             {true, true},
		oldCall + "InternalError: try again\n\tstatus code: 500": {true, true},
		noAgent:                      {true, true},
		noRole:                       {true, false},
		refused + "AccessDenied: no": {true, false},
	} {
		failed, transient := lbc.FailedCall(text)
		assert.Equal(t, want, kind{failed, transient}, text)
	}
}
