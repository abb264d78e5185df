package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// addresses measures what LoadBalancers add to a program, in the usual setting. The peer is the same program without them, in which
// the Kubernetes provider waits for each Ingress's address.
func addresses(ctx context.Context, aws *cluster.Moto) error {
	controller := newEntry(contender{register: func(ctx *pulumi.Context, _ stack.Values, opts ...pulumi.ResourceOption) error {
		return stack.Install(aws.Values(), opts...)(ctx)
	}})
	defer controller.stop()
	if err := controller.start(ctx, aws, usual); err != nil {
		return err
	}
	if controller.upUntimed(ctx); controller.err != nil {
		return controller.err
	}
	fmt.Println("| | with `LoadBalancer`s | without | ratio |\n| --- | ---: | ---: | ---: |")
	defer fmt.Println()
	return errors.Join(timeSites(ctx, controller.lab, 1), timeSites(ctx, controller.lab, 100))
}

// timeSites prints the rows for one number of Ingresses. The two programs are stacks on the same cluster.
func timeSites(ctx context.Context, lab *stack.Lab, count int) error {
	with, without := newEntry(sites(fmt.Sprint("with-", count), count, true)), newEntry(sites(fmt.Sprint("without-", count), count, false))
	entries := []*entry{with, without}
	if err := errors.Join(with.newStack(ctx, lab, usual), without.newStack(ctx, lab, usual)); err != nil {
		return err
	}
	err := interleave(entries, firstUp, 1, func(e *entry, _ int) { e.note(firstUp, e.stack.Up(ctx, "--parallel", "200")) })
	if err != nil {
		return err
	}
	err = interleave(entries, "no-op commands", scaleRounds, func(e *entry, _ int) {
		e.note(idleUp, e.stack.Up(ctx))
		e.note(idlePreview, e.stack.Preview(ctx, "--expect-no-changes"))
	})
	if err != nil {
		return err
	}
	for _, command := range []string{firstUp, idlePreview, idleUp} {
		ours, theirs := with.times[command], without.times[command]
		fmt.Printf("| %d, %s | %s | %s | %s |\n", count, command, ours, theirs, ours.against(theirs))
	}
	return nil
}

// sites is a program with a group of Ingresses, each of which may have a LoadBalancer.
func sites(group string, count int, withLoadBalancers bool) contender {
	return contender{register: func(ctx *pulumi.Context, _ stack.Values, opts ...pulumi.ResourceOption) error {
		for i := range count {
			name := fmt.Sprint(group, "-", i)
			o := cluster.GroupMember(name, group)
			if withLoadBalancers {
				o["metadata"].(stack.Values)["annotations"].(stack.Values)["pulumi.com/skipAwait"] = "true"
			}
			ingress, err := stack.Register(ctx, "kubernetes:networking.k8s.io/v1:Ingress", name, o, opts...)
			if err == nil && withLoadBalancers {
				inputs := stack.Inputs(stack.Values{"kind": "Ingress", "metadata": ingress.All.MapIndex(pulumi.String("metadata"))})
				err = ctx.RegisterRemoteComponentResource("awslbc:index:LoadBalancer", name, inputs, &struct{ pulumi.ResourceState }{}, opts...)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}}
}
