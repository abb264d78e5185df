package gatewayapi

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

const pathAdvice = "pass a release's standard-install.yaml, or a folder such as its config/crd/standard"

// readPath reads a file, or the YAML files of a folder. It does not descend, since upstream keeps
// both channels side by side.
func readPath(path string) ([]byte, error) {
	names := []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		names = nil
		for _, entry := range entries {
			if slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(entry.Name())) {
				names = append(names, filepath.Join(path, entry.Name()))
			}
		}
	}
	var files [][]byte
	for _, name := range names {
		file, err := os.ReadFile(name)
		if err != nil {
			return nil, problem.New(pathInput, "%v; %s", err, pathAdvice)
		}
		// A checkout on Windows must give the same digest, or it would roll the pods.
		files = append(files, bytes.ReplaceAll(file, []byte("\r\n"), []byte("\n")))
	}
	raw := join(files)
	if !bytes.Contains(raw, []byte("gateways."+group)) {
		return nil, problem.New(pathInput, "%s has no CRD for Gateways; %s", path, pathAdvice)
	}
	return raw, nil
}
