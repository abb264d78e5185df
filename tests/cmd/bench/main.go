// Command bench measures the component against Pulumi's helm.v4.Chart and helm.v3.Release, each on its own local
// cluster and interleaved, and prints Markdown tables. It fails if a target is missed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
)

var (
	installs = flag.Int("installs", 5, "first ups for each contender, at least 2; all but the last are destroyed")
	changes  = flag.Int("changes", 3, "ups of one changed flag for each contender")
	rounds   = flag.Int("rounds", 9, "runs of each other command for each contender")
	parts    = flag.String("parts", "usual,default,addresses,scale,crowd", "the tables to measure")
)

func main() {
	flag.Parse()
	log.SetFlags(log.Ltime)
	if *installs < 2 || *changes < 1 || *rounds < 1 {
		log.Fatal("give -installs of at least 2, and -changes and -rounds of at least 1")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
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

	tables := map[string]func() error{
		"usual":     func() error { return compare(ctx, aws, usual) },
		"default":   func() error { return compare(ctx, aws, setting{explicitProvider: false}) },
		"addresses": func() error { return addresses(ctx, aws) },
		"scale":     func() error { return scale(ctx) },
		"crowd":     func() error { return crowd(ctx) },
	}
	for part := range strings.SplitSeq(*parts, ",") {
		if tables[part] == nil {
			return fmt.Errorf("-parts: there is no table %q; the default lists them all", part)
		}
		err = errors.Join(err, tables[part]())
	}
	return err
}

// interleave gives each entry a turn in each round, and starts each round with another.
func interleave(entries []*entry, what string, rounds int, turn func(e *entry, round int)) (err error) {
	for round := range rounds {
		log.Printf("%s: round %d of %d", what, round+1, rounds)
		for i := range entries {
			e := entries[(i+round)%len(entries)]
			if turn(e, round); e.err != nil {
				return e.err
			}
		}
	}
	return nil
}
