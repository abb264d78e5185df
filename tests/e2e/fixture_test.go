package e2e

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

// released is the program of the recorded stacks. It leaves out the CRDs, which would copy most of
// the chart into the fixture, and its certificates outlast the fixture.
var released = values{
	"chart": values{"version": "3.7.1"}, "skipCrds": true, "namespace": "ingress", "createNamespace": true,
	"certificates": values{"validityPeriodHours": 876000}, "iam": values{"roleArn": "arn:aws:iam::123456789012:role/lbc"},
}

// publishChartOfFixtures adds the chart that the recorded programs pin to the repository, and
// returns kubectl's flags for its CRDs. Helm orders an index by version, so the newest stays first.
func (w *world) publishChartOfFixtures() (crdFlags []string) {
	chart, err := toolchain.ChartOfFixtures()
	require.NoError(w, err)
	require.NoError(w, w.Repository.Publish(w.Context(), chart))
	return []string{
		"--filename", filepath.Join(chart, "crds", "crds.yaml"),
		"--filename", filepath.Join(chart, "crds", "gateway-crds.yaml"),
	}
}

func TestStacksOfReleasesReplaceNoObject(t *testing.T) {
	t.Parallel()
	withCRDs := func(t *testing.T) *world {
		w := start(t)
		w.kubectl(append([]string{"create"}, w.publishChartOfFixtures()...)...)
		w.kubectl("wait", "--for=condition=Established", "crds", "--all")
		return w
	}

	fixtures, err := filepath.Glob(filepath.Join("testdata", "stacks", "*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, fixtures)
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			w := withCRDs(t)
			var state stack.State
			require.NoError(w, json.Unmarshal([]byte(w.read(fixture)), &state))
			require.NoError(w, w.stack.Import(w.Context(), &state))
			w.createObjectsOfState()

			result := w.ok(w.preview(stack.Install(released), "--diff"))
			require.NotEmpty(w, result.Steps)
			w.onlyMovesOn(result.Changes(), "create Teardown")
			assert.NotRegexp(w, `~ (spec|data|rules|webhooks) *:`, result.Output, "only the metadata may change")
		})
	}
}

// onlyMovesOn asserts that changes are those of a move to this version of the plugin, or of the
// further kinds: gates run, objects get the install's label, and no key or certificate is touched.
func (w *world) onlyMovesOn(changes []string, further ...string) {
	w.Helper()
	allowed := slices.Concat(further, []string{
		"(create|delete) awslbc", "update (Preflight|Rollout|Admission)",
		`update (Deployment|Secret|Service\w*|\w*Role\w*|IngressClass\w*|\w+WebhookConfiguration) lbc-(aws-load-balancer\S*|alb|secret|tls)`,
	})
	for _, change := range changes {
		assert.Regexp(w, "^("+strings.Join(allowed, "|")+")( |$)", change)
	}
}
