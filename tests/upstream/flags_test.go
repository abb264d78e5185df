package upstream

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/rendercheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// runController returns what the real controller prints. With a region and a VPC it calls nothing,
// and it stops at the missing kubeconfig if its flags are good.
func runController(t *testing.T, args ...string) string {
	t.Helper()
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), tool(t, "bin/aws-load-balancer-controller"),
		append(args, "--aws-region=us-west-2", "--aws-vpc-id=vpc-01234567", "--kubeconfig="+filepath.Join(dir, "none"))...)
	cmd.Env = []string{"HOME=" + dir, "AWS_EC2_METADATA_DISABLED=true"}
	out, err := cmd.CombinedOutput()
	require.NotEmpty(t, out, "%v", err)
	return string(out)
}

// usage is one flag in the controller's --help.
type usage struct {
	kind     lbc.FlagType
	fallback string
}

func controllerUsage(t *testing.T) map[string]usage {
	flags := map[string]usage{}
	for line := range strings.Lines(runController(t, "--help")) {
		if text, isFlag := strings.CutPrefix(strings.TrimSpace(line), "--"); isFlag {
			head, _, _ := strings.Cut(text, "  ")
			name, kind, _ := strings.Cut(head, " ")
			_, fallback, _ := strings.Cut(text, "(default ")
			flags[name] = usage{lbc.FlagType(kind), strings.Trim(fallback, `")`)}
		}
	}
	return flags
}

func TestTablesAreTheRealControllers(t *testing.T) {
	require.Equal(t, "v"+lbc.Newest, loadChart(t).AppVersion(), "read the new controller's flags into the tables")
	newest, actual := lbc.ParseVersion(lbc.Newest), controllerUsage(t)
	for _, f := range lbc.Flags {
		if assert.Contains(t, actual, f.Name) {
			assert.Equal(t, actual[f.Name].kind, f.Type, f.Name)
		}
	}
	for name, fallback := range lbc.FlagDefaults {
		assert.Equal(t, actual[name].fallback, fallback, name)
	}

	actualGates, _ := lbc.ParseGates(actual[lbc.FlagFeatureGates].fallback)
	var listed []string
	for name, releases := range lbc.FeatureGates {
		if releases.Covers(newest) {
			listed = append(listed, name)
		}
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(actualGates)), listed)
	for name := range lbc.GateDefaults {
		assert.Equal(t, actualGates[name], lbc.OnByDefault(name, newest), name)
	}
}

func TestEachFlagOfTheChartComesFromItsValue(t *testing.T) {
	template, err := os.ReadFile(filepath.Join(chartDir(t), "templates", "deployment.yaml"))
	require.NoError(t, err)
	require.Len(t, lbc.Flags, strings.Count(string(template), "- --"))

	c := loadChart(t)
	for _, f := range lbc.Flags {
		var value any = "marked"
		switch {
		case f.Type == lbc.Boolean:
			value = true
		case slices.Contains([]string{"aws-vpc-tags", "default-tags", "feature-gates"}, f.Name):
			value = tree{"marked": true}
		}
		given := manifest.Object{}
		given.Set(value, strings.Split(f.Value, ".")...)
		objects, _ := checkable(t, c, given)
		assert.Contains(t, []string{"marked", "true", "marked=true"}, manifest.Flag(deployment(objects), f.Name), f.Name)
	}
}

func TestRefusesJustWhatTheRealControllerRefuses(t *testing.T) {
	cases := []tree{
		{},
		{"syncPeriod": "1h30m"}, {"syncPeriod": "-1s"}, {"syncPeriod": "1d"}, {"syncPeriod": int64(60)},
		{"awsMaxRetries": "0x10"}, {"awsMaxRetries": int64(-1)}, {"awsMaxRetries": 1.5},
		{"logLevel": "warn"},
		{"defaultTargetType": "ip"}, {"defaultTargetType": "IP"}, {"defaultTargetType": nil},
		{"defaultLoadBalancerScheme": "internet-facing"}, {"defaultLoadBalancerScheme": "public"},
		{"defaultTags": tree{"a": "x,y"}}, {"defaultTags": tree{"a": "x,y", "b": "z"}}, {"defaultTags": tree{"a": "x=y", "b": ""}},
		{"defaultTags": tree{"a": "b"}, "externalManagedTags": []any{"a"}}, {"defaultTags": tree{"a": "b"}, "externalManagedTags": []any{"b"}},
		{"externalManagedTags": []any{"ingress.k8s.aws/stack"}},
		{"awsApiEndpoints": "ec2=http://127.0.0.1:1"}, {"awsApiEndpoints": "http://127.0.0.1:1"}, {"awsApiEndpoints": tree{"ec2": "x"}},
		{"serviceTargetENISGTags": "a"},
		{"awsApiThrottle": []any{"Elastic Load Balancing v2:Register.*|Deregister.*=4.5:20", "EC2:.*=1:1"}},
		{"awsApiThrottle": "EC2:(=1:1"}, {"awsApiThrottle": "EC2=1:1"}, {"awsApiThrottle": "EC2:a=1"}, {"awsApiThrottle": "EC2:a=1:1.5"},
		{"backendSecurityGroup": "sg-1"}, {"backendSecurityGroup": "backend"},
		{"enableManageBackendSecurityGroupRules": true}, {"enableManageBackendSecurityGroupRules": true, "enableBackendSecurityGroup": false},
		gates(tree{"EnableRGTAPI": "T", "NLBSecurityGroup": int64(0)}), gates(tree{"EnableRGTAPI": "enabled"}),
		gates(tree{"AGAController": true}), gates(tree{"enableRGTAPI": true}),
	}
	for key := range lbc.TrackingTags {
		cases = append(cases, tree{"defaultTags": tree{key: "x"}})
	}
	c := loadChart(t)
	for _, given := range cases {
		t.Run(fmt.Sprint(given), func(t *testing.T) {
			objects, v := checkable(t, c, given)
			_, problems := rendercheck.Objects(objects, v)
			out := runController(t, manifest.Container(deployment(objects)).Texts("args")...)
			assert.Equal(t, strings.Contains(out, "unable to build REST config"), len(problems) == 0, "awslbc: %v\nthe controller: %.600s", problems, out)
		})
	}
}
