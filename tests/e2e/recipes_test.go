package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// recipes returns a copy of examples/recipes, in which the named TypeScript files have been compiled beside their packages.
func (w *world) recipes(typescript ...string) string {
	dir, modules := w.TempDir(), filepath.Join(w.example("typescript"), "node_modules")
	require.NoError(w, os.CopyFS(dir, os.DirFS(filepath.Join(stack.Checkout(), "examples", "recipes"))))
	require.NoError(w, os.Symlink(modules, filepath.Join(dir, "node_modules")))
	// `make lint` checks the types.
	flags := []string{"--noCheck", "--noResolve", "--module", "node16", "--target", "es2022"}
	w.shell(dir, nil, filepath.Join(modules, ".bin", "tsc"), append(flags, typescript...)...)
	return dir
}

func TestTheRecipesForUnitTestsPass(t *testing.T) {
	t.Parallel()
	w := &world{T: t}
	dir := w.recipes("mocks.test.ts", "address.ts")
	assert.Contains(t, w.shell(dir, nil, "node", "--test", "--test-reporter=tap", "mocks.test.js"), "# pass 1")
	assert.Contains(t, w.shell(dir, nil, filepath.Join(w.example("python"), "venv", "bin", "python"), "-m", "unittest"), "Ran 1 test")
}

func TestTheRecipesLeadFromAReleaseAndBack(t *testing.T) {
	w := start(t)
	dir := w.recipes("from-release.ts", "to-release.ts")
	release, adoption := filepath.Join(dir, "to-release.js"), filepath.Join(dir, "from-release.js")
	local := strings.Replace(w.read(release), "https://aws.github.io/eks-charts", w.Repository.URL, 1)
	require.NoError(t, os.WriteFile(release, []byte(local), 0o600))
	run := func(w *world, program, operation string) driven {
		w.stack.Env["DRIVER_PROGRAM"] = program
		return w.drive(w.example("typescript"), operation)
	}

	run(w, release, "up")
	uid := w.get(deployment, ".metadata.uid")
	w.unrefused(func() {
		w.step("the component takes the Release's place", func(w *world) {
			run(w, adoption, "up")
			assert.Empty(w, run(w, adoption, "preview").Changes)
		})
		w.step("a new Release takes over after a hand-over, and restarts no pod", func(w *world) {
			w.withEnv("AWSLBC_TEARDOWN", "handOver", func() { run(w, adoption, "destroy") })
			pods, certificate := w.get("pods", ".items[*].metadata.uid"), w.servingCertificate()
			run(w, release, "up")
			assert.Equal(w, pods, w.get("pods", ".items[*].metadata.uid"))
			assert.Equal(w, certificate, w.servingCertificate())
			assert.Empty(w, run(w, release, "preview").Changes)
		})
	})
	assert.Equal(t, uid, w.get(deployment, ".metadata.uid"))

	run(w, release, "destroy")
	assert.NotContains(t, strings.Join(w.leftovers(), " "), "deployment")
}

func TestTheRecipeForTheAutomationAPIInstallsAndReportsARefusal(t *testing.T) {
	w := start(t)
	const script = `require(process.argv[1]).deploy("dev", JSON.parse(process.argv[2])).then(console.log, (error) => console.log(error.message))`
	recipe := filepath.Join(w.recipes("automation.ts"), "automation.js")
	deploy := func(more values) string {
		return w.tool("", "node", "--eval", script, recipe, w.json(stack.Required(more)))
	}

	assert.Equal(t, "alb", deploy(values{"replicaCount": 1}))
	w.admits()
	replaced := w.pretendALB() + fateReplaced
	assert.Contains(t, deploy(values{"replicaCount": 1, "defaultLoadBalancerScheme": "internet-facing"}), replaced)
}

// A saved plan works when the kubeconfig is known, which TestAPreviewSaysWhatWillHappen covers.
func TestAPlanCannotCoverAnInstallOnAClusterThatIsNew(t *testing.T) {
	w := start(t)
	w.stack.Env["PULUMI_EXPERIMENTAL"] = "true"
	plan := filepath.Join(w.Dir, "plan.json")
	program := withProvider(values{"replicaCount": 1}, func(ctx *pulumi.Context) values {
		return values{"kubeconfig": later(ctx, "cluster", w.read(w.Cluster.Kubeconfig))}
	})

	w.ok(w.preview(program, "--save-plan", plan))
	w.fails(w.tryUp(program, "--plan", plan), "violates plan")
	assert.NotContains(t, strings.Join(w.leftovers(), " "), "webhook")

	w.ok(w.preview(program, "--save-plan", plan))
	w.up(program, "--plan", plan)
	w.admits()
}
