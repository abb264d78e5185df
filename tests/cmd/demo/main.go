// Command demo installs the controller on a throwaway local cluster, follows an Ingress to its address,
// shows that a second `up` changes nothing, and destroys both.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	heading("Starting etcd, the API server, the controller manager, and moto in place of AWS")
	dir, err := os.MkdirTemp("", "awslbc-moto-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	aws, err := cluster.StartMoto(ctx, dir)
	if err != nil {
		return err
	}
	defer aws.Stop()
	lab, err := stack.StartLab(ctx, cluster.Options{AWSEndpoint: aws.URL})
	if err != nil {
		return err
	}
	defer lab.Stop()
	s, err := lab.NewStack(ctx)
	if err != nil {
		return err
	}
	example, err := os.ReadFile(filepath.Join(stack.Checkout(), "examples", "ingress", "Pulumi.yaml"))
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.Dir, "Pulumi.yaml"), example, 0o600); err != nil {
		return err
	}
	configure := []string{"config", "set-all"}
	for key, value := range stack.Required(stack.Values{"vpcId": aws.VPCID}) {
		configure = append(configure, "--plaintext", fmt.Sprintf("%s=%s", key, value))
	}
	if err := errors.Join(s.Run(ctx, "stack", "init", stack.Name).Err, s.Run(ctx, configure...).Err); err != nil {
		return err
	}

	heading("Installing chart " + stack.ChartVersion + " and an Ingress, with examples/ingress")
	probe := lab.Cluster.Probe(ctx)
	defer probe.Stop()
	if err := show(ctx, s, "up", "--yes", "--skip-preview"); err != nil {
		return err
	}

	heading("Creating a LoadBalancer Service with no class, as a dry run")
	class, err := s.Command(ctx, "kubectl", "create", "service", "loadbalancer", "web", "--tcp=80",
		"--dry-run=server", "--output=jsonpath={.spec.loadBalancerClass}").CombinedOutput()
	if err != nil || len(class) == 0 {
		return errors.Join(fmt.Errorf("the webhook did not set a class: %s", class), err)
	}
	fmt.Printf("The controller's webhook set loadBalancerClass: %s\n", class)

	heading("Running up again")
	if err := show(ctx, s, "up", "--yes", "--skip-preview", "--expect-no-changes"); err != nil {
		return err
	}

	address, err := s.Command(ctx, "pulumi", "stack", "output", "hostname", "--stack", stack.Name).Output()
	if err != nil || len(strings.TrimSpace(string(address))) == 0 {
		return errors.Join(errors.New("the stack has no address"), err)
	}

	heading("Destroying")
	if err := show(ctx, s, "destroy", "--yes", "--skip-preview"); err != nil {
		return err
	}
	result := probe.Stop()
	heading(fmt.Sprintf("Meanwhile the cluster was sent %d Services, and refused %d", result.Sent, len(result.Refusals)))
	if len(result.Refusals) > 0 {
		return errors.New(strings.Join(result.Refusals, "\n"))
	}
	heading("The Ingress's load balancer had the address " + strings.TrimSpace(string(address)))
	return nil
}

func heading(text string) { fmt.Printf("\n==> %s\n", text) }

func show(ctx context.Context, s *stack.Stack, args ...string) error {
	cmd := s.Command(ctx, "pulumi", args...)
	cmd.Env = append(cmd.Env, "TERM="+os.Getenv("TERM"))
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
