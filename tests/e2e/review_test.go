package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

var (
	// diffHeading starts a resource in the output of --diff, and diffIdentity is a line that the engine gives every resource.
	diffHeading  = regexp.MustCompile(`^[\s~+-]*(\S+:\S+:\S+): \([\w-]+\)$|^(Resources:)$`)
	diffIdentity = regexp.MustCompile(`^[\s~+-]*(\[(id|urn|provider)[=:].*)?$`)
)

// diffLines returns the lines that a diff has under the resources of each type.
func diffLines(result stack.Result) map[string][]string {
	lines, token := map[string][]string{}, ""
	for _, line := range strings.Split(result.Output, "\n") {
		if heading := diffHeading.FindStringSubmatch(line); heading != nil {
			token = heading[1]
		} else if !diffIdentity.MatchString(line) {
			lines[token] = append(lines[token], strings.TrimSpace(line))
		}
	}
	return lines
}

// eachGateSays asserts that each of the gates takes one line of the diff, with that reason.
func (w *world) eachGateSays(result stack.Result, reason string, gates ...string) {
	w.Helper()
	for _, gate := range gates {
		lines := diffLines(result)["awslbc:gate:"+gate]
		require.Len(w, lines, 1, "%s in %s", gate, result.Output)
		assert.Regexp(w, `^\+ `+reason+`: "\w+ `, lines[0])
	}
}

// policyPack returns an executable that serves the recipe's pack, as the Node.js language host would.
func (w *world) policyPack() string {
	dir := w.TempDir()
	const script = "#!/bin/sh\ncd \"${0%/*}\" && exec node node_modules/@pulumi/pulumi/cmd/run-policy-pack \"$1\" .\n"
	for name, content := range map[string]string{
		"index.ts":     w.read(filepath.Join(stack.Checkout(), "examples", "recipes", "policy.ts")),
		"package.json": `{"version": "1.0.0", "main": "index.ts"}`,
		"serve":        script,
	} {
		require.NoError(w, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700))
	}
	require.NoError(w, os.Symlink(filepath.Join(w.example("typescript"), "node_modules"), filepath.Join(dir, "node_modules")))
	return filepath.Join(dir, "serve")
}

func TestADiffShowsWhatTheUserChanged(t *testing.T) {
	w := start(t)
	w.publishChartOfFixtures()
	const token = "made-up-token-of-a-vendor"
	w.kubectl("create", "secret", "generic", "vendor", "--namespace=kube-system", "--from-literal=VENDOR_TOKEN="+token)
	program := func(change func(args values)) pulumi.RunFunc {
		args := values{
			"replicaCount": 1, "chart": values{"version": "3.7.1"}, "teardown": values{"policy": "delete"}, "allow": []any{"crd-downgrade"},
			"values": values{"envFrom": []any{values{"secretRef": values{"name": "vendor"}}}},
		}
		change(args)
		return stack.Install(args)
	}
	unchanged := program(func(values) {})
	w.up(unchanged)

	w.step("the recipe's policy pack refuses standing consent", func(w *world) {
		pack := w.policyPack()
		w.fails(w.preview(unchanged, "--policy-pack", pack), "Remove `allow`", "Remove `teardown.policy`")
		w.ok(w.preview(program(func(args values) { args["allow"], args["teardown"] = nil, nil }), "--policy-pack", pack))
	})
	w.step("the state has the inputs", func(w *world) {
		inputs := w.state().OfKind("Controller")[0].Inputs
		assert.Equal(w, []any{"crd-downgrade"}, inputs["allow"])
		assert.Equal(w, values{"policy": "delete"}, inputs["teardown"])
		w.fails(w.preview(program(func(args values) { args["readyTimeoutSeconds"] = 100 }), "--expect-no-changes"), "+readyTimeoutSeconds")
	})
	w.step("O9: a chart upgrade", func(w *world) {
		upgraded := program(func(args values) { args["chart"] = values{"version": stack.ChartVersion} })
		result := w.ok(w.preview(upgraded, "--diff"))
		assert.Contains(w, diffLines(result)["awslbc:index:Controller"], `~ version: "3.7.1" => "`+stack.ChartVersion+`"`)
		w.eachGateSays(result, "onChange", "Preflight", "Rollout", "Admission")
		w.says(result, `:v3.7.1" => "public.ecr.aws/`, "the CRD targetgroupbindings.elbv2.k8s.aws goes from chart 3.7.1 to chart "+stack.ChartVersion)
		assert.NotRegexp(w, `\[diff: ?\]`, w.ok(w.preview(upgraded)).Output)
	})
	w.step("O10: a flag shows beside a secret in envFrom, and its input beside one in env", func(w *world) {
		result := w.ok(w.preview(program(func(args values) { args["logLevel"] = "debug" }), "--diff"))
		w.says(result, `--log-level: (none) => "debug"`)

		result = w.ok(w.preview(program(func(args values) {
			args["logLevel"], args["values"] = "debug", values{"env": values{"VENDOR_TOKEN": token}}
		}), "--diff", "--show-secrets"))
		own := strings.Join(diffLines(result)["awslbc:index:Controller"], "\n")
		assert.Regexp(w, `logLevel *: "debug"`, own)
		assert.Contains(w, own, `VENDOR_TOKEN: "[not stored]"`)
	})
	w.step("O9: the cluster has changed", func(w *world) {
		w.kubectl("delete", "crd/globalaccelerators.aga.k8s.aws")
		w.eachGateSays(w.ok(w.preview(unchanged, "--diff")), "onDrift", "Crd")
		w.up(unchanged)
	})
	w.step("O9: the stack has another name", func(w *world) {
		w.ok(w.stack.Run(w.Context(), "stack", "rename", "prod", "--stack", stack.Name))
		w.eachGateSays(w.ok(w.preview(unchanged, "--diff", "--stack", "prod")), "onRename", "Preflight", "Admission")
	})
}
