// Package e2e proves the component's behaviour with the real Pulumi engine, providers, API server
// and controller. Each test has a cluster of its own.
package e2e

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

type values = stack.Values

const (
	deployment = "deployment/" + stack.Release
	mutating   = "mutatingwebhookconfiguration/aws-load-balancer-webhook"
	validating = "validatingwebhookconfiguration/aws-load-balancer-webhook"
	secretLag  = 10 * time.Second
)

// world is a test with a cluster and a stack. Its methods fail the test.
type world struct {
	*testing.T
	*stack.Lab
	stack *stack.Stack
	// deployment is the controller's, as kubectl names it.
	deployment string
}

func start(t *testing.T) *world {
	t.Parallel()
	return startWith(t, "")
}

func startWith(t *testing.T, awsEndpoint string) *world {
	lab, err := stack.StartLab(t.Context(), cluster.Options{SecretLag: secretLag, CloseLag: cluster.UsualCloseLag, SkipProbeDelay: true, AWSEndpoint: awsEndpoint})
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() && os.Getenv("AWSLBC_TEST_LOGS") != "" {
			t.Log(lab.Cluster.Logs(30))
		}
		lab.Stop()
	})
	return (&world{T: t, Lab: lab, deployment: deployment}).withNewStack()
}

func (w *world) withNewStack() *world {
	s, err := w.NewStack(w.Context())
	require.NoError(w, err)
	// The CLI and its plugins live for a second or two, and would spend much of that collecting garbage.
	s.Env["GOGC"] = "400"
	return &world{T: w.T, Lab: w.Lab, stack: s, deployment: w.deployment}
}

// step runs a part of a scenario under its own name, and ends the scenario if it fails.
func (w *world) step(name string, run func(w *world)) {
	if !w.Run(name, func(t *testing.T) { run(&world{T: t, Lab: w.Lab, stack: w.stack, deployment: w.deployment}) }) {
		w.FailNow()
	}
}

func (w *world) ok(result stack.Result) stack.Result {
	w.Helper()
	require.NoError(w, result.Err)
	return result
}

// fails asserts that the command failed and said all of the texts.
func (w *world) fails(result stack.Result, texts ...string) stack.Result {
	w.Helper()
	require.Error(w, result.Err, result.Output)
	for _, text := range texts {
		require.Contains(w, result.Output, text, result.Output)
	}
	return result
}

func (w *world) tryUp(program pulumi.RunFunc, flags ...string) stack.Result {
	w.stack.Program = program
	return w.stack.Up(w.Context(), flags...)
}

func (w *world) up(program pulumi.RunFunc, flags ...string) stack.Result {
	w.Helper()
	return w.ok(w.tryUp(program, flags...))
}

func (w *world) preview(program pulumi.RunFunc, flags ...string) stack.Result {
	w.stack.Program = program
	return w.stack.Preview(w.Context(), flags...)
}

func (w *world) destroy() stack.Result { return w.stack.Destroy(w.Context()) }

// settled asserts that the last program has nothing left to do.
func (w *world) settled() {
	w.Helper()
	result := w.ok(w.stack.Preview(w.Context(), "--diff", "--expect-no-changes"))
	require.NotEmpty(w, result.Steps)
	require.Empty(w, result.Changes(), result.Output)
}

func (w *world) state(flags ...string) *stack.State {
	state, err := w.stack.Export(w.Context(), flags...)
	require.NoError(w, err)
	return state
}

func (w *world) outputs() map[string]any {
	return w.state().OfKind("Controller")[0].Outputs
}

// withEnv runs with an environment variable set.
func (w *world) withEnv(key, value string, run func()) {
	old := w.stack.Env[key]
	w.stack.Env[key] = value
	defer func() { w.stack.Env[key] = old }()
	run()
}

// unrefused asserts that the cluster admits every probe while run runs.
func (w *world) unrefused(run func()) {
	w.Helper()
	require.Empty(w, w.refusals(run))
}

// unhindered is unrefused for a run during which the cluster may never have the webhook.
func (w *world) unhindered(run func()) {
	w.Helper()
	require.Empty(w, w.probed(run).Refusals)
}

// refusals returns what the cluster refused while run ran, and asserts that the webhook was asked.
func (w *world) refusals(run func()) []string {
	w.Helper()
	result := w.probed(run)
	require.Positive(w, result.Mutated, "no probe went through the webhook: %v", result.Refusals)
	return result.Refusals
}

func (w *world) probed(run func()) cluster.Result {
	w.Helper()
	probe := w.Cluster.Probe(w.Context())
	defer probe.Stop()
	run()
	result := probe.Stop()
	w.Logf("%d probes, %d through the webhook, %d refused", result.Sent, result.Mutated, len(result.Refusals))
	return result
}

