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
	"slices"
	"sync"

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
	only     = flag.String("only", "", "measure just this contender")

	firstError = regexp.MustCompile(`(?m)^\s*error: (.{1,400})`)
)

type tally struct {
	sync.Mutex
	name                         string
	program                      func(repository string) pulumi.RunFunc
	firstUp, firstDestroy, stuck int
	faults                       int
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
	tallies := []*tally{
		{name: "awslbc", program: func(string) pulumi.RunFunc { return stack.Install(nil) }},
		{name: "helm.v4.Chart", program: func(repository string) pulumi.RunFunc {
			return func(ctx *pulumi.Context) error { return stack.PlainChart(ctx, repository, nil) }
		}},
	}
	tallies = slices.DeleteFunc(tallies, func(t *tally) bool { return *only != "" && t.name != *only })
	if len(tallies) == 0 {
		return fmt.Errorf("-only %s: use awslbc or helm.v4.Chart", *only)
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

	fmt.Println("| | installed by the first `up` | removed by the first `destroy` | never finished | resets |\n| --- | ---: | ---: | ---: | ---: |")
	for _, t := range tallies {
		fmt.Printf("| %s | %d of %d | %d of %[3]d | %[5]d | %d |\n", t.name, t.firstUp, *runs, t.firstDestroy, t.stuck, t.faults)
	}
	if tallies[0].name == "awslbc" && tallies[0].stuck > 0 {
		return errors.New("awslbc had a run that repeating could not finish")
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
			result := operation(ctx)
			if result.Err == nil {
				return try
			}
			log.Printf("%s, seed %d, %s %d: %s", t.name, seed, name, try, firstError.FindString(result.Output))
		}
		return 0
	}
	ups := tries("up", s.Up)
	destroys := tries("destroy", s.Destroy)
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
