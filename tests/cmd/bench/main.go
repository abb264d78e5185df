// Command bench measures the component against Pulumi's Helm resources and against a floor, each on
// its own local cluster and interleaved, and prints Markdown tables. It fails if a target is missed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

const (
	mostOverFloor = 1.15
	mostMemoryMB  = 150
)

var (
	previews  = flag.Int("previews", 41, "no-op previews for each contender")
	ups       = flag.Int("ups", 3, "no-op ups for each contender")
	indexSize = flag.Int("index-size", 345_000, "bytes in the repository's index; the default is that of eks-charts")
	scaling   = flag.Bool("scale", true, "also measure ten controllers and large values")
)

func main() {
	flag.Parse()
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := compare(ctx)
	if *scaling {
		err = errors.Join(err, scale(ctx))
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// entry is a contender with its cluster and its figures.
type entry struct {
	contender
	lab   *stack.Lab
	stack *stack.Stack
	err   error

	firstUp, destroy    time.Duration
	previews, ups       []time.Duration
	spurious, stateSize int
	sent, refused       int
	chartRequests       int64
	memory              float64
}

func (e *entry) ok(result stack.Result) stack.Result {
	e.err = errors.Join(e.err, result.Err)
	return result
}

// probed runs an operation while Services are sent to the cluster.
func (e *entry) probed(ctx context.Context, operation func(context.Context, ...string) stack.Result) time.Duration {
	probe := e.lab.Cluster.Probe(ctx)
	took := e.ok(operation(ctx)).Took
	result := probe.Stop()
	e.sent, e.refused = e.sent+result.Sent, e.refused+len(result.Refusals)
	return took
}

func compare(ctx context.Context) error {
	floor := &recording{}
	var entries []*entry
	for _, c := range contenders(floor) {
		log.Printf("first up: %s", c.name)
		lab, err := stack.StartLab(ctx, cluster.Options{SecretLag: 10 * time.Second})
		if err != nil {
			return err
		}
		defer lab.Stop()
		if err := lab.Repository.PadIndex(*indexSize); err != nil {
			return err
		}
		e := &entry{contender: c, lab: lab}
		if e.stack, err = lab.NewStack(ctx); err != nil {
			return err
		}
		e.stack.Program = c.program(lab.Repository.URL)
		e.memory = peakMemory(func() { e.firstUp = e.probed(ctx, e.stack.Up) })
		if len(entries) == 0 {
			e.err = errors.Join(e.err, floor.record(ctx, e.stack))
		}
		state, err := e.stack.Export(ctx)
		if err := errors.Join(e.err, err); err != nil {
			return err
		}
		e.stateSize = len(state.Text)
		entries = append(entries, e)
	}

	// The first runs after an install also tidy the default providers, so the ups go first.
	interleave(entries, "no-op up", *ups, func(e *entry) { e.ups = append(e.ups, e.probed(ctx, e.stack.Up)) })
	interleave(entries, "no-op preview", *previews, func(e *entry) {
		before := e.lab.Repository.Requests.Load()
		result := e.ok(e.stack.Preview(ctx))
		// A default provider that the engine swaps for another is no change that a user sees.
		changes := slices.DeleteFunc(result.Changes(), func(change string) bool { return strings.Contains(change, " default") })
		e.previews, e.spurious = append(e.previews, result.Took), len(changes)
		e.chartRequests = e.lab.Repository.Requests.Load() - before
	})
	interleave(entries, "destroy", 1, func(e *entry) { e.destroy = e.probed(ctx, e.stack.Destroy) })
	return report(entries)
}

// interleave gives each entry a turn in each round, and starts each round with another.
func interleave(entries []*entry, what string, rounds int, turn func(*entry)) {
	for round := range rounds {
		log.Printf("%s: round %d of %d", what, round+1, rounds)
		for i := range entries {
			turn(entries[(i+round)%len(entries)])
		}
	}
}

func report(entries []*entry) (err error) {
	ours, floor := entries[0], entries[1]
	ratio := func(e *entry) float64 { return median(e.previews).Seconds() / median(floor.previews).Seconds() }
	row := func(name string, cell func(*entry) string) {
		fmt.Printf("| %s |", name)
		for _, e := range entries {
			fmt.Printf(" %s |", cell(e))
		}
		fmt.Println()
	}
	row("", func(e *entry) string { return e.name })
	row("---", func(*entry) string { return "---:" })
	row("first `up`", func(e *entry) string { return seconds(e.firstUp) })
	row("no-op `preview`", func(e *entry) string { return seconds(median(e.previews)) })
	row("the same, against the floor", func(e *entry) string { return fmt.Sprintf("%.2f", ratio(e)) })
	row("no-op `up`", func(e *entry) string { return seconds(median(e.ups)) })
	row("`destroy`", func(e *entry) string { return seconds(e.destroy) })
	row("spurious changes", func(e *entry) string { return fmt.Sprint(e.spurious) })
	row("refused probes", func(e *entry) string { return fmt.Sprintf("%d of %d", e.refused, e.sent) })
	row("chart requests per `preview`", func(e *entry) string { return fmt.Sprint(e.chartRequests) })
	row("state size", func(e *entry) string { return fmt.Sprintf("%.2f MB", float64(e.stateSize)/1e6) })
	row("plugin's peak memory", func(e *entry) string {
		if e.memory == 0 {
			return ""
		}
		return fmt.Sprintf("%.0f MB", e.memory)
	})
	fmt.Println()

	for _, e := range entries {
		err = errors.Join(err, e.err)
	}
	return errors.Join(err,
		target(ratio(ours) <= mostOverFloor, "a no-op preview takes at most 1.15 times the floor"),
		target(ratio(ours) < min(ratio(entries[2]), ratio(entries[3])), "a no-op preview is faster than both forms of helm.v4.Chart"),
		target(ours.memory < mostMemoryMB, "the plugin stays under 150 MB"),
		target(ours.spurious == 0 && ours.refused == 0 && ours.chartRequests == 0, "no spurious change, refused probe or chart request"))
}

func target(met bool, what string) error {
	if met {
		return nil
	}
	return errors.New("missed target: " + what)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }
