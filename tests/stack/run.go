package stack

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// Step is one thing that an operation did, or planned, to a resource.
type Step struct {
	Op apitype.OpType
	// Kind is the last part of the type, such as "Deployment".
	Kind, Name string
	// Inputs are the resource's new inputs, with secrets blinded.
	Inputs map[string]any
}

func (s Step) String() string { return fmt.Sprintf("%s %s %s", s.Op, s.Kind, s.Name) }

// Result is the outcome of a command.
type Result struct {
	// Output has stdout and stderr. Err includes it.
	Output string
	Err    error
	Steps  []Step
	Took   time.Duration
}

// Changes describes the steps that change something, sorted.
func (r Result) Changes() (changes []string) {
	for _, step := range r.Steps {
		// The engine's own provider comes and goes with the calls to it, and the CLI neither shows nor counts it.
		if step.Kind == "pulumi" {
			continue
		}
		// A component's update only records its inputs. --expect-no-changes counts it.
		if step.Op == apitype.OpUpdate && (step.Kind == "Controller" || step.Kind == "LoadBalancer") {
			continue
		}
		if slices.Contains([]apitype.OpType{apitype.OpCreate, apitype.OpUpdate, apitype.OpDelete, apitype.OpReplace, apitype.OpImport}, step.Op) {
			changes = append(changes, step.String())
		}
	}
	slices.Sort(changes)
	return changes
}

// Preview runs `pulumi preview`.
func (s *Stack) Preview(ctx context.Context, flags ...string) Result {
	return s.operate(ctx, true, append([]string{"preview"}, flags...))
}

// Up runs `pulumi up` with no preview. Ending ctx kills it and its plugins at once, as a lost runner would.
func (s *Stack) Up(ctx context.Context, flags ...string) Result {
	return s.operate(ctx, true, append([]string{"up", "--yes", "--skip-preview"}, flags...))
}

// Refresh runs `pulumi refresh`, which does not run the program.
func (s *Stack) Refresh(ctx context.Context, flags ...string) Result {
	return s.operate(ctx, false, append([]string{"refresh", "--yes", "--skip-preview"}, flags...))
}

// RefreshWithProgram runs `pulumi refresh --run-program`.
func (s *Stack) RefreshWithProgram(ctx context.Context) Result {
	return s.operate(ctx, true, []string{"refresh", "--yes", "--skip-preview", "--run-program"})
}

// Destroy runs `pulumi destroy`, which does not run the program.
func (s *Stack) Destroy(ctx context.Context, flags ...string) Result {
	return s.operate(ctx, false, append([]string{"destroy", "--yes", "--skip-preview"}, flags...))
}

// DestroyWithProgram runs `pulumi destroy --run-program`.
func (s *Stack) DestroyWithProgram(ctx context.Context) Result {
	return s.operate(ctx, true, []string{"destroy", "--yes", "--skip-preview", "--run-program"})
}

func (s *Stack) operate(ctx context.Context, withProgram bool, args []string) Result {
	events, err := os.CreateTemp("", "events-*.json")
	if err != nil {
		return Result{Err: err}
	}
	defer func() { _ = errors.Join(events.Close(), os.Remove(events.Name())) }()
	// A later --stack among the flags wins.
	args = slices.Insert(args, 1, "--stack", Name, "--event-log", events.Name())
	if withProgram {
		address, stop, err := serveProgram(s.Program)
		if err != nil {
			return Result{Err: err}
		}
		defer stop()
		args = append(args, "--client", address)
	}

	result := s.Run(ctx, args...)
	for decoder := json.NewDecoder(events); ; {
		var event apitype.EngineEvent
		if decoder.Decode(&event) != nil {
			return result
		}
		// A refresh knows only afterwards what it found.
		if args[0] == "refresh" && event.ResOutputsEvent != nil {
			result.Steps = append(result.Steps, step(event.ResOutputsEvent.Metadata))
		} else if args[0] != "refresh" && event.ResourcePreEvent != nil {
			result.Steps = append(result.Steps, step(event.ResourcePreEvent.Metadata))
		}
	}
}

func step(event apitype.StepEventMetadata) Step {
	urn := resource.URN(event.URN)
	s := Step{Op: event.Op, Kind: urn.Type().Name().String(), Name: urn.Name()}
	if event.New != nil {
		s.Inputs = event.New.Inputs
	}
	return s
}

// Run runs any Pulumi command.
func (s *Stack) Run(ctx context.Context, args ...string) Result {
	var output bytes.Buffer
	cmd := s.Command(ctx, "pulumi", append(args, "--non-interactive", "--color", "never")...)
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.Cancel = func() error { return killTree(cmd.Process.Pid) }
	cmd.WaitDelay = 5 * time.Second
	start := time.Now()
	err := cmd.Run()
	if err != nil {
		err = fmt.Errorf("pulumi %s: %w\n%s", args[0], err, output.String())
	}
	return Result{Output: output.String(), Err: err, Took: time.Since(start)}
}

// killTree kills a process and its descendants. The CLI gives each plugin a process group of its own.
func killTree(pid int) error {
	// A stopped process cannot notice that its children die, and record that in the state.
	if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
		return err
	}
	children, _ := exec.Command("pgrep", "-P", strconv.Itoa(pid)).Output()
	for _, field := range strings.Fields(string(children)) {
		if child, err := strconv.Atoi(field); err == nil {
			_ = killTree(child)
		}
	}
	return syscall.Kill(pid, syscall.SIGKILL)
}
