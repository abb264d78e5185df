package chart

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func archiveFile(t *testing.T, data []byte) Source {
	t.Helper()
	return Source{Path: writeFile(t, filepath.Join(t.TempDir(), "chart.tgz"), string(data))}
}

func TestFolderAndItsHelmPackageAreTheSameChart(t *testing.T) {
	dir := t.TempDir()
	output, err := exec.CommandContext(t.Context(), "helm", "package", realChartPath(t), "-d", dir).CombinedOutput()
	require.NoError(t, err, "%s", output)
	folder, packed := realChart(t), mustLoad(t, Source{Path: filepath.Join(dir, chartName+"-"+DefaultVersion+".tgz")})

	assert.Equal(t, DefaultVersion, packed.Version())
	assert.Equal(t, "v"+DefaultVersion, packed.AppVersion())
	assert.Equal(t, folder.Defaults(), packed.Defaults())
	assert.Equal(t, folder.CRDs(), packed.CRDs())
	assert.Equal(t, render(t, folder, realValues(nil)), render(t, packed, realValues(nil)))
}

func TestRenamedForkWithItsOwnVersionsLoads(t *testing.T) {
	for _, appVersion := range []string{"v2.7.0", "1.0.0", "main"} {
		fork := tinyChart("").with("Chart.yaml", "apiVersion: v2\nname: lbc\nversion: 0.1.0\nappVersion: "+appVersion)
		assert.Equal(t, "0.1.0", fork.load(t).Version())
	}
}

func TestUnusableChartsAreRefused(t *testing.T) {
	const metadata = "apiVersion: v2\nname: " + chartName + "\n"
	for want, files := range map[string]fixture{
		`"nginx", whose templates do not install`: {"Chart.yaml": "apiVersion: v2\nname: nginx\nversion: 1.0.0"},
		`1.6.2 \(controller v2.6.2\).* too old`:   tinyChart("").with("Chart.yaml", metadata+"version: 1.6.2\nappVersion: v2.6.2"),
		`1.5.0 .* too old`:                        tinyChart("").with("Chart.yaml", metadata+"version: 1.5.0"),
		`without the webhookTLS`:                  tinyChart("3.0.0").with("templates/webhook.yaml", "# WebhookConfiguration elbv2.k8s.aws"),
		`helm dependency build`:                   tinyChart("3.0.0\ndependencies: [{name: extra, version: 1.0.0}]"),
		`no Chart.yaml`:                           {"main.go": ""},
		`not a valid Helm chart`:                  tinyChart("3.0.0").with("values.yaml", "["),
		`broken template.*a.yaml`:                 tinyChart("3.0.0").with("templates/a.yaml", "{{ if }}"),
		`broken CRD.*a.yaml`:                      tinyChart("3.0.0").with("crds/a.yaml", "["),
	} {
		assertRefused(t, Source{Path: files.folder(t)}, pathInput, want)
	}
}

func TestMissingAndDamagedArchivesAreRefused(t *testing.T) {
	data := tinyChart("3.0.0").archive(t)
	assertRefused(t, Source{Path: "missing"}, pathInput, `does not exist \(looked for .+missing`)
	assertRefused(t, archiveFile(t, []byte("name: not an archive")), pathInput, "is not a .tgz")
	assertRefused(t, archiveFile(t, data[:len(data)-4]), pathInput, "cut short")
	data[len(data)-6]++
	assertRefused(t, archiveFile(t, data), pathInput, "is corrupt")
}

func TestChartsOverTheLimitsAreRefused(t *testing.T) {
	assertRefused(t, archiveFile(t, make([]byte, MaxArchiveBytes+1)), pathInput, "larger than 8 MiB")
	big := tinyChart("3.0.0").with("big", strings.Repeat("x", MaxUnpackedBytes))
	assertRefused(t, archiveFile(t, big.archive(t)), pathInput, "larger than 32 MiB")
	assertRefused(t, Source{Path: big.folder(t)}, pathInput, "larger than 32 MiB")
	outer := tinyChart("3.0.0").with("charts/big.tgz", string(big.archive(t)))
	assertRefused(t, Source{Path: outer.folder(t)}, pathInput, "larger than 32 MiB")

	many := tinyChart("3.0.0")
	for i := range MaxFolderEntries {
		many["junk/"+strconv.Itoa(i)] = ""
	}
	dir := many.folder(t)
	assertRefused(t, Source{Path: dir}, pathInput, "more than 2000 files")
	writeFile(t, filepath.Join(dir, ".helmignore"), "junk/\n")
	mustLoad(t, Source{Path: dir})
}

func TestLinksAreFollowedButNotForEver(t *testing.T) {
	dir := tinyChart("3.0.0").folder(t)
	shared := writeFile(t, filepath.Join(t.TempDir(), "values.yaml"), "\ufeffa: b")
	require.NoError(t, os.Symlink(shared, filepath.Join(dir, "values.yaml")))
	assert.Equal(t, map[string]any{"a": "b"}, mustLoad(t, Source{Path: dir}).Defaults())

	require.NoError(t, os.Symlink(dir, filepath.Join(dir, "loop")))
	assertRefused(t, Source{Path: dir}, pathInput, "cannot be read")
}
