package e2e

import (
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

const leaderLease = "lease/aws-load-balancer-controller-leader"

// onePod installs one replica. A timeout of 0 is the default one.
func onePod(chartValues values, timeoutSeconds int) pulumi.RunFunc {
	args := values{"replicaCount": 1, "values": maps.Clone(chartValues)}
	if timeoutSeconds > 0 {
		args["readyTimeoutSeconds"] = timeoutSeconds
	}
	return stack.Install(args)
}

// leads asserts that the one pod has the Lease, as far as the holder's name can tell.
func (w *world) leads() {
	w.Helper()
	holder := w.get(leaderLease, ".spec.holderIdentity")
	require.NotEmpty(w, holder)
	if cluster.SetsHostNames() {
		assert.Regexp(w, "^"+w.get("pods", ".items[*].metadata.name")+"_", holder)
	}
}

func TestAnUpEndsOnlyWhenANewPodLeads(t *testing.T) {
	w := start(t)
	const account = "--serviceaccount=kube-system:" + stack.Release
	// The pods may read all that they watch, but nothing lets them write a Lease.
	w.kubectl("create", "clusterrole", "by-hand", "--verb=list,watch", "--resource=*.*")
	w.kubectl("create", "clusterrolebinding", "by-hand", "--clusterrole=by-hand", account)
	w.kubectl("create", "role", "by-hand", "--namespace=kube-system", "--verb=create,get,update", "--resource=leases.coordination.k8s.io")
	bind := func(w *world) {
		w.kubectl("create", "rolebinding", "by-hand", "--namespace=kube-system", "--role=by-hand", account)
	}
	byHand := values{"rbac": values{"create": false}}

	w.step("rules made by hand lack leases", func(w *world) {
		w.fails(w.tryUp(onePod(byHand, 0)), "no pod of the controller can lead", "is forbidden: User",
			"kube-system/"+stack.Release+" create, get and update leases")
		assert.Empty(w, w.kubectl("get", "mutatingwebhookconfigurations,validatingwebhookconfigurations", "--output=name"))
	})
	w.step("the rules are mended as the error says", func(w *world) {
		bind(w)
		w.up(onePod(byHand, 0))
		w.leads()
	})
	w.step("a rollout hands the Lease to the new pod", func(w *world) {
		before := w.get(leaderLease, ".spec.holderIdentity")
		w.unrefused(func() { w.up(onePod(values{"logLevel": "debug"}, 0)) })
		assert.NotEqual(w, before, w.get(leaderLease, ".spec.holderIdentity"))
		w.leads()
		if cluster.SetsHostNames() {
			assert.True(w, w.freedLease(), "the old pod's Lease was left to lapse")
		}
	})
	w.step("the chart's Role is dropped, with nothing in its place", func(w *world) {
		w.kubectl("delete", "rolebinding", "by-hand", "--namespace=kube-system")
		byHand["logLevel"] = "debug"
		w.fails(w.tryUp(onePod(byHand, 8)), "no pod of the controller leads", "create, get and update leases")
	})
}

// freedLease reports whether the API server remembers a version of the Lease with no holder.
func (w *world) freedLease() bool {
	since := w.get("role/by-hand", ".metadata.resourceVersion")
	history := w.kubectl("get", "--raw",
		"/apis/coordination.k8s.io/v1/namespaces/kube-system/leases?watch=true&timeoutSeconds=1&resourceVersion="+since)
	return strings.Contains(history, `"holderIdentity":""`)
}

func TestAnUpThatCorrectsAFailureIsJudgedByItsOwnPods(t *testing.T) {
	w := start(t)
	as := func(account string) values { return values{"serviceAccount": values{"create": false, "name": account}} }
	const refusal = "error looking up service account kube-system/"
	// failure returns the error of an up that times out, without the progress that came before it.
	failure := func(w *world, account string) string {
		_, diagnostics, _ := strings.Cut(w.fails(w.tryUp(onePod(as(account), 3))).Output, "Diagnostics:")
		return diagnostics
	}

	w.step("the service account's name is misspelt", func(w *world) {
		assert.Contains(w, failure(w, "misspelt"), refusal+"misspelt")
	})
	w.step("the name is corrected, and only that account's lack is reported", func(w *world) {
		reported := failure(w, "right")
		assert.Contains(w, reported, refusal+"right")
		assert.NotContains(w, reported, refusal+"misspelt")
	})
	w.step("the account is made, and the pod that waits for a node is not blamed on either", func(w *world) {
		// Each edit makes the ReplicaSets fail again and so doubles their back-off, as time would.
		for i := range 15 {
			w.kubectl("annotate", "replicasets", "--all", "--namespace=kube-system", "--overwrite", "attempt="+strconv.Itoa(i))
		}
		w.Cluster.SetSchedulable(false)
		w.kubectl("create", "serviceaccount", "right", "--namespace=kube-system")
		reported := failure(w, "right")
		assert.Contains(w, reported, "Unschedulable")
		assert.NotContains(w, reported, refusal)
	})
	w.step("with a node it passes", func(w *world) {
		w.Cluster.SetSchedulable(true)
		w.up(onePod(as("right"), 0))
	})
}
