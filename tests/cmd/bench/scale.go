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
	// usualEntries makes values about as large as the chart's own values.yaml has settings.
	usualEntries = 100
)

// scale measures first previews of ten times the controllers, and of ten times the values. Each
// controller has a provider of its own; a preview changes nothing, so they can share a cluster.
func scale(ctx context.Context) error {
	lab, err := stack.StartLab(ctx, cluster.Options{})
	if err != nil {
		return err
	}
	defer lab.Stop()
	sized := func(name string, controllers, size int) *entry {
		return &entry{contender: contender{name, func(string) pulumi.RunFunc { return many(lab.Cluster.Kubeconfig, controllers, size) }}}
	}
	entries := []*entry{
		sized("one controller, 100 values", 1, usualEntries),
		sized("ten controllers", factor, usualEntries),
		sized("one controller, 1,000 values", 1, factor*usualEntries),
	}
	for _, e := range entries {
		if e.stack, err = lab.NewStack(ctx); err != nil {
			return err
		}
		e.stack.Program = e.program("")
		log.Printf("preview with an empty chart cache: %s", e.name)
		// A cache that cannot be written shows what the plugin shares in memory.
		e.stack.Env["AWSLBC_CACHE_DIR"] = filepath.Join(os.DevNull, "cache")
		before := lab.Repository.Requests.Load()
		e.memory = peakMemory(func() { e.ok(e.stack.Preview(ctx)) })
		e.chartRequests = lab.Repository.Requests.Load() - before
		delete(e.stack.Env, "AWSLBC_CACHE_DIR")
	}
	interleave(entries, "scale", scaleRounds, func(e *entry) { e.previews = append(e.previews, e.ok(e.stack.Preview(ctx)).Took) })

	fmt.Println("| | first `preview` | against one | requests with no chart cache | plugin's peak memory |\n| --- | ---: | ---: | ---: | ---: |")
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

func many(kubeconfig string, controllers, entries int) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		annotations, env := stack.Values{}, stack.Values{}
		for i := range entries / 2 {
			annotations[fmt.Sprintf("example.com/key-%d", i)], env[fmt.Sprintf("KEY_%d", i)] = "value", "value"
		}
		args := stack.Values{"values": stack.Values{"podAnnotations": annotations, "env": env}}
		for i := range controllers {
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
