package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

const (
	factor      = 10
	scaleRounds = 3
	// usualEntries is about as many values as the chart has.
	usualEntries = 100
)

// scale measures no-op previews of ten times the controllers, and of ten times the values. Each
// controller has a cluster of its own.
func scale(ctx context.Context) (err error) {
	var entries []*entry
	for _, size := range []struct {
		name                string
		controllers, values int
	}{
		{"one controller, 100 values", 1, usualEntries},
		{"ten controllers", factor, usualEntries},
		{"one controller, 1,000 values", 1, factor * usualEntries},
	} {
		log.Printf("installing: %s", size.name)
		e := &entry{contender: contender{name: size.name}}
		var kubeconfigs []string
		for range size.controllers {
			if e.lab, err = stack.StartLab(ctx, cluster.Options{SkipProbeDelay: true}); err != nil {
				return err
			}
			defer e.lab.Stop()
			kubeconfigs = append(kubeconfigs, e.lab.Cluster.Kubeconfig)
		}
		if err := e.install(ctx, many(kubeconfigs, size.values)); err != nil {
			return err
		}
		entries = append(entries, e)
	}
	interleave(entries, "scale", scaleRounds, func(e *entry) { e.previews = append(e.previews, e.ok(e.stack.Preview(ctx)).Took) })

	fmt.Println("| | no-op `preview` | against one | requests with no chart cache | plugin's peak memory |\n| --- | ---: | ---: | ---: | ---: |")
	one := entries[0]
	for _, e := range entries {
		took := median(e.previews)
		fmt.Printf("| %s | %s | %.1f | %d | %.0f MB |\n", e.name, seconds(took), took.Seconds()/median(one.previews).Seconds(), e.chartRequests, e.memory)
		err = errors.Join(err, e.err,
			target(took <= time.Duration(factor)*median(one.previews), e.name+" cost at most ten times as much"),
			target(e.chartRequests == one.chartRequests, e.name+" load the chart once"))
	}
	return err
}

// install runs the program, and then a preview that counts the requests for the chart.
func (e *entry) install(ctx context.Context, program pulumi.RunFunc) (err error) {
	if e.stack, err = e.lab.NewStack(ctx); err != nil {
		return err
	}
	e.stack.Program = program
	// The file backend writes the whole state after each step, which would take many minutes here.
	e.stack.Env["PULUMI_SKIP_CHECKPOINTS"] = "true"
	e.ok(e.stack.Up(ctx))
	delete(e.stack.Env, "PULUMI_SKIP_CHECKPOINTS")

	// A cache that cannot be written shows what the plugin shares in memory.
	e.stack.Env["AWSLBC_CACHE_DIR"] = filepath.Join(os.DevNull, "cache")
	defer delete(e.stack.Env, "AWSLBC_CACHE_DIR")
	before := e.lab.Repository.Requests.Load()
	e.memory = peakMemory(func() { e.ok(e.stack.Preview(ctx, "--expect-no-changes")) })
	e.chartRequests = e.lab.Repository.Requests.Load() - before
	return e.err
}

func many(kubeconfigs []string, entries int) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		annotations, env := stack.Values{}, stack.Values{}
		for i := range entries / 2 {
			annotations[fmt.Sprintf("example.com/key-%d", i)], env[fmt.Sprintf("KEY_%d", i)] = "value", "value"
		}
		args := stack.Values{"values": stack.Values{"replicaCount": 1, "podAnnotations": annotations, "env": env}}
		for i, kubeconfig := range kubeconfigs {
			provider, err := stack.Kubernetes(ctx, fmt.Sprintf("cluster-%d", i), stack.Values{"kubeconfig": kubeconfig})
			if err != nil {
				return err
			}
			if _, err := stack.Controller(ctx, fmt.Sprintf("lbc-%d", i), args, pulumi.Providers(provider)); err != nil {
				return err
			}
		}
		return nil
	}
}
