package e2e

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// withOwnProvider returns an install of one replica through an explicit provider, as most programs have it.
func (w *world) withOwnProvider(more values) pulumi.RunFunc {
	args := values{"replicaCount": 1}
	maps.Copy(args, more)
	return withProvider(args, func(*pulumi.Context) values { return values{"kubeconfig": w.read(w.Cluster.Kubeconfig)} })
}

// says asserts that the command passed and printed all of the texts.
func (w *world) says(result stack.Result, texts ...string) stack.Result {
	w.Helper()
	for _, text := range texts {
		assert.Contains(w, w.ok(result).Output, text, result.Output)
	}
	return result
}

func (w *world) warnsOnceThatItCannotReach(result stack.Result) {
	w.Helper()
	_, diagnostics, _ := strings.Cut(result.Output, "Diagnostics:")
	assert.Equal(w, 1, strings.Count(diagnostics, "some checks did not run"), result.Output)
	assert.Equal(w, 1, strings.Count(diagnostics, "cannot reach the cluster"), result.Output)
	assert.NotContains(w, result.Output, "retrying")
}

// gateInputs returns the inputs of each gate, as the plugin's Check has given them to the engine while run ran.
func (w *world) gateInputs(run func()) map[resource.URN]resource.PropertyMap {
	log := filepath.Join(w.TempDir(), "grpc.json")
	w.withEnv("PULUMI_DEBUG_GRPC", log, run)
	all := map[resource.URN]resource.PropertyMap{}
	for line := range strings.Lines(w.read(log)) {
		var call struct {
			Method   string
			Request  struct{ URN resource.URN }
			Response struct{ Inputs *structpb.Struct }
		}
		if json.Unmarshal([]byte(line), &call) != nil || !strings.HasSuffix(call.Method, "/Check") || call.Response.Inputs == nil {
			continue
		}
		if urn := call.Request.URN; urn.Type().Package() == "awslbc" {
			inputs, err := plugin.UnmarshalProperties(call.Response.Inputs, plugin.MarshalOptions{KeepUnknowns: true, KeepSecrets: true})
			require.NoError(w, err)
			all[urn] = inputs
		}
	}
	require.NotEmpty(w, all)
	return all
}

