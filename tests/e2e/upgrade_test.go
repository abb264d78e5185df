package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

func TestUpgrades(t *testing.T) {
	w := start(t)
	refused := func(w *world, result stack.Result, texts ...string) {
		w.Helper()
		assert.Empty(w, ofKubernetes(w.fails(result, texts...).Changes()))
	}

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
	w.step("CRDs from before a storage version are refused", func(w *world) {
		older := values{"path": w.copyChart([3]string{"crds/gateway-crds.yaml", "    name: v1\n", "    name: v1alpha1\n"})}
		refused(w, w.tryUp(stack.Install(values{"chart": older})), "is stored as v1", "skipCrds", "AWSLBC_ALLOW=crd-downgrade")
		w.ok(w.preview(stack.Install(values{"chart": older, "skipCrds": true})))
	})
	w.step("another releaseName is refused", func(w *world) {
		refused(w, w.tryUp(stack.Install(values{"releaseName": "edge"})), "releaseName:", "cannot be moved in one step")
	})
	w.step("another clusterName is refused, at preview too, until it is allowed", func(w *world) {
		renamed := stack.Install(values{"clusterName": "renamed"})
		refused(w, w.preview(renamed), `the running controller uses "demo"`, "AWSLBC_ALLOW=cluster-name-change")
		refused(w, w.tryUp(renamed), "AWSLBC_ALLOW=cluster-name-change")
		w.withEnv("AWSLBC_ALLOW", "cluster-name-change", func() { w.up(renamed) })
		w.settled()
	})
}
