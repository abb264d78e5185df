package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"gopkg.in/yaml.v3"
)

// A stack runs the CLI in a scratch folder that holds its project and config files.
type stack struct {
	dir  string
	name string
}

func openStack(ctx context.Context, dir, name string, p program) (stack, error) {
	s := stack{dir: dir, name: name}
	var given map[string]any
	if err := json.Unmarshal([]byte(cmp.Or(os.Getenv("DRIVER_CONFIG"), "{}")), &given); err != nil {
		return s, fmt.Errorf("DRIVER_CONFIG is not a JSON object: %w", err)
	}
	config := map[string]any{}
	for key, value := range given {
		if !strings.Contains(key, ":") {
			key = fmt.Sprintf("%s:%s", p.project["name"], key)
		}
		config[key] = value
	}
	if err := s.writeYAML("Pulumi.yaml", p.project); err != nil {
		return s, err
	}
	if err := s.writeYAML("Pulumi."+filepath.Base(name)+".yaml", map[string]any{"config": config}); err != nil {
		return s, err
	}
	return s, s.pulumi(ctx, "stack", "select", "--create")
}

func (s stack) writeYAML(name string, document any) error {
	text, err := yaml.Marshal(document)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.dir, name), text, 0o600)
}

type result struct {
	Changes map[string]int `json:"changes"`
	Outputs map[string]any `json:"outputs"`
}

func (s stack) perform(ctx context.Context, operation string, flags []string) (result, error) {
	var r result
	eventLog := filepath.Join(s.dir, "events.json")
	args := []string{operation, "--event-log", eventLog}
	if operation != "preview" {
		args = append(args, "--yes", "--skip-preview")
	}
	err := s.pulumi(ctx, append(args, flags...)...)
	if err != nil {
		return r, err
	}
	if r.Changes, err = readChanges(eventLog); err != nil {
		return r, err
	}
	outputs, err := s.command(ctx, "stack", "output", "--json", "--show-secrets").Output()
	if err != nil {
		return r, fmt.Errorf("pulumi stack output: %w", err)
	}
	err = json.Unmarshal(outputs, &r.Outputs)
	return r, err
}

// readChanges returns the counts of the operation's summary event.
func readChanges(eventLog string) (map[string]int, error) {
	file, err := os.Open(eventLog)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	for decoder := json.NewDecoder(file); ; {
		var event struct {
			SummaryEvent *struct{ ResourceChanges map[string]int }
		}
		switch err := decoder.Decode(&event); {
		case errors.Is(err, io.EOF):
			return nil, errors.New("the event log has no summary")
		case err != nil:
			return nil, fmt.Errorf("read the event log: %w", err)
		case event.SummaryEvent != nil:
			return event.SummaryEvent.ResourceChanges, nil
		}
	}
}

func (s stack) pulumi(ctx context.Context, args ...string) error {
	cmd := s.command(ctx, args...)
	cmd.Stdout = os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("pulumi %s: %w", args[0], err)
	}
	return nil
}

func (s stack) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "pulumi", append(args, "--stack", s.name, "--non-interactive")...)
	cmd.Dir, cmd.Stderr = s.dir, os.Stderr
	cmd.Env = append(os.Environ(),
		"PULUMI_DEBUG_COMMANDS=true", // for --event-log
		// The config file is new at every run, so the passphrase's salt must come from the state.
		"PULUMI_FALLBACK_TO_STATE_SECRETS_MANAGER=true",
	)
	// An interrupted CLI stops its plugins and unlocks the stack; a killed one does neither.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 30 * time.Second
	return cmd
}
