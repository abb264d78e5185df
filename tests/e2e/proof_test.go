package e2e

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

const noSuchInstall = "this cluster has no such install"

// lone returns inputs for one pod, which is quicker, and a teardown that soon gives up.
func lone(policy string, more values) values {
	args := values{"replicaCount": 1, "teardown": values{"policy": policy, "timeoutSeconds": 45}}
	maps.Copy(args, more)
	return args
}

func TestNothingHappensInAnotherClusterBehindTheSameKubeconfig(t *testing.T) {
	w := start(t)
	w.installStandInAWS()
	file, other := w.useKubeconfigFile(w.Cluster.Kubeconfig), w.startHelmCluster()
	program := stack.Install(lone("delete", values{"iam": values{"irsa": values{"oidcProviderArn": oidc}}}))
	w.up(program)
	theirs, resources := other.fingerprint(), len(w.state().Deployment.Resources)

	file.leadingTo(other.Cluster.Kubeconfig, func() {
		w.step("destroy fails, and keeps the state and the role", func(w *world) {
			w.fails(w.destroy(), noSuchInstall, "AWSLBC_ALLOW=cluster-gone pulumi destroy")
			assert.Len(w, w.state().Deployment.Resources, resources)
		})
		w.step("so do a refresh, a preview and an up", func(w *world) {
			w.fails(w.stack.Run(w.Context(), "refresh", "--yes"), noSuchInstall)
			w.fails(w.preview(program), noSuchInstall)
			w.refusedUnchanged(w.tryUp(program), noSuchInstall, "AWSLBC_ALLOW=cluster-gone pulumi up --refresh")
		})
	})
	assert.Equal(t, theirs, other.fingerprint())
	w.settled()

	w.step("a cluster that was made again gets the install, on the user's word", func(w *world) {
		remade := startWith(w.T, "")
		file.leadingTo(remade.Cluster.Kubeconfig, func() {
			w.withEnv("AWSLBC_ALLOW", "cluster-gone", func() { w.up(program, "--refresh") })
			remade.admits()
			w.settled()
		})
	})
	w.step("and a destroy then forgets one that is gone", func(w *world) {
		file.leadingTo(other.Cluster.Kubeconfig, func() {
			w.withEnv("AWSLBC_ALLOW", "cluster-gone", func() { w.ok(w.destroy()) })
		})
		assert.Empty(w, w.state().Deployment.Resources)
		assert.Equal(w, theirs, other.under(w).fingerprint())
	})
}

// meetAtTheRecord sends the stacks through proxies that hold each one's first write until all have
// reached theirs, so that each has judged a cluster that has no install.
func meetAtTheRecord(stacks ...*world) {
	var arrived sync.WaitGroup
	for _, w := range stacks {
		proxy, err := w.Cluster.NewProxy()
		require.NoError(w, err)
		w.stack.Env["KUBECONFIG"] = proxy.Kubeconfig
		arrived.Add(1)
		meet := sync.OnceFunc(func() {
			arrived.Done()
			arrived.Wait()
		})
		proxy.SetRule(func(r *http.Request) cluster.Fault {
			if r.Method != http.MethodGet {
				meet()
			}
			return cluster.Pass
		})
	}
}

func TestOfTwoFirstRunsAtOnceOneWins(t *testing.T) {
	t.Parallel()
	for name, second := range map[string]values{
		"with the same names":            nil,
		"that share only some of theirs": {"releaseName": "second"},
	} {
		t.Run(name, func(t *testing.T) {
			one := start(t)
			stacks := []*world{one, one.withNewStack()}
			meetAtTheRecord(stacks...)
			results := make([]stack.Result, 2)
			var running sync.WaitGroup
			for i, more := range []values{nil, second} {
				running.Go(func() { results[i] = stacks[i].tryUp(stack.Install(lone("delete", more))) })
			}
			running.Wait()

			won := slices.IndexFunc(results, func(r stack.Result) bool { return r.Err == nil })
			require.NotEqual(t, -1, won, "neither passed:\n%s\n%s", results[0].Output, results[1].Output)
			winner, loser := stacks[won], stacks[1-won]
			require.Error(t, results[1-won].Err)
			assert.NotContains(t, strings.Join(ofKubernetes(results[1-won].Changes()), "\n"), " lbc-")
			assert.Len(t, strings.Fields(one.kubectl("get", "configmaps", "--namespace=kube-system", "--selector=awslbc/install", "--output=name")), 1)

			before := one.fingerprint()
			loser.ok(loser.destroy())
			assert.Equal(t, before, one.fingerprint())
			winner.admits()
			winner.settled()
		})
	}
}

func TestARefusalStopsTheDeletesUnderContinueOnError(t *testing.T) {
	w := start(t)
	program := stack.Install(lone("fail", nil))
	w.up(program)
	w.kubectl("delete", "configmaps", "--namespace=kube-system", "--selector=awslbc/install")

	w.whole(func() {
		w.fails(w.tryUp(named("edge", lone("fail", nil)), "--continue-on-error"), "run `pulumi up` once under its old name first")
		w.up(program)
	})
	w.whole(func() { w.up(named("edge", lone("fail", nil))) })

	w.step("with the record lost, a destroy goes by the labels, and names what it leaves", func(w *world) {
		const role = "role/" + stack.Release + "-leader-election-role"
		w.kubectl("delete", "configmaps", "--namespace=kube-system", "--selector=awslbc/install")
		w.kubectl("label", "--namespace=kube-system", role, "awslbc/install-id=another", "--overwrite")
		assert.Regexp(w, `nothing proves[^\n]*\s+Role kube-system/`, w.ok(w.destroy()).Output)
		assert.Equal(w, []string{"role.rbac.authorization.k8s.io/" + stack.Release + "-leader-election-role"}, w.leftovers())
	})
}

func TestARenameAfterAFailedRotationLeavesASoundState(t *testing.T) {
	w := start(t)
	rotated := func(name string, more values) pulumi.RunFunc {
		args := lone("fail", more)
		args["certificates"] = values{"caGeneration": 2}
		return named(name, args)
	}
	w.up(stack.Install(lone("fail", nil)))
	w.unrefused(func() {
		w.fails(w.tryUp(rotated("lbc", values{"image": values{"repository": "example.com/missing"}})), "example.com/missing")
		w.refusedUnchanged(w.tryUp(rotated("edge", nil)), `under the name "lbc"`)
		w.up(rotated("lbc", nil))
	})
	w.whole(func() { w.up(rotated("edge", nil)) })
}
