// Command cluster runs the local cluster until it is interrupted.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
)

func main() {
	var opts cluster.Options
	flag.StringVar(&opts.Dir, "dir", "", "folder for the kubeconfig, logs and state (required)")
	flag.DurationVar(&opts.SecretLag, "secret-lag", 10*time.Second, "how long a changed Secret takes to reach a running pod")
	flag.BoolVar(&opts.SkipProbeDelay, "skip-probe-delay", false, "mark pods ready as soon as they answer")
	withAWS := flag.Bool("aws", false, "also run moto, and describe it in aws.json")
	flag.Parse()

	if err := run(opts, *withAWS); err != nil {
		fmt.Fprintln(os.Stderr, "cluster:", err)
		os.Exit(1)
	}
}

func run(opts cluster.Options, withAWS bool) error {
	if opts.Dir == "" {
		return errors.New("-dir is required: it names the folder where the kubeconfig will appear")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	if withAWS {
		aws, err := cluster.StartMoto(ctx, opts.Dir)
		if err != nil {
			return err
		}
		defer aws.Stop()
		opts.AWSEndpoint = aws.URL
		// It is written before the kubeconfig, which is the sign that all is ready.
		file := filepath.Join(opts.Dir, "aws.json")
		description, err := json.Marshal(map[string]string{"endpoint": aws.URL, "region": cluster.Region, "vpcId": aws.VPCID})
		if err := errors.Join(err, os.WriteFile(file, description, 0o600)); err != nil {
			return err
		}
		defer os.Remove(file)
	}
	c, err := cluster.Start(ctx, opts)
	if err != nil {
		return err
	}
	defer c.Stop()

	fmt.Printf("The cluster is ready; press Ctrl-C to stop it.\nexport KUBECONFIG=%q\n", c.Kubeconfig)
	<-ctx.Done()
	return nil
}
