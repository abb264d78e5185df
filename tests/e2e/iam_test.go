package e2e

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

func (w *world) before(result stack.Result, first, second string) {
	w.Helper()
	index := func(step string) int {
		return slices.IndexFunc(result.Steps, func(s stack.Step) bool { return strings.HasPrefix(s.String(), step+" ") })
	}
	require.GreaterOrEqual(w, index(first), 0, first)
	assert.Less(w, index(first), index(second), "%s must come before %s", first, second)
}

const oidc = "arn:aws:iam::123456789012:oidc-provider/oidc.eks.us-west-2.amazonaws.com/id/A1B2"

func (w *world) installStandInAWS() {
	standIn := filepath.Join(w.Dir, "pulumi-resource-aws")
	w.shell("", nil, "go", "build", "-o", standIn, "../cmd/pulumi-resource-aws")
	require.NoError(w, w.stack.InstallPlugin(standIn, "7.0.0"))
}

// The provider deletes a named role before it makes the new one, and the engine first deletes all
// that the unknown ARN would replace.
func TestRenamingTheRoleRollsThePodsAndDeletesNoObject(t *testing.T) {
	w := start(t)
	w.installStandInAWS()
	named := func(name string) pulumi.RunFunc {
		return stack.Install(values{"iam": values{"irsa": values{"oidcProviderArn": oidc, "name": name}}, "values": values{"replicaCount": 1}})
	}
	uids := func() []string {
		return []string{w.get(deployment, ".metadata.uid"), w.get("serviceaccount/"+stack.Release, ".metadata.uid")}
	}
	assert.Contains(t, w.up(named("")).Output, "warning: could not prove that the controller has the role", "this cluster gives no pod a role")
	before := uids()
	w.step("an up that replaces the role and leaves the Deployment out fails, and keeps the old role", func(w *world) {
		old := w.outputs()["roleArn"].(string)
		result := w.tryUp(named(""), "--replace", "**::lbc-role", "--exclude", w.urnOf("Deployment"))
		w.fails(result, "was made for "+old, "no --target or --exclude")
		assert.True(w, slices.ContainsFunc(w.state().OfKind("Role"), func(r *apitype.ResourceV3) bool { return r.Outputs["arn"] == old }))
	})
	for _, name := range []string{"first", "second"} {
		w.step("G7: to "+name, func(w *world) {
			w.converges(named(name))
			require.Equal(w, before, uids())
			arn := "arn:aws:iam::123456789012:role/" + name
			assert.Equal(w, arn, w.get("serviceaccount/"+stack.Release, `.metadata.annotations.eks\.amazonaws\.com/role-arn`))
			assert.Equal(w, arn, w.get(deployment, ".spec.template.metadata.annotations.awslbc/role-arn"))
			assert.Equal(w, name, w.state().OfKind("RolePolicyAttachment")[0].Inputs["role"])
		})
	}
}

