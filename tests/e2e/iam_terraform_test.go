package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// withIAM is a world whose stack has the real Terraform AWS provider, and whose pods get Pod Identity.
type withIAM struct {
	withAWS
	// calls notes what the provider asks of AWS.
	calls *cluster.Recorder
}

func startWithIAM(t *testing.T) withIAM {
	w := startWithAWS(t)
	// The provider puts a socket here, and a test's own folder has too long a path for one.
	dir, err := os.MkdirTemp(w.Dir, "aws")
	require.NoError(t, err)
	calls, err := w.aws.Record()
	require.NoError(t, err)
	port, err := w.Cluster.StartTerraformAWS(t.Context(), calls.URL, dir)
	require.NoError(t, err)
	w.stack.Env["PULUMI_DEBUG_PROVIDERS"] = fmt.Sprint("aws:", port)
	require.NoError(t, w.aws.CreateCluster(t.Context()))
	w.startPodIdentity().Associated.Store(true)
	return withIAM{w, calls}
}

// part is step for a world with IAM.
func (w withIAM) part(name string, run func(w withIAM)) {
	w.step(name, func(inner *world) { run(withIAM{withAWS{inner, w.aws}, w.calls}) })
}

func (w *world) startPodIdentity() *cluster.PodIdentity {
	identity, err := w.Cluster.StartPodIdentity(w.Context())
	require.NoError(w, err)
	return identity
}

func policyARN(name string) string { return "arn:aws:iam::" + cluster.Account + ":policy/" + name }

// createPolicy makes a policy that is not the stack's. Its document has its name.
func (w withIAM) createPolicy(name string) {
	document := w.json(values{"Version": "2012-10-17", "Statement": []any{values{"Sid": name, "Effect": "Deny", "Action": "s3:*", "Resource": "*"}}})
	require.NoError(w, w.aws.CallIAM(w.Context(), "CreatePolicy", "PolicyName", name, "PolicyDocument", document))
}

func (w withIAM) attach(role, policy string) {
	require.NoError(w, w.aws.CallIAM(w.Context(), "AttachRolePolicy", "RoleName", role, "PolicyArn", policy))
}

// documents returns those of the policies that the component's role has.
func (w withIAM) documents() []string {
	documents, err := w.aws.Permissions(w.Context(), w.outputs()["roleName"].(string))
	require.NoError(w, err)
	return documents
}

// permissions is the documents as one text. Their keys are sorted, as an update by the provider leaves them.
func (w withIAM) permissions() string {
	var sorted []string
	for _, document := range w.documents() {
		var parsed values
		require.NoError(w, json.Unmarshal([]byte(document), &parsed))
		sorted = append(sorted, w.json(parsed))
	}
	return strings.Join(sorted, "\n")
}

func (w withIAM) inIAM() []string {
	arns, err := w.aws.IAM(w.Context())
	require.NoError(w, err)
	return arns
}

// detachments counts those that the provider has asked for since the last call.
func (w withIAM) detachments() int {
	return len(slices.DeleteFunc(w.calls.Take(), func(call cluster.Access) bool { return call.Action != "iam:DetachRolePolicy" }))
}

