package rendercheck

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

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/testchart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// runController returns what the real controller prints. With a region and a VPC it calls nothing,
// and it stops at the missing kubeconfig if its flags are good.
func runController(t *testing.T, args ...string) string {
	t.Helper()
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "aws-load-balancer-controller",
		append(args, "--aws-region=us-west-2", "--aws-vpc-id=vpc-01234567", "--kubeconfig="+filepath.Join(dir, "none"))...)
	cmd.Env = []string{"HOME=" + dir, "AWS_EC2_METADATA_DISABLED=true"}
	out, err := cmd.CombinedOutput()
	require.NotEmpty(t, out, "%v; run `make test`, which builds the controller", err)
	return string(out)
}

func TestTablesAreTheRealControllers(t *testing.T) {
	require.Equal(t, "v"+newestKnown, testchart.Load(t).AppVersion(), "read the new controller's flags into the tables")
	kinds := map[string]kind{}
	var gateNames []string
	for line := range strings.Lines(runController(t, "--help")) {
		if usage, isFlag := strings.CutPrefix(strings.TrimSpace(line), "--"); isFlag {
			usage, _, _ = strings.Cut(usage, "  ")
			name, k, _ := strings.Cut(usage, " ")
			kinds[name] = kind(k)
		}
		if strings.Contains(line, "--feature-gates") {
			_, defaults, _ := strings.Cut(strings.TrimRight(line, ")\n"), "(default ")
			p, _ := parseSwitches(defaults)
			gateNames = slices.Collect(maps.Keys(p.pairs))
		}
	}
	for _, f := range flags {
		if assert.Contains(t, kinds, f.name) {
			assert.Equal(t, kinds[f.name], f.kind, f.name)
		}
	}
	assert.ElementsMatch(t, gateNames, slices.DeleteFunc(slices.Collect(maps.Keys(featureGates)), func(name string) bool { return featureGates[name].until != "" }))
}

func TestEachFlagOfTheChartComesFromItsValue(t *testing.T) {
	template, err := os.ReadFile(filepath.Join(testchart.Dir(t), "templates", "deployment.yaml"))
	require.NoError(t, err)
	require.Len(t, flags, strings.Count(string(template), "- --"))

	c := testchart.Load(t)
	for _, f := range flags {
		var value any = "marked"
		switch {
		case f.kind == boolean:
			value = true
		case slices.Contains([]string{"aws-vpc-tags", "default-tags", "feature-gates"}, f.name):
			value = tree{"marked": true}
		}
		given := manifest.Object{}
		given.Set(value, strings.Split(f.value, ".")...)
		objects, _ := rendered(t, c, given)
		assert.Contains(t, []string{"marked", "true", "marked=true"}, Command(deployment(objects)).Flags[f.name].V, f.name)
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
	for key := range trackingTags {
		cases = append(cases, tree{"defaultTags": tree{key: "x"}})
	}
	c := testchart.Load(t)
	for _, given := range cases {
		t.Run(fmt.Sprint(given), func(t *testing.T) {
			objects, v := rendered(t, c, given)
			_, problems := Objects(objects, v)
			out := runController(t, Command(deployment(objects)).Container.Texts("args")...)
			assert.Equal(t, strings.Contains(out, "unable to build REST config"), len(problems) == 0, "awslbc: %v\nthe controller: %.600s", problems, out)
		})
	}
}
