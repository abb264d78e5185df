package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// entry is a contender with its cluster and its figures.
type entry struct {
	contender
	lab   *stack.Lab
	stack *stack.Stack
	err   error

	// kubeconfig is that of the program's own provider, or "" if the program has the default provider.
	kubeconfig string
	// logLevel is the flag that is changed. revision is that of the ConfigMaps, which the program has from revision 1 on.
	logLevel string
	revision int
	// vpcID names the VPC in moto, without which the controller would find no subnets at a teardown.
	vpcID string

	times                          map[string]sample
	spurious, stateSize, resources int
	sent, refused                  int
	memory                         float64
}

func newEntry(c contender) *entry {
	return &entry{contender: c, times: map[string]sample{}, logLevel: "info"}
}

func (e *entry) program(ctx *pulumi.Context) error {
	opts, err := throughProvider(ctx, e.kubeconfig)
	if err == nil && e.revision > 0 {
		err = addConfigMaps(ctx, e.revision, opts...)
	}
	if err != nil {
		return err
	}
	return e.register(ctx, stack.Values{"logLevel": e.logLevel, "vpcId": e.vpcID}, opts...)
}

func (e *entry) ok(result stack.Result) stack.Result {
	e.err = errors.Join(e.err, result.Err)
	return result
}

func (e *entry) note(command string, result stack.Result) {
	e.times[command] = append(e.times[command], e.ok(result).Took.Seconds())
}

// noteIdle is note for a command that should find nothing to change.
func (e *entry) noteIdle(command string, result stack.Result) {
	e.note(command, result)
	// A default provider that the engine swaps for another is no change that a user sees.
	changes := slices.DeleteFunc(result.Changes(), func(change string) bool { return strings.Contains(change, " default") })
	e.spurious = max(e.spurious, len(changes))
}

// probed runs an operation while Services are sent to the cluster.
func (e *entry) probed(ctx context.Context, operation func(context.Context, ...string) stack.Result) stack.Result {
	probe := e.lab.Cluster.Probe(ctx)
	result := operation(ctx)
	probes := probe.Stop()
	e.sent, e.refused = e.sent+probes.Sent, e.refused+len(probes.Refusals)
	return result
}

// upUntimed runs an `up` that only prepares a measurement.
func (e *entry) upUntimed(ctx context.Context) {
	// The file backend writes the whole state after each step.
	e.stack.Env["PULUMI_SKIP_CHECKPOINTS"] = "true"
	e.ok(e.stack.Up(ctx))
	delete(e.stack.Env, "PULUMI_SKIP_CHECKPOINTS")
}

// start gives the entry a new cluster and an empty stack.
func (e *entry) start(ctx context.Context, aws *cluster.Moto, s setting) (err error) {
	e.stop()
	e.vpcID = aws.VPCID
	if e.lab, err = stack.StartLab(ctx, cluster.Options{SecretLag: 10 * time.Second, CloseLag: cluster.UsualCloseLag, AWSEndpoint: aws.URL}); err != nil {
		return err
	}
	return e.newStack(ctx, e.lab, s)
}

// newStack gives the entry an empty stack that reaches a lab's cluster as the setting says.
func (e *entry) newStack(ctx context.Context, lab *stack.Lab, s setting) (err error) {
	if e.stack, err = lab.NewStack(ctx); err != nil {
		return err
	}
	e.stack.Program = e.program
	if e.stack.Env["KUBECONFIG"], err = lab.Cluster.Distant(distance); err != nil {
		return err
	}
	if s.explicitProvider {
		content, err := os.ReadFile(e.stack.Env["KUBECONFIG"])
		e.kubeconfig = string(content)
		return err
	}
	return nil
}

// install times the first `up` on a new cluster.
func (e *entry) install(ctx context.Context, aws *cluster.Moto, s setting) {
	if e.err = e.start(ctx, aws, s); e.err != nil {
		return
	}
	e.memory = max(e.memory, peakMemory(func() { e.note(firstUp, e.probed(ctx, e.stack.Up)) }))
	if state, err := e.stack.Export(ctx); err != nil {
		e.err = errors.Join(e.err, err)
	} else {
		e.stateSize, e.resources = len(state.Text), len(state.Deployment.Resources)
	}
}

func (e *entry) stop() {
	if e.lab != nil {
		e.lab.Stop()
	}
}
