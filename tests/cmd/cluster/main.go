// Command cluster runs the local cluster until it is interrupted.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
)

func main() {
	var opts cluster.Options
	flag.StringVar(&opts.Dir, "dir", "", "folder for the kubeconfig, logs and state (required)")
	flag.DurationVar(&opts.SecretLag, "secret-lag", 10*time.Second, "how long a changed Secret takes to reach a running pod")
	flag.BoolVar(&opts.SkipProbeDelay, "skip-probe-delay", false, "mark pods ready as soon as they answer")
	flag.Parse()

	if err := run(opts); err != nil {
		fmt.Fprintln(os.Stderr, "cluster:", err)
		os.Exit(1)
	}
}

func run(opts cluster.Options) error {
	if opts.Dir == "" {
		return errors.New("-dir is required: it names the folder where the kubeconfig will appear")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	c, err := cluster.Start(ctx, opts)
	if err != nil {
		return err
	}
	defer c.Stop()

	fmt.Printf("The cluster is ready; press Ctrl-C to stop it.\nexport KUBECONFIG=%q\n", c.Kubeconfig)
	<-ctx.Done()
	return nil
}
