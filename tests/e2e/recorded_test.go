package e2e

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

var recordStack = flag.Bool("record-stack", false, "add this version's stacks to testdata/stacks")

const recordName = "awslbc-kube-system." + stack.Release

// forEachRelease runs a test on each release's stack in a folder of testdata/stacks. With
// -record-stack it runs record instead, and saves the stack that results.
func forEachRelease(t *testing.T, folder string, record func(w withIAM), test func(w withIAM)) {
	t.Parallel()
	dir := filepath.Join("testdata", "stacks", folder)
	if *recordStack {
		t.Run("record", func(t *testing.T) {
			w := startWithIAM(t)
			w.publishChartOfFixtures()
			record(w)
			w.save(filepath.Join(dir, "v"+w.version()))
		})
		return
	}
	releases, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.NotEmpty(t, releases)
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) {
			w := startWithIAM(t)
			w.transplant(filepath.Join(dir, release.Name()))
			test(w)
		})
	}
}

// save writes the stack and the install's record to a new folder. The stack's keys belong to a
// throwaway cluster, and are encrypted with the tests' passphrase.
func (w *world) save(dir string) {
	require.NoDirExists(w, dir, "a release's fixture is never recorded again")
	state := w.state()
	for i := range state.Deployment.Resources {
		state.Deployment.Resources[i].SourcePosition, state.Deployment.Resources[i].StackTrace = "", nil
	}
	state.Deployment.Manifest.Plugins = nil
	content, err := json.MarshalIndent(state, "", " ")
	require.NoError(w, err)
	require.NoError(w, os.MkdirAll(dir, 0o750))
	require.NoError(w, os.WriteFile(filepath.Join(dir, "stack.json"), append(content, '\n'), 0o600))
	require.NoError(w, os.WriteFile(filepath.Join(dir, "record.json"), []byte(w.get("configmap/"+recordName, ".data.install")+"\n"), 0o600))
}

// transplant restores a saved stack with its objects, its record and its role. The cluster, the VPC
// and the objects have new IDs here, so those take the place of the saved ones.
func (w withIAM) transplant(fixture string) {
	w.applyCRDsOfFixtures()
	w.importState(w.read(filepath.Join(fixture, "stack.json")))
	state := w.state("--show-secrets")
	w.importState(strings.NewReplacer(
		state.OfKind("Preflight")[0].Outputs["cluster"].(string), w.get("namespace/kube-system", ".metadata.uid"),
		regexp.MustCompile(`vpc-[0-9a-f]{8,}`).FindString(state.Text), w.aws.VPCID,
	).Replace(state.Text))

	uids := strings.NewReplacer(w.createObjectsOfState()...)
	w.importState(uids.Replace(w.state("--show-secrets").Text))
	w.applyRecord(recordName, uids.Replace(w.read(filepath.Join(fixture, "record.json"))))
	w.awaitWebhook()
}

func (w *world) importState(text string) {
	var state stack.State
	require.NoError(w, json.Unmarshal([]byte(text), &state))
	require.NoError(w, w.stack.Import(w.Context(), &state))
}

func (w *world) applyRecord(name, content string) {
	w.apply(values{
		"apiVersion": "v1", "kind": "ConfigMap",
		"metadata": values{"name": name, "namespace": "kube-system", "labels": values{"awslbc/install": stack.Release}},
		"data":     values{"install": content},
	})
}

// recordedInstall is the Controller of the saved stacks, with more inputs.
func (w withAWS) recordedInstall(more values) values {
	args := w.aws.Values()
	maps.Copy(args, protectedArgs)
	maps.Copy(args, more)
	return args
}

// withRoleAndAddress is the program of testdata/stacks/with-load-balancer.
func (w withAWS) withRoleAndAddress(role string, protect bool) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		args := w.recordedInstall(values{"iam": values{"podIdentity": values{"name": role}}})
		lbc, err := stack.Controller(ctx, "lbc", args, pulumi.Protect(protect))
		if err != nil {
			return err
		}
		return watched(ingressWith(nil), nil, pulumi.DependsOn([]pulumi.Resource{lbc}), pulumi.Protect(protect))(ctx)
	}
}

// movesOnTo asserts that the present plugin takes a stack over without replacing a pod, an object or a key.
func (w *world) movesOnTo(program pulumi.RunFunc, further ...string) {
	pods := w.get("pods", ".items[*].metadata.uid")
	w.whole(func() {
		changes := append(w.ok(w.preview(program)).Changes(), w.up(program).Changes()...)
		w.onlyMovesOn(changes, further...)
	})
	assert.Equal(w, pods, w.get("pods", ".items[*].metadata.uid"))
}

func TestStacksOfReleasesKeepTheirRoleAndLoadBalancer(t *testing.T) {
	forEachRelease(t, "with-load-balancer", func(w withIAM) { w.up(w.withRoleAndAddress("recorded", true)) }, func(w withIAM) {
		w.restoreIAM()
		w.awaitLoadBalancers(1)
		w.eventually("the address", func() bool { return w.kubectl("get", "ingress/app", "--output=jsonpath={..hostname}") != "" })
		arns, iam := w.loadBalancerARNs(), w.inIAM()

		w.movesOnTo(w.withRoleAndAddress("recorded", true), "update Address", "update ConfigMap record")
		w.hasAddress()
		assert.Equal(w, arns, w.loadBalancerARNs())
		assert.ElementsMatch(w, iam, w.inIAM())
		assert.Zero(w, w.detachments())

		w.up(w.withRoleAndAddress("recorded", false))
		w.ok(w.destroy())
		assert.Zero(w, w.loadBalancers())
		assert.Empty(w, w.inIAM())
		assert.Empty(w, w.leftovers())
	})
}

func TestStacksOfReleasesKeepTheChartThatTheyAdopted(t *testing.T) {
	adopting := func(w withIAM, protect bool) pulumi.RunFunc {
		return stack.Install(w.recordedInstall(values{"adopt": true}), pulumi.Protect(protect))
	}
	forEachRelease(t, "adopted-chart", func(w withIAM) {
		chart, err := toolchain.ChartOfFixtures()
		require.NoError(w, err)
		w.up(func(ctx *pulumi.Context) error { return stack.PlainChart(ctx, chart, w.aws.Values()) })
		w.awaitWebhook()
		w.up(adopting(w, false))
		w.up(adopting(w, true))
	}, func(w withIAM) {
		require.NotEmpty(w, w.state().OfKind("Adopted"))
		w.movesOnTo(adopting(w, true))

		w.up(adopting(w, false))
		w.ok(w.destroy())
		assert.Empty(w, w.leftovers())
	})
}
