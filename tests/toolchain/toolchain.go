// Package toolchain finds the tools that tools/setup.sh installs.
package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
)

// The folder is fixed at start-up, because tests go on to change HOME and the working folder.
var dir = locate()

func locate() string {
	dir := os.Getenv("AWSLBC_TOOLS")
	if dir == "" {
		cache := os.Getenv("XDG_CACHE_HOME")
		if cache == "" {
			cache = filepath.Join(os.Getenv("HOME"), ".cache")
		}
		dir = filepath.Join(cache, "awslbc-tools")
	}
	if absolute, err := filepath.Abs(dir); err == nil {
		return absolute
	}
	return dir
}

// Dir returns the folder that holds the tools. Their executables are in its bin folder.
func Dir() string { return dir }

// Bin returns the path of an executable, such as "pulumi" or "helm".
func Bin(name string) (string, error) { return find("bin", name) }

// Helm3 returns the path of Helm 3. The helm of Bin is Helm 4.
func Helm3() (string, error) { return find("libexec", "helm-3", "helm") }

// Chart returns the folder of the upstream chart.
func Chart() (string, error) { return findFolder("chart") }

// ChartOfFixtures returns the folder of the older chart that the recorded stacks ask for.
func ChartOfFixtures() (string, error) { return findFolder("chart-of-fixtures") }

// ControllerSource returns the folder of the controller's Go module.
func ControllerSource() (string, error) { return findFolder("controller-src") }

// GatewayCRDs returns the folder with the Gateway API's CRDs, by channel.
func GatewayCRDs() string { return filepath.Join(dir, "gateway-api-crds") }

// CertManagerCRDs returns the folder of cert-manager's CRDs.
func CertManagerCRDs() (string, error) { return findFolder("cert-manager-crds") }

// Python returns the interpreter of the virtual environment that has moto and Pulumi's SDKs.
func Python() (string, error) { return find("venv", "bin", "python") }

func find(elem ...string) (string, error) {
	path := filepath.Join(dir, filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is not installed; `make test` installs it: %w", filepath.Base(path), err)
	}
	return path, nil
}

// findFolder resolves the link, since filepath.WalkDir does not follow one.
func findFolder(name string) (string, error) {
	path, err := find(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}
