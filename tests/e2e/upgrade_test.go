package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// refusedUnchanged asserts that a command failed with these texts, and changed no object.
func (w *world) refusedUnchanged(result stack.Result, texts ...string) {
	w.Helper()
	// A first run has registered these by then.
	registered := regexp.MustCompile(`^create (Stack|Controller|\w+ default)`)
	assert.Empty(w, slices.DeleteFunc(ofKubernetes(w.fails(result, texts...).Changes()), registered.MatchString))
}

func TestUpgrades(t *testing.T) {
	w := start(t)

	w.step("CRDs that another tool applied are upgraded", func(w *world) {
		older := w.copyChart([3]string{"crds/crds.yaml", "TargetGroupBinding is the Schema", "TargetGroupBinding is the older Schema"})
		w.kubectl("apply", "--filename", older+"/crds/crds.yaml")
		w.up(stack.Install(nil))
		assert.NotContains(w, w.get("crd/targetgroupbindings.elbv2.k8s.aws", ".spec..description"), "the older Schema")
	})
	newer := stack.Install(values{"chart": w.newerChart(), "values": values{"image": values{"tag": "v3.6.0"}}})
	w.step("a new chart upgrades the CRDs before the Deployment", func(w *world) {
		var result stack.Result
		w.unrefused(func() { result = w.up(newer) })
		w.before(result, "update Crd", "update Deployment")
		assert.True(w, w.hasNewerCRDs())
		assert.Contains(w, result.Output, "values.image.tag: v3.6.0 is not of the minor version")
	})
	w.step("a refresh notices a CRD that was deleted or altered, and up restores it", func(w *world) {
		w.kubectl("delete", "crd/globalaccelerators.aga.k8s.aws")
		const altered, description = "crd/targetgroupbindings.elbv2.k8s.aws", "/spec/versions/0/schema/openAPIV3Schema/description"
		w.kubectl("patch", altered, "--type=json", `--patch=[{"op":"replace","path":"`+description+`","value":"by hand"}]`)
		assert.Len(w, w.ok(w.stack.Refresh(w.Context())).Changes(), 2)
		assert.Subset(w, w.up(newer).Changes(), []string{"update Crd lbc-globalaccelerators.aga.k8s.aws", "update Crd lbc-targetgroupbindings.elbv2.k8s.aws"})
		assert.NotContains(w, w.get(altered, ".spec..description"), "by hand")
		w.kubectl("get", "crd/globalaccelerators.aga.k8s.aws")
		w.settled()
	})
	w.step("another releaseName is refused", func(w *world) {
		w.refusedUnchanged(w.tryUp(stack.Install(values{"releaseName": "edge"})), "releaseName:", "cannot be moved in one step")
	})
	w.step("another clusterName is refused, at preview too, until it is allowed", func(w *world) {
		renamed := stack.Install(values{"clusterName": "renamed"})
		w.refusedUnchanged(w.preview(renamed), `the running controller uses "demo"`, "AWSLBC_ALLOW=cluster-name-change")
		w.refusedUnchanged(w.tryUp(renamed), "AWSLBC_ALLOW=cluster-name-change")
		w.withEnv("AWSLBC_ALLOW", "cluster-name-change", func() { w.up(renamed) })
		w.settled()
	})
}

func TestRevertingAnUpgradeKeepsTheNewerCRDs(t *testing.T) {
	t.Parallel()
	// earlier returns a chart of version 3.4.0 with these edits to its CRDs.
	earlier := func(w *world, edits ...[3]string) values {
		return values{"path": w.copyChart(append(edits, [3]string{"Chart.yaml", stack.ChartVersion, "3.4.0"})...)}
	}
	protected := func(args values) pulumi.RunFunc {
		args["replicaCount"] = 1
		return stack.Install(args, pulumi.Protect(true))
	}
	specs := func(w *world) string { return w.kubectl("get", "crds", "--output=jsonpath={..generation} {..uid}") }

	t.Run("across a storage version, under protect", func(t *testing.T) {
		w := start(t)
		w.up(protected(values{}))
		before := specs(w)
		older := earlier(w, [3]string{"crds/gateway-crds.yaml", "    name: v1\n", "    name: v1alpha1\n"})
		// This one has one CRD fewer, too.
		file := filepath.Join(older["path"].(string), "crds", "crds.yaml")
		documents := slices.DeleteFunc(strings.Split(w.read(file), "\n---\n"), func(document string) bool {
			return strings.Contains(document, "name: globalaccelerators.aga.k8s.aws")
		})
		require.NoError(t, os.WriteFile(file, []byte(strings.Join(documents, "\n---\n")), 0o600))

		w.unrefused(func() { assert.Contains(t, w.up(protected(values{"chart": older})).Output, "objects are stored as v1") })
		assert.Contains(t, w.get(deployment, ".metadata.labels"), "controller-3.4.0")
		assert.Equal(t, before, specs(w))
		assert.Empty(t, w.ok(w.stack.Refresh(w.Context())).Changes())
		w.settled()
		w.converges(protected(values{"chart": older, "skipCrds": true}))
	})

	t.Run("within one, unless that is allowed", func(t *testing.T) {
		w := start(t)
		older := earlier(w, [3]string{"crds/crds.yaml", "              multiClusterTargetGroup:\n", "              earlierField:\n"})
		isNewer := func() bool {
			return strings.Contains(w.get("crd/targetgroupbindings.elbv2.k8s.aws", ".spec"), `"multiClusterTargetGroup"`)
		}
		allowed := protected(values{"chart": older, "allow": []any{"crd-downgrade"}})
		w.up(protected(values{"chart": older}))
		w.up(protected(values{}))
		require.True(t, isNewer())

		const kept = "targetgroupbindings.elbv2.k8s.aws stays as it is, because it is from the later chart " + stack.ChartVersion
		w.converges(protected(values{"chart": older, "logLevel": "debug"}))
		assert.True(t, isNewer())

		assert.Contains(t, w.ok(w.preview(allowed)).Output, "as crd-downgrade allows")
		assert.Contains(t, w.up(allowed).Output, "as crd-downgrade allows")
		assert.False(t, isNewer())
		w.settled()

		// The entry stays in the program through another upgrade and its revert.
		w.up(protected(values{"allow": []any{"crd-downgrade"}}))
		assert.Contains(t, w.ok(w.preview(allowed)).Output, kept)
		assert.Contains(t, w.up(allowed).Output, kept)
		assert.True(t, isNewer())
	})
}

func TestAFirstInstallKeepsNewerCRDsThatAnotherToolApplied(t *testing.T) {
	w := start(t)
	const field = "              multiClusterTargetGroup:\n"
	later := w.copyChart([3]string{"crds/crds.yaml", field, "              laterField: {type: string}\n" + field})
	w.kubectl("apply", "--filename", filepath.Join(later, "crds", "crds.yaml"))

	assert.Contains(t, w.ok(w.preview(stack.Install(nil))).Output, "stays as it is, because it has v1alpha1.spec.laterField")
	assert.Contains(t, w.ok(w.preview(stack.Install(values{"allow": []any{"crd-downgrade"}}))).Output, "as crd-downgrade allows")
	w.converges(stack.Install(nil))
	assert.Contains(t, w.get("crd/targetgroupbindings.elbv2.k8s.aws", ".spec"), "laterField")
}