func TestIAMWithTheTerraformProvider(t *testing.T) {
	w := startWithIAM(t)
	aws := w.aws
	install := func(w withIAM, iam, gates values) (permissions string) {
		w.up(stack.Install(values{
			"iam": iam, "region": nil, "vpcId": nil,
			"values": values{"replicaCount": 1, "controllerConfig": values{"featureGates": gates}},
		}))
		assert.Subset(w, strings.Fields(w.get(deployment, ".spec.template.spec.containers[0].args[*]")),
			[]string{"--aws-region=" + cluster.Region, "--aws-vpc-id=" + aws.VPCID}, "filled in from the provider")
		outputs := w.outputs()
		assert.Equal(w, []any{outputs["roleArn"]}, aws.AssociatedRoles())
		inIAM, documents := w.inIAM(), w.documents()
		assert.Subset(w, inIAM, []any{outputs["roleArn"], outputs["policyArn"]})
		assert.Len(w, inIAM, 1+len(documents), "one role, and no policy that it lacks")
		return strings.Join(documents, "\n")
	}
	const (
		ours      = `"aws:ResourceTag/elbv2.k8s.aws/cluster":"` + cluster.Name + `"`
		elsewhere = "arn:aws:iam::111122223333:role/elsewhere"
	)

	w.part("install", func(w withIAM) {
		permissions := install(w, values{"podIdentity": values{"tags": values{"team": "net"}}}, values{"EnableCertificateManagement": true})
		assert.Contains(w, permissions, "acm:RequestCertificate")
		assert.NotContains(w, permissions, ours)
	})
	w.part("no diff, also after a refresh", func(w withIAM) {
		w.settled()
		w.ok(w.stack.Refresh(w.Context()))
		w.settled()
	})
	role := values{
		"tags":             values{"team": "net"},
		"policyStatements": []any{values{"Effect": "Allow", "Action": "sts:AssumeRole", "Resource": elsewhere}},
		"trustStatements":  []any{values{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": values{"AWS": elsewhere}}},
	}
	w.part("an update changes, adds and removes policies on the same role", func(w withIAM) {
		arn := w.outputs()["roleArn"]
		permissions := install(w, values{"podIdentity": role, "scope": "cluster"}, values{})
		assert.Equal(w, arn, w.outputs()["roleArn"])
		assert.Contains(w, permissions, ours)
		assert.Contains(w, permissions, elsewhere)
		assert.NotContains(w, permissions, "acm:RequestCertificate")
	})
	w.part("a name and a path replace the role and its policies", func(w withIAM) {
		role["name"], role["path"] = "chosen", "/eks/"
		assert.Contains(w, install(w, values{"podIdentity": role, "scope": "cluster"}, values{}), ours)
		assert.Equal(w, "arn:aws:iam::"+cluster.Account+":role/eks/chosen", w.outputs()["roleArn"])
		w.settled()
	})
	w.part("destroy", func(w withIAM) {
		w.ok(w.destroy())
		assert.Empty(w, w.inIAM())
		assert.Empty(w, aws.AssociatedRoles())
	})
}

func TestAPolicyThatSomeoneElseAttachedStays(t *testing.T) {
	w := startWithIAM(t)
	for _, name := range []string{"First", "Second", "Organisation"} {
		w.createPolicy(name)
	}
	program := func(arns ...any) pulumi.RunFunc {
		return stack.Install(values{"replicaCount": 1, "iam": values{"podIdentity": values{"policyArns": arns}}})
	}
	w.up(program(policyARN("First"), policyARN("Second")))
	w.attach(w.outputs()["roleName"].(string), policyARN("Organisation"))

	w.part("through a refresh, and the removal of another from the list", func(w withIAM) {
		w.up(program(policyARN("Second")), "--refresh")
		assert.Contains(w, w.permissions(), "Organisation")
		assert.Contains(w, w.permissions(), "Second")
		assert.NotContains(w, w.permissions(), "First")
		assert.Equal(w, 1, w.detachments())
		w.settled()
	})
	w.part("an attachment that is replaced ends attached", func(w withIAM) {
		before := w.documents()
		w.up(program(policyARN("Second")), "--replace", "**::lbc-*attachment*")
		assert.ElementsMatch(w, before, w.documents())
	})
	w.part("destroy finishes, and deletes none of those policies", func(w withIAM) {
		w.ok(w.destroy())
		assert.ElementsMatch(w, []string{policyARN("First"), policyARN("Second"), policyARN("Organisation")}, w.inIAM())
	})
}

func TestDeletedWithTheClusterLeavesNothingInIAM(t *testing.T) {
	w := startWithIAM(t)
	// The option reaches the component in the same way from a parent, where it cannot be taken off.
	w.up(func(ctx *pulumi.Context) error {
		eks, err := stack.Register(ctx, "tls:index/privateKey:PrivateKey", "cluster", values{"algorithm": "ED25519"})
		if err != nil {
			return err
		}
		var parent struct{ pulumi.ResourceState }
		if err := ctx.RegisterComponentResource("platform:index:Addons", "addons", &parent, pulumi.DeletedWith(eks)); err != nil {
			return err
		}
		args := values{"replicaCount": 1, "iam": values{"podIdentity": values{}}, "featureGates": values{"EnableCertificateManagement": true}}
		return stack.Install(args, pulumi.Parent(&parent), pulumi.DeletedWith(eks))(ctx)
	})
	require.Len(t, w.inIAM(), 3)
	w.settled()
	w.ok(w.destroy())
	assert.Empty(t, w.inIAM())
	assert.NotEmpty(t, w.leftovers(), "what is in the cluster is left to go with it")
}

func TestTheOldRoleWorksUntilTheOldPodsAreGone(t *testing.T) {
	w := startWithIAM(t)
	program := func(name, path string, more values) pulumi.RunFunc {
		args := values{"replicaCount": 1, "iam": values{"podIdentity": values{"name": name, "path": path}}}
		maps.Copy(args, more)
		return stack.Install(args)
	}
	broken := values{"image": values{"repository": "example.com/missing"}}
	w.up(program("first", "/", nil))
	permissions, before := w.documents(), w.inIAM()

	w.part("a rollout to a new name and path fails", func(w withIAM) {
		w.fails(w.tryUp(program("second", "/eks/", broken)), "example.com/missing")
		kept, err := w.aws.Permissions(w.Context(), "first")
		require.NoError(w, err)
		assert.Equal(w, permissions, kept)
	})
	w.part("going back finds the old role, and deletes the new one", func(w withIAM) {
		w.up(program("first", "/", nil))
		assert.ElementsMatch(w, before, w.inIAM())
		assert.Equal(w, permissions, w.documents())
	})
	w.part("a new path under the same name is refused, since IAM cannot have both", func(w withIAM) {
		w.fails(w.tryUp(program("first", "/eks/", nil)), "give the role another name too")
		assert.ElementsMatch(w, before, w.inIAM())
	})
	w.part("with another name it passes, and the old role goes last", func(w withIAM) {
		result := w.up(program("second", "/eks/", nil))
		w.before(result, "update Admission", "delete RolePolicyAttachment")
		assert.Equal(w, permissions, w.documents())
		assert.Len(w, w.inIAM(), len(before))
		w.settled()
	})
}
