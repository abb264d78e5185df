// Command bench measures the component against Pulumi's helm.v4.Chart, each on its own local
// cluster and interleaved, and prints Markdown tables. It fails if a target is missed.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"os/signal"
	"time"
)

// distance is the round trip from a CI runner to EKS.
const distance = 80 * time.Millisecond

var (
	installs = flag.Int("installs", 5, "first ups for each contender, at least 2; all but the last are destroyed")
	rounds   = flag.Int("rounds", 9, "runs of each other command for each contender")
	scaling  = flag.Bool("scale", true, "also measure ten controllers")
	crowding = flag.Bool("crowd", true, "also measure outsize values, a large index and a crowded cluster")
)

func main() {
	flag.Parse()
	log.SetFlags(log.Ltime)
	if *installs < 2 || *rounds < 1 {
		log.Fatal("give -installs of at least 2, and -rounds of at least 1")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := errors.Join(compare(ctx, 0), compare(ctx, distance))
	if *scaling {
		err = errors.Join(err, scale(ctx))
	}
	if *crowding {
		err = errors.Join(err, crowd(ctx))
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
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