func TestIAM(t *testing.T) {
	w := start(t)
	const existing = "arn:aws:iam::123456789012:role/existing"
	annotation := func(account string) string {
		return w.get("serviceaccount/"+account, `.metadata.annotations.eks\.amazonaws\.com/role-arn`)
	}
	pods := func() string { return w.get("pods", ".items[*].metadata.labels.pod-template-hash") }

	w.step("roleArn on a service account that eksctl made needs no AWS plugin", func(w *world) {
		w.kubectl("create", "serviceaccount", "eksctl", "--namespace=kube-system")
		w.fails(w.tryUp(stack.Install(values{"values": values{"serviceAccount": values{"name": "eksctl"}}})), `serviceAccount: { create: false, name: "eksctl" }`)
		w.up(stack.Install(values{"iam": values{"roleArn": existing}, "values": values{"serviceAccount": values{"create": false, "name": "eksctl"}}}))
		assert.Equal(w, existing, annotation("eksctl"))
		assert.Equal(w, existing, w.outputs()["roleArn"])
		assert.Subset(w, w.state().OfKind("Stack")[0].Outputs["lbc"], values{"roleArn": existing, "roleName": "existing"}, "what the program gets")
	})

	w.installStandInAWS()
	go follow(t.Context(), w.startPodIdentity(), w.logAssociations())

	w.step("irsa makes the role before the pods restart", func(w *world) {
		old := pods()
		result := w.up(stack.Install(values{"iam": values{"irsa": values{"oidcProviderArn": oidc}}}))
		w.before(result, "create RolePolicyAttachment", "update Deployment")
		assert.NotEqual(w, old, pods())
		role := w.state().OfKind("Role")
		i := slices.IndexFunc(role, func(r *apitype.ResourceV3) bool { return r.URN.Name() == "lbc-role" })
		assert.Equal(w, role[i].Outputs["arn"], annotation(stack.Release))
		trust := role[i].Inputs["assumeRolePolicy"].(string)
		assert.True(w, json.Valid([]byte(trust)))
		assert.Contains(w, trust, "system:serviceaccount:kube-system:"+stack.Release)
		assert.Empty(w, annotation("eksctl"), "the service account stays, without awslbc's annotation")
	})
	w.step("Pod Identity with the same role restarts them too", func(w *world) {
		old := pods()
		w.before(w.up(stack.Install(values{"iam": values{"podIdentity": values{}}})), "create PodIdentityAssociation", "update Deployment")
		assert.NotEqual(w, old, pods())
		assert.Empty(w, annotation(stack.Release))
		w.settled()
	})
	w.step("an existing role takes the association over", func(w *world) {
		old := pods()
		result := w.up(stack.Install(values{"iam": values{"roleArn": existing, "podIdentity": values{}}}))
		w.before(result, "update PodIdentityAssociation", "update Deployment")
		assert.NotEqual(w, old, pods())
		assert.Empty(w, annotation(stack.Release))
		assert.Empty(w, w.state().OfKind("Policy"))
		assert.Equal(w, "existing", w.outputs()["roleName"])
		assert.NotContains(w, w.outputs(), "policyArn")
	})
	gated := func(featureGates func(*pulumi.Context) any) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			config := values{"featureGates": featureGates(ctx)}
			return stack.Install(values{"iam": values{"podIdentity": values{}}, "values": values{"controllerConfig": config}})(ctx)
		}
	}
	w.step("G17: feature gates that a preview does not know delete no policy", func(w *world) {
		gates := values{"EnableCertificateManagement": true}
		w.up(gated(func(*pulumi.Context) any { return gates }))
		require.Len(w, w.state().OfKind("Policy"), 2)
		unknown := gated(func(ctx *pulumi.Context) any { return later(ctx, "gates", gates) })
		for _, change := range w.ok(w.preview(unknown)).Changes() {
			assert.NotContains(w, change, "delete Policy")
		}
		w.converges(unknown)
		assert.Len(w, w.state().OfKind("Policy"), 2)
	})
	w.step("bad input stops the preview", func(w *world) {
		result := w.fails(w.preview(stack.Install(values{
			"iam":    values{"scope": "cluster", "podIdentity": values{"path": "eks", "policyStatements": []any{values{"actions": "s3:*"}}}},
			"values": values{"controllerConfig": values{"featureGates": values{"ListenerRulesTagging": false}}},
		})), "is not an IAM path", "iam.podIdentity.policyStatements[0]", "ListenerRulesTagging")
		assert.Empty(w, result.Changes())
	})
	w.step("IAM outlives the pods", func(w *world) {
		result := w.ok(w.destroy())
		for _, kind := range []string{"PodIdentityAssociation", "RolePolicyAttachment", "Policy"} {
			// The trust gate's delete is what waits for the last pod.
			w.before(result, "delete Trust", "delete "+kind)
		}
	})
}

func TestTheProvidersDescriptionOfTheCluster(t *testing.T) {
	w := start(t)
	w.installStandInAWS()
	program := stack.Install(values{
		"iam": values{"irsa": values{"oidcProviderArn": oidc}}, "region": nil, "replicaCount": 1,
		"values": values{"env": values{"AWS_REGION": cluster.Region}},
	})
	flags := func(w *world) string { return w.get(deployment, ".spec.template.spec.containers[0].args") }

	w.step("a failed lookup leaves the region to the pods", func(w *world) {
		w.up(program)
		assert.NotContains(w, flags(w), "--aws-region")
		w.settled()
	})
	w.step("the next up that has an answer fills it in", func(w *world) {
		w.stack.Env["STANDIN_AWS_ENDPOINT"] = w.Cluster.URL
		assert.NotContains(w, w.up(program).Output, "the kubeconfig leads to")
		assert.Contains(w, flags(w), "--aws-region="+cluster.Region)
		w.settled()
	})
	w.step("a name that is another cluster's gets a warning with both endpoints", func(w *world) {
		const other = "https://C3D4.gr7.us-west-2.eks.amazonaws.com"
		w.stack.Env["STANDIN_AWS_ENDPOINT"] = other
		assert.Contains(w, w.ok(w.preview(program)).Output, other+", but the kubeconfig leads to "+w.Cluster.URL)
	})
}

func TestAnAssociationGoesToTheClustersRegion(t *testing.T) {
	w := start(t)
	w.installStandInAWS()
	w.startPodIdentity().Associated.Store(true)
	abroad := stack.Install(values{"region": "eu-west-1", "replicaCount": 1, "iam": values{"podIdentity": values{}}})

	w.step("a provider that cannot name a region is refused before anything changes", func(w *world) {
		w.withEnv("STANDIN_AWS_MAJOR", "6", func() {
			result := w.fails(w.tryUp(abroad), "iam.podIdentity", `in eu-west-1 and the AWS provider in "us-west-2"`, "version 7")
			assert.Empty(w, created(result))
		})
	})
	w.step("one that can is told the cluster's", func(w *world) {
		w.up(abroad)
		assert.Equal(w, "eu-west-1", w.state().OfKind("PodIdentityAssociation")[0].Inputs["region"])
		w.settled()
	})
}
