package stack

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// State is an exported stack.
type State struct {
	Version    int                  `json:"version"`
	Features   []string             `json:"features,omitempty"`
	Deployment apitype.DeploymentV3 `json:"deployment"`
	// Text is the export as the CLI wrote it.
	Text string `json:"-"`
}

// Export runs `pulumi stack export`.
func (s *Stack) Export(ctx context.Context, flags ...string) (*State, error) {
	file := filepath.Join(s.Dir, "export.json")
	if err := s.Run(ctx, append([]string{"stack", "export", "--stack", Name, "--file", file}, flags...)...).Err; err != nil {
		return nil, err
	}
	content, err := os.ReadFile(file)
	state := &State{Text: string(content)}
	return state, errors.Join(err, json.Unmarshal(content, state), os.Remove(file))
}

// Import runs `pulumi stack import`.
func (s *Stack) Import(ctx context.Context, state *State) error {
	file := filepath.Join(s.Dir, "import.json")
	content, err := json.Marshal(state)
	if err := errors.Join(err, os.WriteFile(file, content, 0o600)); err != nil {
		return err
	}
	return errors.Join(s.Run(ctx, "stack", "import", "--stack", Name, "--file", file).Err, os.Remove(file))
}

// Unlock removes the lock that a killed operation leaves.
func (s *Stack) Unlock(ctx context.Context) error {
	return s.Run(ctx, "cancel", "--yes", "--stack", Name).Err
}

// OfKind returns the resources whose type ends in kind. They share memory with the state.
func (s *State) OfKind(kind string) (resources []*apitype.ResourceV3) {
	for i, r := range s.Deployment.Resources {
		if r.Type.Name().String() == kind {
			resources = append(resources, &s.Deployment.Resources[i])
		}
	}
	return resources
}
