package stack

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Checkout returns the root of the repository.
func Checkout() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Plugin returns the path and the version of the plugin that `make build` wrote.
func Plugin() (path, version string, err error) {
	path = filepath.Join(Checkout(), "bin", "pulumi-resource-awslbc")
	if _, err := os.Stat(path); err != nil {
		return "", "", fmt.Errorf("run `make build` first: %w", err)
	}
	content, err := os.ReadFile(filepath.Join(Checkout(), "schema.json"))
	if err != nil {
		return "", "", err
	}
	var schema struct{ Version string }
	err = json.Unmarshal(content, &schema)
	return path, schema.Version, err
}
