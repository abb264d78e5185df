package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

var warningLine = regexp.MustCompile(`(?m)^\s+(warning: .*)$`)

// warnings returns the first line of each warning in a command's diagnostics.
func warnings(result stack.Result) (lines []string) {
	for _, match := range warningLine.FindAllStringSubmatch(result.Output, -1) {
		lines = append(lines, match[1])
	}
	return lines
}

// asGroup runs with the identity of a member of the group.
func (w *world) asGroup(group string, run func()) {
	config, err := clientcmd.LoadFromFile(w.Cluster.Kubeconfig)
	require.NoError(w, err)
	for _, user := range config.AuthInfos {
		user.Impersonate, user.ImpersonateGroups = "member", []string{group}
	}
	file := filepath.Join(w.Dir, group+".kubeconfig")
	require.NoError(w, clientcmd.WriteToFile(*config, file))
	w.withEnv("KUBECONFIG", file, run)
}

// pretendALB makes an Ingress that seems to have an internal ALB, and returns how a refusal's line for it begins.
// The checks know an ALB by its Ingress's finalizer and address, so none need exist.
func (w *world) pretendALB() string {
	const address = "internal-app-1234567890." + cluster.Region + ".elb.amazonaws.com"
	w.apply(cluster.Ingress("app", "alb"))
	w.kubectl("patch", "ingress/app", "--type=merge", `--patch={"metadata": {"finalizers": ["ingress.k8s.aws/resources"]}}`)
	w.kubectl("patch", "ingress/app", "--subresource=status", `--patch={"status": {"loadBalancer": {"ingress": [{"hostname": "`+address+`"}]}}}`)
	return "Ingress default/app (" + address + "): "
}

func TestAPreviewWithFewPermissions(t *testing.T) {
	w := start(t)
	page := w.read(filepath.Join(stack.Checkout(), "docs", "permissions.md"))
	_, roles, _ := strings.Cut(page, "```yaml\n")
	roles, _, _ = strings.Cut(roles, "```")
	w.tool(roles, "kubectl", "apply", "--filename=-")
	// The role view gets its rules from this one, through a controller that the test's cluster does not run.
	w.kubectl("create", "clusterrolebinding", "viewers", "--clusterrole=system:aggregate-to-view", "--group=viewers")

	unchanged := stack.Install(values{"replicaCount": 1})
	replacing := stack.Install(values{"replicaCount": 1, "defaultLoadBalancerScheme": "internet-facing"})
	w.up(unchanged)
	replaced := w.pretendALB() + fateReplaced

	w.step("O5: one who may only view gets the one line that the docs show", func(w *world) {
		w.asGroup("viewers", func() {
			// Each of these meets its first refusal in another place.
			for _, program := range []pulumi.RunFunc{replacing, unchanged, stack.Install(values{"replicaCount": 1, "adopt": true})} {
				result := w.ok(w.preview(program))
				lines := warnings(result)
				require.Len(w, lines, 1, result.Output)
				assert.Contains(w, lines[0], "checks did not run")
				assert.Contains(w, page, lines[0]+"\n")
				assert.NotContains(w, result.Output, "forbidden")
			}
		})
	})
	w.step("O5: the roles in the docs are enough", func(w *world) {
		w.asGroup("awslbc-preview", func() {
			assert.Empty(w, warnings(w.fails(w.preview(replacing), replaced)))
			// Only a preview that passes reaches every gate, and only one with --refresh asks AWS again.
			assert.Empty(w, warnings(w.ok(w.preview(unchanged, "--refresh", "--expect-no-changes"))))
			assert.Empty(w, warnings(w.ok(w.preview(stack.Install(values{"replicaCount": 1, "logLevel": "debug"})))))
		})
	})
	w.step("without the dry runs only the health is not checked", func(w *world) {
		const bindings = "[targetgroupbindings]\n    verbs: "
		withRoles := func(roles, missing string) {
			w.tool(roles, "kubectl", "apply", "--filename=-")
			lines := warnings(w.ok(w.preview(unchanged, "--refresh")))
			require.Len(w, lines, 1)
			assert.Contains(w, lines[0], "may not "+missing+". See")
		}
		w.asGroup("awslbc-preview", func() {
			withRoles(strings.Replace(roles, bindings+"[create]", bindings+"[get]", 1), "create targetgroupbindings in namespace kube-system")
			withRoles(strings.ReplaceAll(roles, "[create]", "[get]"),
				"create ingressclassparams cluster-wide; create targetgroupbindings in namespace kube-system")
			w.fails(w.preview(replacing), replaced)
		})
	})
}
