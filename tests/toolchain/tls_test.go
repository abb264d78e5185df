package toolchain_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

// The tls plugin may be a stand-in, so this pins the behaviour that the other tests rely on.
func TestTheTLSPluginBehavesLikeTheReleasedOne(t *testing.T) {
	pulumi := newProject(t, "testdata/certificates")
	pulumi("stack", "init", "test")
	pulumi("up", "--yes")
	pulumi("refresh", "--yes", "--expect-no-changes")
	pulumi("preview", "--expect-no-changes")

	state := pulumi("stack", "export")
	assert.NotContains(t, state, "PRIVATE KEY")
	assert.NotContains(t, state, `"subjects"`)
	before := outputs(t, pulumi)
	assert.Equal(t, "ca", before["commonName"])

	expired := filepath.Join(t.TempDir(), "expired.json")
	state = regexp.MustCompile(`"validityEndTime": "\d{4}`).ReplaceAllString(state, `"validityEndTime": "2000`)
	require.NoError(t, os.WriteFile(expired, []byte(state), 0o600))
	pulumi("stack", "import", "--file", expired)
	pulumi("up", "--yes", "--skip-preview")

	after := outputs(t, pulumi)
	assert.NotEqual(t, before["ca"], after["ca"])
	assert.NotEqual(t, before["leaf"], after["leaf"])
	assert.Equal(t, before["publicKey"], after["publicKey"])
	pulumi("preview", "--expect-no-changes")
	pulumi("destroy", "--yes", "--skip-preview")
}

// newProject copies a program and returns a function that runs the CLI on it, with a file backend.
func newProject(t *testing.T, program string) func(args ...string) string {
	t.Helper()
	cli, err := toolchain.Bin("pulumi")
	require.NoError(t, err)
	dir, home := t.TempDir(), t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(program)))

	return func(args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), cli, args...)
		cmd.Dir = dir
		cmd.Env = []string{
			"HOME=" + home,
			"USER=test",
			"PATH=" + filepath.Dir(cli),
			"PULUMI_BACKEND_URL=file://" + home,
			"PULUMI_CONFIG_PASSPHRASE=test",
			"PULUMI_SKIP_UPDATE_CHECK=true",
			"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
		}
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "pulumi %v:\n%s", args, output)
		return string(output)
	}
}

func outputs(t *testing.T, pulumi func(args ...string) string) map[string]string {
	t.Helper()
	var values map[string]string
	require.NoError(t, json.Unmarshal([]byte(pulumi("stack", "output", "--json")), &values))
	return values
}
