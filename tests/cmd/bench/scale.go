package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

const (
	factor      = 10
	scaleRounds = 5
)

// scale measures previews of ten controllers against those of one. Each has a cluster of its own.
func scale(ctx context.Context) (err error) {
	entries := []*entry{newEntry(contender{name: "one controller"}), newEntry(contender{name: "ten controllers"})}
	for i, controllers := range []int{1, factor} {
		e := entries[i]
		var kubeconfigs []string
		for range controllers {
			if e.lab, err = stack.StartLab(ctx, cluster.Options{SkipProbeDelay: true}); err != nil {
				return err
			}
			defer e.lab.Stop()
			kubeconfigs = append(kubeconfigs, e.lab.Cluster.Kubeconfig)
		}
		if e.stack, err = e.lab.NewStack(ctx); err != nil {
			return err
		}
		e.stack.Program = many(kubeconfigs)
		// This one fills the chart cache, and is not timed, since watching the memory costs time.
		e.memory = peakMemory(func() { e.ok(e.stack.Preview(ctx)) })
	}
	if err := interleave(entries, firstPreview, scaleRounds, func(e *entry, _ int) { e.note(firstPreview, e.stack.Preview(ctx)) }); err != nil {
		return err
	}
	for _, e := range entries {
		e.upUntimed(ctx)
	}
	if err := interleave(entries, idlePreview, scaleRounds, func(e *entry, _ int) {
		e.note(idlePreview, e.stack.Preview(ctx, "--expect-no-changes"))
	}); err != nil {
		return err
	}

	one, ten := entries[0], entries[1]
	fmt.Printf("| | %s | %s | ratio |\n| --- | ---: | ---: | ---: |\n", one.name, ten.name)
	for _, command := range []string{firstPreview, idlePreview} {
		fmt.Printf("| %s | %s | %s | %s |\n", command, one.times[command], ten.times[command], ten.times[command].against(one.times[command]))
		err = errors.Join(err, atMost("the ratio of ten controllers' "+command, ten.times[command].median()/one.times[command].median(), factor))
	}
	fmt.Printf("| plugin's peak memory | %.0f MB | %.0f MB | |\n\n", one.memory, ten.memory)
	return err
}

func many(kubeconfigs []string) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		for i, kubeconfig := range kubeconfigs {
			provider, err := stack.Kubernetes(ctx, fmt.Sprintf("cluster-%d", i), stack.Values{"kubeconfig": kubeconfig})
			if err != nil {
				return err
			}
			args := stack.Values{"replicaCount": 1, "awsCheck": "off"}
			if _, err := stack.Controller(ctx, fmt.Sprintf("lbc-%d", i), args, pulumi.Providers(provider)); err != nil {
				return err
			}
		}
		return nil
	}
}
