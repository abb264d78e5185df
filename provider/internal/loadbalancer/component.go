// Package loadbalancer is the component LoadBalancer. It follows an Ingress, a Service or a Gateway to the
// address of its load balancer, or to the reason why it has none. It changes nothing in the cluster.
package loadbalancer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/allow"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/trace"
)

// Type is the component's type token, and GateType that of its one child.
const Type, GateType = "awslbc:index:LoadBalancer", "awslbc:gate:Address"

const defaultTimeoutSeconds = 600

// Args are the component's inputs. A test holds them equal to schema.json.
type Args struct {
	Kind           prop.Value[string]               `pulumi:"kind"`
	Metadata       any                              `pulumi:"metadata"`
	Allow          prop.Value[[]prop.Value[string]] `pulumi:"allow,optional"`
	TimeoutSeconds prop.Value[int64]                `pulumi:"timeoutSeconds,optional"`
}

// Component has the outputs.
type Component struct {
	pulumi.ResourceState

	Hostname pulumi.StringOutput `pulumi:"hostname"`
	ZoneID   pulumi.StringOutput `pulumi:"zoneId"`
	Name     pulumi.StringOutput `pulumi:"name"`
}

// Request is a call of the component's constructor.
type Request struct {
	Name string
	// Inputs is a prop tree.
	Inputs     map[string]any
	Options    pulumi.ResourceOption
	Connection *kube.Connection
	Log        kube.Logger
	Gate       *Gate
	// Dependencies are the URNs of all that the component waits for, and Sources of those that metadata came from.
	Dependencies, Sources []string
	// StateOf returns a resource's outputs as a prop tree. At a preview they are the planned ones.
	StateOf func(urn string) (any, error)
}

// New registers the component, and the gate that does its work.
func New(ctx *pulumi.Context, req Request) (*Component, error) {
	args, problems := decode(req.Inputs)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	options, err := pulumi.NewResourceOptions(req.Options)
	if err != nil {
		return nil, err
	}
	gateInputs := map[string]any{
		onChange:     "waits until the controller has reconciled the object, and reads its address",
		onDrift:      "reads the address again, since the object no longer has the one in the state",
		"connection": prop.Secret{Value: prop.FromJSON(req.Connection)},
		"subject":    describeSubject(req, args),
		"settings": prop.FromJSON(settings{
			TimeoutSeconds: args.TimeoutSeconds.Or(defaultTimeoutSeconds).V,
			// An entry is the only choice that there is, or a null, as from a setting that the stack does not have.
			Allowed: args.Allow.Unknown || slices.ContainsFunc(args.Allow.V, func(entry prop.Value[string]) bool { return entry.Set }),
		}),
	}
	if req.Connection == nil {
		gateInputs["connection"] = prop.Unknown{}
	}
	step := Step{Preview: ctx.DryRun(), Log: req.Log}
	if req.Connection.Live() && !prop.Has[prop.Unknown](gateInputs) && prop.ToJSON(gateInputs, &step.New) == nil {
		// The gate's Diff needs this read. The engine registers components side by side, but compares their gates
		// one after another, so the round trips would add up there.
		req.Gate.reads.Store(step.key(), parallel.Start(func() (*object, error) { return step.read(context.WithoutCancel(ctx.Context())) }))
	}
	// The metadata is another resource's output, and changes at every write of that resource.
	ownInputs := maps.Clone(req.Inputs)
	delete(ownInputs, "metadata")

	lb := &Component{}
	var gate struct {
		pulumi.CustomResourceState
		Address pulumi.StringMapOutput `pulumi:"address"`
	}
	err = trace.Short(func() error {
		if err := ctx.RegisterComponentResourceV2(Type, req.Name, prop.Inputs(ownInputs), lb, req.Options); err != nil {
			return err
		}
		return ctx.RegisterResource(GateType, req.Name, prop.Inputs(gateInputs), &gate, pulumi.Parent(lb), pulumi.DependsOn(options.DependsOn))
	})
	if err != nil {
		return nil, err
	}
	part := func(name string) pulumi.StringOutput { return gate.Address.MapIndex(pulumi.String(name)) }
	lb.Hostname, lb.ZoneID, lb.Name = part("hostname"), part("zoneId"), part("name")
	return lb, ctx.RegisterResourceOutputs(lb, pulumi.Map{"hostname": lb.Hostname, "zoneId": lb.ZoneID, "name": lb.Name})
}

func decode(inputs map[string]any) (args Args, problems problem.List) {
	problems = prop.Decode(inputs, &args)
	prop.Check(&problems, "kind", args.Kind, prop.OneOf([]string{kindIngress, kindService, kindGateway}))
	prop.Check(&problems, "timeoutSeconds", args.TimeoutSeconds, prop.TimeoutSeconds)
	for i, entry := range args.Allow.V {
		prop.Check(&problems, fmt.Sprintf("allow[%d]", i), entry, prop.OneOf([]string{allow.Replacement}))
	}
	if name := prop.Leaf[string](prop.At(args.Metadata, "name")); name.V == "" && !name.Unknown && !problems.Under("metadata") {
		problems.Add("metadata", "has no name; pass the object's metadata output, such as ingress.metadata")
	}
	return args, problems
}