// converges asserts that an up of the program passes, refuses no request and leaves nothing to do.
func (w *world) converges(program pulumi.RunFunc) {
	w.Helper()
	w.unrefused(func() {
		w.up(program)
		w.settled()
	})
}

// admits asserts that the webhook answers now.
func (w *world) admits() {
	w.Helper()
	w.unrefused(func() {})
}

func (w *world) tool(stdin, name string, args ...string) string {
	w.Helper()
	// A command that waits for ever must fail its own test, and not use up the time of all.
	ctx, cancel := context.WithTimeout(w.Context(), 5*time.Minute)
	defer cancel()
	cmd := w.stack.Command(ctx, name, args...)
	cmd.Env = append(cmd.Env, "KUBECONFIG="+w.Cluster.Kubeconfig)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	output, err := cmd.Output()
	require.NoError(w, err, "%s %v: %s%s", name, args, output, &stderr)
	return strings.TrimSpace(string(output))
}

func (w *world) kubectl(args ...string) string {
	w.Helper()
	return w.tool("", "kubectl", args...)
}

// get returns a field of an object in kube-system, or of a cluster-scoped one.
func (w *world) get(object, jsonPath string) string {
	w.Helper()
	return w.kubectl("get", "--namespace=kube-system", object, "--output=jsonpath={"+jsonPath+"}")
}

func (w *world) apply(objects ...values) {
	w.Helper()
	w.tool(w.json(values{"apiVersion": "v1", "kind": "List", "items": objects}), "kubectl", "apply", "--filename=-")
}

func (w *world) eventually(what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(500 * time.Millisecond) {
		require.True(w, time.Now().Before(deadline), "still waiting for %s", what)
	}
}

// trusted returns the one CA bundle that all webhooks have.
func (w *world) trusted() string {
	w.Helper()
	bundles := slices.Compact(strings.Fields(w.kubectl("get", mutating, validating, "--output=jsonpath={..caBundle}")))
	require.Len(w, bundles, 1)
	return w.decoded(bundles[0])
}

func (w *world) decoded(text string) string {
	decoded, err := base64.StdEncoding.DecodeString(text)
	require.NoError(w, err)
	return string(decoded)
}

func (w *world) mountedSecret() string {
	return "secret/" + w.get(w.deployment, ".spec.template.spec.volumes[0].secret.secretName")
}

func (w *world) servingCertificate() string {
	return w.decoded(w.get(w.mountedSecret(), `.data.tls\.crt`))
}

// leftovers lists the objects of the controller that the cluster has, CRDs and Helm's history aside.
func (w *world) leftovers() (names []string) {
	all := w.kubectl("get", "--all-namespaces", "--output=name", "configmaps,deployments,replicasets,pods,services,secrets,serviceaccounts,leases,"+
		"roles,rolebindings,clusterroles,clusterrolebindings,ingressclasses,ingressclassparams,poddisruptionbudgets,"+
		"mutatingwebhookconfigurations,validatingwebhookconfigurations")
	for _, name := range strings.Fields(all) {
		if strings.HasPrefix(name, "secret/sh.helm.release.") {
			continue
		}
		if strings.Contains(name, "aws-load-balancer") || strings.Contains(name, "/awslbc-") || strings.HasSuffix(name, "/alb") {
			names = append(names, name)
		}
	}
	return names
}

// copyChart returns a folder with the chart, in which each file's old text is replaced by the new.
func (w *world) copyChart(edits ...[3]string) string {
	source, err := toolchain.Chart()
	require.NoError(w, err)
	dir := filepath.Join(w.TempDir(), "chart")
	require.NoError(w, os.CopyFS(dir, os.DirFS(source)))
	for _, edit := range edits {
		file := filepath.Join(dir, edit[0])
		content := w.read(file)
		require.Contains(w, content, edit[1])
		require.NoError(w, os.WriteFile(file, []byte(strings.ReplaceAll(content, edit[1], edit[2])), 0o600))
	}
	return dir
}

func (w *world) read(file string) string {
	content, err := os.ReadFile(file)
	require.NoError(w, err)
	return string(content)
}

// later returns the value as an output that a preview does not know until the named resource exists.
func later(ctx *pulumi.Context, name string, value any) pulumi.Output {
	source, err := stack.Register(ctx, "tls:index/privateKey:PrivateKey", name, values{"algorithm": "ED25519"})
	if err != nil {
		panic(err)
	}
	return source.ID().ApplyT(func(pulumi.ID) any { return value })
}

// ofKubernetes drops the changes of gates.
func ofKubernetes(changes []string) []string {
	return slices.DeleteFunc(changes, func(change string) bool {
		return slices.Contains([]string{"Preflight", "Trust", "Rollout", "Admission", "Teardown"}, strings.Fields(change)[1])
	})
}

func (w *world) json(v any) string {
	encoded, err := json.Marshal(v)
	require.NoError(w, err)
	return string(encoded)
}
