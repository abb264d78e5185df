package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
)

// The commands that are timed.
const (
	firstUp      = "first `up`"
	firstPreview = "first `preview`"
	idlePreview  = "no-op `preview`"
	idleUp       = "no-op `up`"
	nightly      = "the nightly check"
	flagUp       = "`up` of one changed flag"
	smallUp      = "`up` of 1 ConfigMap in 200"
	destroy      = "`destroy`"
)

// A setting is how a program reaches its cluster.
type setting struct {
	explicitProvider bool
}

// distance is the round trip from a CI runner to EKS.
const distance = 80 * time.Millisecond

// usual is the setting of a program that makes its own cluster, and the one that the targets are for.
var usual = setting{explicitProvider: true}

func (s setting) String() string {
	if s.explicitProvider {
		return "explicit provider, round trip of " + distance.String()
	}
	return "default provider, round trip of " + distance.String()
}

// compare measures each contender. In other settings than the usual one it times only the commands that change nothing.
func compare(ctx context.Context, aws *cluster.Moto, s setting) error {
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
	installs, commands := *installs, []string{idlePreview, idleUp, nightly, firstUp, flagUp, smallUp, destroy}
	if s != usual {
		installs, commands = 1, commands[:3]
	}

	measure(firstUp, installs, func(e *entry, round int) {
		if e.install(ctx, aws, s); e.err == nil && round < installs-1 {
			e.note(destroy, e.probed(ctx, e.stack.Destroy))
		}
	})
	// The first runs after an install also tidy the default providers, so the ups go first.
	measure(idleUp, *rounds, func(e *entry, _ int) { e.note(idleUp, e.probed(ctx, e.stack.Up)) })
	measure(idlePreview, *rounds, func(e *entry, _ int) { e.noteIdle(idlePreview, e.stack.Preview(ctx)) })
	measure(nightly, *rounds, func(e *entry, _ int) { e.noteIdle(nightly, e.stack.Preview(ctx, "--refresh")) })
	if s == usual {
		measure(flagUp, *changes, func(e *entry, round int) {
			e.logLevel = []string{"debug", "info"}[round%2]
			e.note(flagUp, e.probed(ctx, e.stack.Up))
		})
		measure(smallUp, *rounds, func(e *entry, round int) {
			if round == 0 {
				e.revision++
				e.upUntimed(ctx)
			}
			e.revision++
			e.note(smallUp, e.stack.Up(ctx))
		})
	}
	if err != nil {
		return err
	}
	printComparison(s, entries, commands)
	if s != usual {
		return nil
	}
	return checkTargets(entries[0], entries[1], entries[2])
}

func printComparison(s setting, entries []*entry, commands []string) {
	ours, peers := entries[0], entries[1:]
	row := func(name string, cell func(*entry) string, ratio func(peer *entry) string) {
		cells := []string{name}
		for _, e := range entries {
			cells = append(cells, cell(e))
		}
		for _, peer := range peers {
			cells = append(cells, ratio(peer))
		}
		fmt.Println("| " + strings.Join(cells, " | ") + " |")
	}
	blank, rightAligned := func(*entry) string { return "" }, func(*entry) string { return "---:" }
	defer fmt.Println()

	row(s.String(), func(e *entry) string { return e.name }, func(peer *entry) string { return "against " + peer.name })
	row("---", rightAligned, rightAligned)
	for _, command := range commands {
		row(command, func(e *entry) string { return e.times[command].String() },
			func(peer *entry) string { return ours.times[command].against(peer.times[command]) })
	}
	if s != usual {
		return
	}
	row("state size", func(e *entry) string { return fmt.Sprintf("%d kB", e.stateSize/1000) },
		func(peer *entry) string { return fmt.Sprintf("%.2f", float64(ours.stateSize)/float64(peer.stateSize)) })
	row("resources in the state", func(e *entry) string { return fmt.Sprint(e.resources) }, blank)
	row("spurious changes", func(e *entry) string { return fmt.Sprint(e.spurious) }, blank)
	row("refused probes", func(e *entry) string { return fmt.Sprintf("%d of %d", e.refused, e.sent) }, blank)
	row("plugin's peak memory", func(e *entry) string {
		if e != ours {
			return ""
		}
		return fmt.Sprintf("%.0f MB", e.memory)
	}, blank)
}

func checkTargets(ours, chart, release *entry) error {
	ratioAtMost := func(command string, peer *entry, limit float64) error {
		return atMost("the ratio of "+command+" to "+peer.name, ours.times[command].median()/peer.times[command].median(), limit)
	}
	return errors.Join(
		ratioAtMost(idlePreview, chart, 0.85),
		ratioAtMost(idleUp, chart, 0.85),
		ratioAtMost(nightly, chart, 1),
		ratioAtMost(firstUp, release, 1),
		ratioAtMost(flagUp, release, 0.9),
		ratioAtMost(destroy, release, 1.3),
		atMost("the ratio of the state's size to "+chart.name, float64(ours.stateSize)/float64(chart.stateSize), 0.25),
		atMost("the plugin's memory in MB", ours.memory, 100),
		atMost("spurious changes and refused probes", float64(ours.spurious+ours.refused), 0))
}
