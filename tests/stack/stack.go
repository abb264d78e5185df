// Package stack drives the real Pulumi CLI with a program that runs in this process, a file backend
// and a home of its own.
package stack

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

// Project and Name are those of every stack, so that their URNs can be compared.
const (
	Project = "test"
	Name    = "dev"
)

// providerVersions are those that the component asks for. The toolchain's providers stand in for them.
var providerVersions = map[string]string{"kubernetes": "4.34.2", "tls": "5.6.2"}

// Stack is one Pulumi stack.
type Stack struct {
	// Dir is the working folder.
	Dir string
	// Env is the whole environment of the CLI and its plugins.
	Env map[string]string
	// Program is what preview and up run.
	Program pulumi.RunFunc
}

// New makes an empty stack under root. The awslbc plugin is installed in its home, as a user has
// it, and is not on its PATH.
func New(ctx context.Context, root string, env map[string]string) (*Stack, error) {
	s := &Stack{Env: environment(root)}
	maps.Copy(s.Env, env)
	err := errors.Join(os.MkdirAll(filepath.Join(root, "state"), 0o700), s.Move(filepath.Join(root, "project")), s.NewHome(filepath.Join(root, "home")))
	if err != nil {
		return nil, err
	}
	return s, s.Run(ctx, "stack", "init", Name).Err
}

// environment returns an environment that reaches no cloud and no configuration of the user's.
func environment(root string) map[string]string {
	// The backend writes its metadata files in place, so a kill can leave one empty and the stack unreadable.
	backend := "file://" + filepath.Join(root, "state") + "?metadata=skip"
	return map[string]string{
		"PATH":                     filepath.Join(toolchain.Dir(), "bin") + ":/usr/bin:/bin",
		"HOME":                     filepath.Join(root, "home"),
		"TMPDIR":                   os.TempDir(),
		"PULUMI_BACKEND_URL":       backend,
		"PULUMI_CONFIG_PASSPHRASE": "made-up",
		"PULUMI_DEBUG_COMMANDS":    "true",
		"PULUMI_SKIP_UPDATE_CHECK": "true",
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION":   "true",
		"PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS": "true",
		"PULUMI_IGNORE_AMBIENT_PLUGINS":                 "true",
		"AWS_EC2_METADATA_DISABLED":                     "true",
		// A program that is given no cluster must not fall back to the provider's localhost:8080.
		"KUBECONFIG": filepath.Join(root, "no-kubeconfig"),
	}
}

// Move switches to a new working folder.
func (s *Stack) Move(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// The stack's configuration holds the salt of its secrets.
	config := "Pulumi." + Name + ".yaml"
	if content, err := os.ReadFile(filepath.Join(s.Dir, config)); err == nil {
		if err := os.WriteFile(filepath.Join(dir, config), content, 0o600); err != nil {
			return err
		}
	}
	s.Dir = dir
	return os.WriteFile(filepath.Join(dir, "Pulumi.yaml"), []byte("name: "+Project+"\nruntime: go\n"), 0o600)
}

// NewHome switches to a home folder that has the plugins and nothing else, as another machine would.
func (s *Stack) NewHome(home string) error {
	plugin, version, err := Plugin()
	if err != nil {
		return err
	}
	s.Env["HOME"], s.Env["PULUMI_HOME"] = home, filepath.Join(home, ".pulumi")
	err = s.InstallPlugin(plugin, version)
	for name, version := range providerVersions {
		err = errors.Join(err, s.InstallPlugin(filepath.Join(toolchain.Dir(), "bin", "pulumi-resource-"+name), version))
	}
	return err
}

// InstallPlugin links an executable named pulumi-resource-<name> into the home's plugin cache.
func (s *Stack) InstallPlugin(executable, version string) error {
	link := s.PluginPath(strings.TrimPrefix(filepath.Base(executable), "pulumi-resource-"), version)
	return errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(executable, link))
}

// PluginPath returns where the home's plugin cache keeps a plugin's executable.
func (s *Stack) PluginPath(name, version string) string {
	return filepath.Join(s.Env["PULUMI_HOME"], "plugins", "resource-"+name+"-v"+version, "pulumi-resource-"+name)
}

// Command returns a command that runs in the stack's folder and environment.
func (s *Stack) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	if !strings.ContainsRune(name, filepath.Separator) {
		name = filepath.Join(toolchain.Dir(), "bin", name)
	}
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = s.Dir
	for _, key := range slices.Sorted(maps.Keys(s.Env)) {
		cmd.Env = append(cmd.Env, fmt.Sprintf("%s=%s", key, s.Env[key]))
	}
	return cmd
}
