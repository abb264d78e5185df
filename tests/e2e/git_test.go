package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

const module = "github.com/pulumiawslbc/pulumi-awslbc"

// shell runs a command with this process's environment, which has the Go toolchain and its caches.
func (w *world) shell(dir string, env []string, name string, args ...string) string {
	w.Helper()
	cmd := exec.CommandContext(w.Context(), name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	require.NoError(w, err, "%s %v: %s", name, args, output)
	return strings.TrimSpace(string(output))
}

// The dependencies come from the local caches, so that the test needs no network.
func TestInstallFromAGitURL(t *testing.T) {
	w := start(t)
	repository := filepath.Join(w.Dir, "repository")
	w.shell("", nil, "git", "init", "--quiet", repository)
	git := func(args ...string) string {
		return w.shell(stack.Checkout(), nil, "git", append([]string{"--git-dir", filepath.Join(repository, ".git"), "--work-tree", ".",
			"-c", "user.name=tests", "-c", "user.email=tests@example.com", "-c", "commit.gpgSign=false"}, args...)...)
	}
	git("add", "--all")
	git("commit", "--quiet", "--no-verify", "--message=Add the working tree")
	url := "file://" + repository

	w.shell(w.Dir, []string{
		"GOBIN=" + w.Dir, "GOPRIVATE=" + module, "GONOSUMDB=*", "GOFLAGS=",
		"GOPROXY=file://" + filepath.Join(w.shell("", nil, "go", "env", "GOMODCACHE"), "cache", "download"),
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url." + url + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}, "go", "install", module+"/provider/cmd/pulumi-resource-awslbc@"+git("rev-parse", "HEAD"))
	w.installPlugin(filepath.Join(w.Dir, "pulumi-resource-awslbc"))

	project := filepath.Join(w.Dir, "python")
	require.NoError(t, os.CopyFS(project, os.DirFS(filepath.Join(stack.Checkout(), "examples", "python"))))
	w.shell("", nil, "cp", filepath.Join(w.example("python"), "driver"), project)
	python, err := toolchain.Python()
	require.NoError(t, err)
	w.shell(project, nil, python, "-m", "venv", "--without-pip", "venv")
	const packages = "import sysconfig; print(sysconfig.get_path('purelib'))"
	own := filepath.Join(project, "venv", "bin", "python")
	require.NoError(t, os.WriteFile(filepath.Join(w.shell("", nil, own, "-c", packages), "tools.pth"), []byte(w.shell("", nil, python, "-c", packages)), 0o600))
	w.shell(project, nil, own, "-m", "pip", "install", "--no-index", "--no-build-isolation", "git+"+url+"#subdirectory=sdk/python")

	assert.Equal(t, "alb", w.drive(project, "up").Outputs["ingressClassName"])
	w.admits()
	assert.Empty(t, w.drive(project, "preview").Changes)
}
