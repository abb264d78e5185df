package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// The commands that are timed.
const (
	firstUp      = "first `up`"
	firstPreview = "first `preview`"
	idlePreview  = "no-op `preview`"
	idleUp       = "no-op `up`"
	smallUp      = "`up` of 1 ConfigMap in 200"
	destroy      = "`destroy`"
)

// entry is a contender with its cluster and its figures.
type entry struct {
	contender
	lab   *stack.Lab
	stack *stack.Stack
	err   error

	times               map[string]sample
	spurious, stateSize int
	sent, refused       int
	memory              float64
}

func newEntry(c contender) *entry { return &entry{contender: c, times: map[string]sample{}} }

func (e *entry) ok(result stack.Result) stack.Result {
	e.err = errors.Join(e.err, result.Err)
	return result
}

func (e *entry) note(command string, result stack.Result) {
	e.times[command] = append(e.times[command], e.ok(result).Took.Seconds())
}

// probed runs an operation while Services are sent to the cluster.
func (e *entry) probed(ctx context.Context, operation func(context.Context, ...string) stack.Result) stack.Result {
	probe := e.lab.Cluster.Probe(ctx)
	result := operation(ctx)
	probes := probe.Stop()
	e.sent, e.refused = e.sent+probes.Sent, e.refused+len(probes.Refusals)
	return result
}

// install runs the program on a new cluster, whose API server is a round trip away.
func (e *entry) install(ctx context.Context, aws string, roundTrip time.Duration) {
	e.stop()
	if e.lab, e.err = stack.StartLab(ctx, cluster.Options{SecretLag: 10 * time.Second, CloseLag: cluster.UsualCloseLag, AWSEndpoint: aws}); e.err != nil {
		return
	}
	if e.stack, e.err = e.lab.NewStack(ctx); e.err != nil {
		return
	}
	if roundTrip > 0 {
		if e.stack.Env["KUBECONFIG"], e.err = e.lab.Cluster.Distant(roundTrip); e.err != nil {
			return
		}
	}
	e.stack.Program = e.program
	e.memory = max(e.memory, peakMemory(func() { e.note(firstUp, e.probed(ctx, e.stack.Up)) }))
	if state, err := e.stack.Export(ctx); err != nil {
		e.err = errors.Join(e.err, err)
	} else {
		e.stateSize = len(state.Text)
	}
}

func (e *entry) stop() {
	if e.lab != nil {
		e.lab.Stop()
	}
}

// compare measures each contender, with its API server a round trip away.
func compare(ctx context.Context, roundTrip time.Duration) error {
	dir, err := os.MkdirTemp("", "awslbc-moto-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	// An install that cannot call AWS is checked again at every up, and is not the usual one.
	aws, err := cluster.StartMoto(ctx, dir)
	if err != nil {
		return err
	}
	defer aws.Stop()

	all, err := contenders()
	var entries []*entry
	for _, c := range all {
		e := newEntry(c)
		defer e.stop()
		entries = append(entries, e)
	}
	measure := func(what string, rounds int, turn func(*entry, int)) {
		if err == nil {
			err = interleave(entries, what, rounds, turn)
		}
	}
	measure(firstUp, *installs, func(e *entry, round int) {
		if e.install(ctx, aws.URL, roundTrip); e.err == nil && round < *installs-1 {
			e.note(destroy, e.probed(ctx, e.stack.Destroy))
		}
	})
	// The first runs after an install also tidy the default providers, so the ups go first.
	measure(idleUp, *rounds, func(e *entry, _ int) { e.note(idleUp, e.probed(ctx, e.stack.Up)) })
	measure(idlePreview, *rounds, func(e *entry, _ int) {
		result := e.stack.Preview(ctx)
		e.note(idlePreview, result)
		// A default provider that the engine swaps for another is no change that a user sees.
		e.spurious = len(slices.DeleteFunc(result.Changes(), func(change string) bool { return strings.Contains(change, " default") }))
	})
	measure(smallUp, *rounds, func(e *entry, round int) {
		if round == 0 {
			e.stack.Program = amongConfigMaps(e.program, -1)
			e.stack.Env["PULUMI_SKIP_CHECKPOINTS"] = "true"
			e.ok(e.stack.Up(ctx))
			delete(e.stack.Env, "PULUMI_SKIP_CHECKPOINTS")
		}
		e.stack.Program = amongConfigMaps(e.program, round)
		e.note(smallUp, e.stack.Up(ctx))
	})
	if err != nil {
		return err
	}
	if err := report(entries, roundTrip); err != nil {
		return fmt.Errorf("with a round trip of %s: %w", roundTrip, err)
	}
	return nil
}

func report(entries []*entry, roundTrip time.Duration) error {
	ours, chart := entries[0], entries[1]
	row := func(name string, cell func(*entry) string) {
		fmt.Printf("| %s |", name)
		for _, e := range entries {
			fmt.Printf(" %s |", cell(e))
		}
		fmt.Println()
	}
	row("round trip of "+roundTrip.String(), func(e *entry) string { return e.name })
	row("---", func(*entry) string { return "---:" })
	for _, command := range []string{firstUp, idlePreview, idleUp, smallUp, destroy} {
		row(command, func(e *entry) string { return e.times[command].String() })
		row("↳ ratio", func(e *entry) string {
			if e == chart {
				return "1"
			}
			return e.times[command].against(chart.times[command])
		})
	}
	size := func(e *entry) float64 { return float64(e.stateSize) / float64(chart.stateSize) }
	row("state size", func(e *entry) string { return fmt.Sprintf("%d kB", e.stateSize/1000) })
	row("↳ ratio", func(e *entry) string { return fmt.Sprintf("%.3f", size(e)) })
	row("spurious changes", func(e *entry) string { return fmt.Sprint(e.spurious) })
	row("refused probes", func(e *entry) string { return fmt.Sprintf("%d of %d", e.refused, e.sent) })
	row("plugin's peak memory", func(e *entry) string {
		if e.memory == 0 {
			return ""
		}
		return fmt.Sprintf("%.0f MB", e.memory)
	})
	fmt.Println()

	ratio := func(command string) float64 { return ours.times[command].median() / chart.times[command].median() }
	var missed error
	// The targets for time are set for a cluster that is as far away as EKS.
	if roundTrip == distance {
		missed = errors.Join(
			atMost("a no-op preview's ratio", ratio(idlePreview), 0.9),
			atMost("a no-op up's ratio", ratio(idleUp), 0.9),
			atMost("a first up's ratio", ratio(firstUp), 1.1))
	}
	return errors.Join(missed,
		atMost("the state's ratio", size(ours), 0.25),
		atMost("the plugin's memory in MB", ours.memory, 100),
		atMost("spurious changes and refused probes", float64(ours.spurious+ours.refused), 0))
}
