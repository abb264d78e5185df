package cluster

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

const (
	deployment     = "deployment/aws-load-balancer-controller"
	controllerPods = "--selector=app.kubernetes.io/name=aws-load-balancer-controller"
)

// fixture drives a cluster as a user would, with kubectl and helm.
type fixture struct {
	*Cluster
	t    *testing.T
	home string
}

func newFixture(t *testing.T, opts Options) *fixture {
	t.Helper()
	opts.Dir, opts.SkipProbeDelay = t.TempDir(), true
	c, err := Start(t.Context(), opts)
	require.NoError(t, err)
	t.Cleanup(func() {
		c.Stop()
		if t.Failed() && os.Getenv("AWSLBC_TEST_LOGS") != "" {
			t.Log(c.Logs(20))
		}
	})
	return &fixture{Cluster: c, t: t, home: t.TempDir()}
}

func (f *fixture) try(stdin, tool string, args ...string) (string, error) {
	path, err := toolchain.Bin(tool)
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(f.t.Context(), path, args...)
	cmd.Env = []string{"KUBECONFIG=" + f.Kubeconfig, "HOME=" + f.home}
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (f *fixture) must(stdin, tool string, args ...string) string {
	f.t.Helper()
	output, err := f.try(stdin, tool, args...)
	require.NoError(f.t, err, "%s %v:\n%s", tool, args, output)
	return output
}

func (f *fixture) kubectl(args ...string) string {
	f.t.Helper()
	return f.must("", "kubectl", append([]string{"--namespace=kube-system"}, args...)...)
}

// install installs the chart with one replica, and does not wait for it.
func (f *fixture) install(values string, args ...string) {
	f.t.Helper()
	chart, err := toolchain.Chart()
	require.NoError(f.t, err)
	f.must(values, "helm", append([]string{
		"install", controllerName, chart, "--namespace=kube-system", "--values=-",
		"--set=replicaCount=1,clusterName=" + Name,
	}, args...)...)
}

func (f *fixture) awaitRollout() {
	f.t.Helper()
	f.kubectl("rollout", "status", deployment, "--timeout=3m")
}

// awaitOnlyPod waits for old pods to go, which a rollout does not, and names the one that is left.
func (f *fixture) awaitOnlyPod() string {
	f.t.Helper()
	var names []string
	eventually(f.t, func(t *assert.CollectT) {
		output, err := f.try("", "kubectl", "get", "pods", "--namespace=kube-system", "--output=jsonpath={.items[*].metadata.name}")
		require.NoError(t, err, output)
		names = strings.Fields(output)
		assert.Len(t, names, 1)
	})
	return names[0]
}

// awaitOutput repeats a kubectl command until its output has the text.
func (f *fixture) awaitOutput(text string, args ...string) {
	f.t.Helper()
	eventually(f.t, func(t *assert.CollectT) {
		output, _ := f.try("", "kubectl", append([]string{"--namespace=kube-system"}, args...)...)
		assert.Contains(t, output, text)
	})
}

// probeOnce sends one Service of each type.
func (f *fixture) probeOnce() Result { return f.Probe(f.t.Context()).Stop() }

func (f *fixture) awaitMutation() {
	f.t.Helper()
	eventually(f.t, func(t *assert.CollectT) {
		result := f.probeOnce()
		assert.Empty(t, result.Refusals)
		assert.Positive(t, result.Mutated)
	})
}

func (f *fixture) awaitRefusal(text string) {
	f.t.Helper()
	eventually(f.t, func(t *assert.CollectT) {
		assert.Contains(t, strings.Join(f.probeOnce().Refusals, "\n"), text)
	})
}

func eventually(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, 2*time.Minute, 300*time.Millisecond)
}
