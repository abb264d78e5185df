package source

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/testchart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
)

func archiveFile(t *testing.T, data []byte) Source {
	t.Helper()
	return Source{Path: writeFile(t, filepath.Join(t.TempDir(), "chart.tgz"), string(data))}
}

func TestRenamedForkWithItsOwnVersionsLoads(t *testing.T) {
	for _, appVersion := range []string{"v2.7.0", "1.0.0", "main"} {
		fork := testchart.Tiny("").With("Chart.yaml", "apiVersion: v2\nname: lbc\nversion: 0.1.0\nappVersion: "+appVersion)
		assert.Equal(t, "0.1.0", mustLoad(t, Source{Path: fork.Folder(t)}).Version())
	}
}

func TestUnusableChartsAreRefused(t *testing.T) {
	const metadata = "apiVersion: v2\nname: " + chart.Name + "\n"
	for want, files := range map[string]testchart.Files{
		`"nginx", whose templates do not install`: {"Chart.yaml": "apiVersion: v2\nname: nginx\nversion: 1.0.0"},
		`1.6.2 \(controller v2.6.2\).* too old`:   testchart.Tiny("").With("Chart.yaml", metadata+"version: 1.6.2\nappVersion: v2.6.2"),
		`1.5.0 .* too old`:                        testchart.Tiny("").With("Chart.yaml", metadata+"version: 1.5.0"),
		`without the webhookTLS`:                  testchart.Tiny("3.0.0").With("templates/webhook.yaml", "# WebhookConfiguration elbv2.k8s.aws"),
		`helm dependency build`:                   testchart.Tiny("3.0.0\ndependencies: [{name: extra, version: 1.0.0}]"),
		`Chart.yaml file is missing`:              {"main.go": ""},
		`not a valid Helm chart`:                  testchart.Tiny("3.0.0").With("values.yaml", "["),
	} {
		assertRefused(t, Source{Path: files.Folder(t)}, pathInput, want)
	}
}

func TestMissingAndDamagedArchivesAreRefused(t *testing.T) {
	data := testchart.Tiny("3.0.0").Archive(t)
	assertRefused(t, Source{Path: "missing"}, pathInput, `source.missing: no such file`)
	assertRefused(t, archiveFile(t, []byte("name: not an archive")), pathInput, "gzipped archive.*helm package")
	assertRefused(t, archiveFile(t, data[:len(data)/2]), pathInput, "unexpected EOF")
}

func TestLinksAreFollowedButNotForEver(t *testing.T) {
	dir := testchart.Tiny("3.0.0").Folder(t)
	shared := writeFile(t, filepath.Join(t.TempDir(), "values.yaml"), "\ufeffa: b")
	require.NoError(t, os.Symlink(shared, filepath.Join(dir, "values.yaml")))
	assert.Equal(t, map[string]any{"a": "b"}, mustLoad(t, Source{Path: dir}).Defaults())

	require.NoError(t, os.Symlink(dir, filepath.Join(dir, "loop")))
	assertRefused(t, Source{Path: dir}, pathInput, "too many")
}
