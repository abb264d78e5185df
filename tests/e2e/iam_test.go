package e2e

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

func TestIAM(t *testing.T) {
	w := start(t)
	const (
		oidc     = "arn:aws:iam::123456789012:oidc-provider/oidc.eks.us-west-2.amazonaws.com/id/A1B2"
		existing = "arn:aws:iam::123456789012:role/existing"
	)
	annotation := func(account string) string {
		return w.get("serviceaccount/"+account, `.metadata.annotations.eks\.amazonaws\.com/role-arn`)
	}
	pods := func() string { return w.get("pods", ".items[*].metadata.labels.pod-template-hash") }

	w.step("roleArn on a service account that eksctl made needs no AWS plugin", func(w *world) {
		w.kubectl("create", "serviceaccount", "eksctl", "--namespace=kube-system")
		w.fails(w.tryUp(stack.Install(values{"values": values{"serviceAccount": values{"name": "eksctl"}}})), "values.serviceAccount.create to false")
		w.up(stack.Install(values{"iam": values{"roleArn": existing}, "values": values{"serviceAccount": values{"create": false, "name": "eksctl"}}}))
		assert.Equal(w, existing, annotation("eksctl"))
		assert.Equal(w, existing, w.outputs()["roleArn"])
	})

	standIn := filepath.Join(w.Dir, "pulumi-resource-aws")
	w.shell("", nil, "go", "build", "-o", standIn, "../cmd/pulumi-resource-aws")
	require.NoError(t, w.stack.InstallPlugin(standIn, "7.0.0"))

	w.step("irsa makes the role before the pods restart", func(w *world) {
		old := pods()
		result := w.up(stack.Install(values{"iam": values{"irsa": values{"oidcProviderArn": oidc}}}))
		w.before(result, "create RolePolicyAttachmentsExclusive", "update Deployment")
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
	w.step("IAM outlives the pods", func(w *world) {
		result := w.ok(w.destroy())
		for _, kind := range []string{"PodIdentityAssociation", "RolePolicyAttachmentsExclusive", "Policy"} {
			// The trust gate's delete is what waits for the last pod.
			w.before(result, "delete Trust", "delete "+kind)
		}
	})
}