func TestAPreviewSaysWhatWillHappen(t *testing.T) {
	w := start(t)
	unchanged := w.withOwnProvider(nil)
	w.step("a first install that is refused stores nothing", func(w *world) {
		account := "serviceaccount/" + stack.Release
		w.kubectl("create", "serviceaccount", stack.Release, "--namespace=kube-system")
		w.fails(w.tryUp(unchanged), "stays theirs")
		assert.Empty(w, w.contentOf(w.state().Deployment.Resources))
		w.kubectl("delete", account, "--namespace=kube-system")
	})
	w.step("a first install follows its saved plan", func(w *world) {
		plan := filepath.Join(w.Dir, "plan.json")
		w.withEnv("PULUMI_EXPERIMENTAL", "true", func() {
			planned := w.gateInputs(func() { w.ok(w.preview(unchanged, "--save-plan", plan)) })
			// The CLI of the tests leaves hidden inputs out of a plan. Those before 3.260 compare them, in this way.
			for urn, actual := range w.gateInputs(func() { w.up(unchanged, "--plan", plan) }) {
				assert.Nil(w, planned[urn].DiffIncludeUnknowns(actual), urn.Name())
			}
		})
	})
	w.step("a change shows the old value and the new one", func(w *world) {
		changed := values{"replicaCount": 2, "logLevel": "debug", "image": values{"repository": "example.com/lbc"}}
		result := w.preview(w.withOwnProvider(changed), "--diff")
		w.says(result, "replicas: 1 => 2", `--log-level: (none) => "debug"`, `image: "public.ecr.aws/eks/aws-load-balancer-controller:v`+
			stack.ChartVersion+`" => "example.com/lbc:v`+stack.ChartVersion+`"`)
		// One secret has the provider mark the whole container.
		changed["values"] = values{"env": values{"API_TOKEN": "made-up-7c1f"}}
		result = w.says(w.preview(w.withOwnProvider(changed), "--diff"), "replicas: 1 => 2", "--log-level: (none) => [secret]")
		assert.NotContains(w, result.Output, "=> (none)", "nothing is removed")
		assert.NotContains(w, result.Output, "made-up-7c1f")
	})
	w.step("a drift job shows what someone has set, but no credential", func(w *world) {
		const token = "made-up-52ab"
		w.kubectl("scale", "--namespace=kube-system", deployment, "--replicas=2")
		w.kubectl("set", "env", "--namespace=kube-system", deployment, "BY_HAND="+token)
		w.kubectl("patch", "--namespace=kube-system", deployment, "--type=json",
			`--patch=[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--log-level=debug"}]`)
		w.stack.Program = unchanged
		assert.NotContains(w, w.fails(w.nightly(), "replicas: 2 => 1", "--log-level=debug", "BY_HAND").Output, token)
		w.ok(w.stack.Refresh(w.Context()))
		assert.NotContains(w, w.state().Text, token)
		w.kubectl("rollout", "undo", "--namespace=kube-system", deployment, "--to-revision=1")
		w.up(unchanged, "--refresh")
	})
	replaced := w.pretendALB() + fateReplaced
	risky := values{"replicaCount": 1, "defaultLoadBalancerScheme": "internet-facing"}
	w.step("a refused up names the input as written, and leaves the state as it was", func(w *world) {
		before := w.state().Deployment.Resources
		for _, flags := range [][]string{nil, {"--continue-on-error"}} {
			w.fails(w.tryUp(w.withOwnProvider(risky), flags...), replaced, ` defaultLoadBalancerScheme: "internal" becomes`)
			assert.Equal(w, w.contentOf(before), w.contentOf(w.state().Deployment.Resources))
		}
		w.stack.Program = unchanged
		w.settled()
	})
	w.step("a preview that does not know the cluster says so once", func(w *world) {
		result := w.ok(w.preview(withProvider(risky, func(ctx *pulumi.Context) values {
			return values{"kubeconfig": later(ctx, "cluster", w.read(w.Cluster.Kubeconfig))}
		})))
		require.Len(w, warnings(result), 1, result.Output)
		assert.Regexp(w, "some checks did not run.* not known until `up`", warnings(result)[0])
	})
	w.step("and so does one that cannot reach it", func(w *world) {
		kubeconfig := strings.ReplaceAll(w.read(w.Cluster.Kubeconfig), w.Cluster.URL, "https://127.0.0.1:1")
		result := w.ok(w.preview(withProvider(risky, func(*pulumi.Context) values { return values{"kubeconfig": kubeconfig} })))
		w.warnsOnceThatItCannotReach(result)
	})
	w.step("the preview of a removal says what the policy deletes or leaves", func(w *world) {
		for _, c := range [][2]string{
			{"orphan", "lbc-leaves-its-load-balancers-and-deletes-its-retained-objects-except-crds"},
			{"delete", "lbc-deletes-its-load-balancers-and-its-retained-objects-except-crds"},
			{"handOver", "lbc-leaves-the-controller-running-for-helm"},
		} {
			w.up(w.withOwnProvider(values{"teardown": values{"policy": c[0]}}))
			w.settled()
			result := w.says(w.stack.Run(w.Context(), "destroy", "--preview-only", "--diff"), c[1])
			assert.Equal(w, c[0] != "handOver", strings.Contains(result.Output, "deletesAtTeardown"), result.Output)
		}
	})
}

// contentOf returns the inputs and outputs of each resource but the stack and the providers. It leaves out the secrets,
// which are encrypted anew at each run.
func (w *world) contentOf(resources []apitype.ResourceV3) map[resource.URN]string {
	all := map[resource.URN]string{}
	for _, r := range resources {
		if r.Type.Package() != "pulumi" {
			all[r.URN] = ciphertext.ReplaceAllString(w.json([]any{r.Inputs, r.Outputs}), "")
		}
	}
	return all
}

var ciphertext = regexp.MustCompile(`"ciphertext":"[^"]*"`)

func TestWhatOthersHaveDoneToTheDeploymentIsExplained(t *testing.T) {
	w := start(t)
	rotated := w.withOwnProvider(values{"certificates": values{"caGeneration": 2}, "readyTimeoutSeconds": 120})
	w.up(w.withOwnProvider(nil))
	w.up(rotated)

	w.step("a rollout undone to a certificate that is gone fails at once, with the fix", func(w *world) {
		w.kubectl("rollout", "undo", "--namespace=kube-system", deployment)
		w.says(w.preview(rotated), "pulumi up --refresh")
		w.refusedInTime(rotated, "pulumi up --refresh")
		w.up(rotated, "--refresh")
		w.admits()
		w.settled()
	})
	w.step("an image that a policy rewrites gets advice that ends the diff", func(w *world) {
		require.NoError(w, w.Cluster.MirrorImages(w.Context(), "public.ecr.aws", "mirror.example.com"))
		const repository = "mirror.example.com/eks/aws-load-balancer-controller"
		args := values{"certificates": values{"caGeneration": 2}, "logLevel": "debug"}
		advice := `Set image.repository to "` + repository + `"`
		w.eventually("the policy to take effect", func() bool { return strings.Contains(w.preview(w.withOwnProvider(args)).Output, advice) })
		w.says(w.up(w.withOwnProvider(args)), advice)
		w.says(w.preview(w.withOwnProvider(args)), advice)

		args["image"] = values{"repository": repository}
		assert.Empty(w, warnings(w.up(w.withOwnProvider(args))))
		w.settled()
	})
}
