// Command soak installs and destroys through a proxy that resets a share of all requests, with the
// component and with helm.v4.Chart, and reports how many runs needed a second try and why.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"golang.org/x/sync/errgroup"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

const mostTries = 10

var (
	runs     = flag.Int("runs", 20, "runs for each contender, seeded 1 to runs")
	rate     = flag.Float64("rate", 0.05, "share of requests to reset")
	parallel = flag.Int("parallel", 3, "runs at a time")
	compare  = flag.Bool("compare", true, "also install helm.v4.Chart")
	timeout  = flag.Duration("timeout", 2*time.Minute, "how long a command may run")

	firstError = regexp.MustCompile(`(?m)^\s*error: (1 error occurred:\s*)?.{1,500}`)
)

type tally struct {
	sync.Mutex
	name    string
	program func(repository string) pulumi.RunFunc
	// firstUpOnly is for the comparison, which is neither repeated nor destroyed.
	firstUpOnly                          bool
	firstUp, firstDestroy, stuck, faults int
}

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	ours := &tally{name: "awslbc", program: func(string) pulumi.RunFunc { return stack.Install(nil) }}
	plain := &tally{name: "helm.v4.Chart", firstUpOnly: true, program: func(repository string) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error { return stack.PlainChart(ctx, repository, nil) }
	}}
	tallies := []*tally{ours}
	if *compare {
		tallies = append(tallies, plain)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(*parallel)
	for seed := range int64(*runs) {
		for _, t := range tallies {
			group.Go(func() error { return t.once(ctx, seed+1) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}

	for _, t := range tallies {
		fmt.Printf("%s: %d of %d installed by the first up, with %d resets in all\n", t.name, t.firstUp, *runs, t.faults)
	}
	fmt.Printf("awslbc: %d removed by the first destroy, %d never finished\n", ours.firstDestroy, ours.stuck)
	if ours.firstUp < *runs || ours.firstDestroy < *runs {
		return errors.New("awslbc had a command that did not finish the first time")
	}
	return nil
}

// once installs on a new cluster and destroys, and repeats each until it succeeds.
func (t *tally) once(ctx context.Context, seed int64) error {
	lab, err := stack.StartLab(ctx, cluster.Options{SkipProbeDelay: true})
	if err != nil {
		return err
	}
	defer lab.Stop()
	s, err := lab.NewStack(ctx)
	if err != nil {
		return err
	}
	proxy := lab.Cluster.Proxy()
	proxy.SetRule(cluster.Random(seed, *rate))
	s.Env["KUBECONFIG"], s.Program = proxy.Kubeconfig, t.program(lab.Repository.URL)

	tries := func(name string, operation func(context.Context, ...string) stack.Result) int {
		for try := 1; try <= mostTries; try++ {
			limited, cancel := context.WithTimeout(ctx, *timeout)
			result := operation(limited)
			// The stack's own error says only that the update failed.
			cause := firstError.FindString(strings.ReplaceAll(result.Output, "error: update failed", ""))
			if limited.Err() != nil {
				cause = fmt.Sprintf("killed after %s (unlock: %v)", *timeout, s.Unlock(ctx))
			}
			cancel()
			if result.Err == nil {
				return try
			}
			log.Printf("%s, seed %d, %s %d: %s", t.name, seed, name, try, strings.Join(strings.Fields(cause), " "))
			if t.firstUpOnly {
				break
			}
		}
		return 0
	}
	ups, destroys := tries("up", s.Up), 0
	if !t.firstUpOnly {
		destroys = tries("destroy", s.Destroy)
	}
	log.Printf("%s, seed %d: %d up, %d destroy, %d resets", t.name, seed, ups, destroys, proxy.Faults())

	t.Lock()
	defer t.Unlock()
	count := func(counter *int, holds bool) {
		if holds {
			*counter++
		}
	}
	count(&t.firstUp, ups == 1)
	count(&t.firstDestroy, destroys == 1)
	count(&t.stuck, ups == 0 || destroys == 0)
	t.faults += proxy.Faults()
	return ctx.Err()
}
