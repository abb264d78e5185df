package component

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/component/trace"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/address"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// BalancerType is the type token of LoadBalancer.
const BalancerType = "awslbc:index:LoadBalancer"

// BalancerArgs are its inputs. A test holds them equal to schema.json.
type BalancerArgs struct {
	Kind           prop.Value[string]               `pulumi:"kind"`
	Metadata       any                              `pulumi:"metadata"`
	Allow          prop.Value[[]prop.Value[string]] `pulumi:"allow,optional"`
	TimeoutSeconds prop.Value[int64]                `pulumi:"timeoutSeconds,optional"`
}

// LoadBalancer is the address of an Ingress, a Service or a Gateway.
type LoadBalancer struct {
	pulumi.ResourceState

	Hostname pulumi.StringOutput `pulumi:"hostname"`
	ZoneID   pulumi.StringOutput `pulumi:"zoneId"`
	Name     pulumi.StringOutput `pulumi:"name"`
}

// NewLoadBalancer registers the component, and the gate that does its work.
func NewLoadBalancer(ctx *pulumi.Context, req Request) (*LoadBalancer, error) {
	a, problems := decodeBalancer(req.Inputs)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	for _, warning := range a.unreadAnnotations() {
		req.Log.Warn(warning.String())
	}

	lb := &LoadBalancer{}
	// The metadata is another resource's output, and changes at every write of that.
	own := maps.Clone(req.Inputs)
	delete(own, "metadata")
	err := trace.Short(func() error {
		return ctx.RegisterComponentResourceV2(BalancerType, req.URN.Name(), storedInputs(own), lb, req.Options)
	})
	if err != nil {
		return nil, err
	}
	options, err := pulumi.NewResourceOptions(req.Options)
	if err != nil {
		return nil, err
	}
	var found struct {
		pulumi.CustomResourceState
		Address pulumi.StringMapOutput `pulumi:"address"`
	}
	inputs := prop.Inputs(gate.EncodeAddress(req.Connection, a.settings(), a.subject()))
	err = trace.Short(func() error {
		return ctx.RegisterResource(gate.AddressType, req.URN.Name(), inputs, &found, pulumi.Parent(lb), pulumi.DependsOn(options.DependsOn))
	})
	if err != nil {
		return nil, err
	}

	part := func(name string) pulumi.StringOutput { return found.Address.MapIndex(pulumi.String(name)) }
	lb.Hostname, lb.ZoneID, lb.Name = part("hostname"), part("zoneId"), part("name")
	return lb, ctx.RegisterResourceOutputs(lb, pulumi.Map{"hostname": lb.Hostname, "zoneId": lb.ZoneID, "name": lb.Name})
}

func decodeBalancer(tree map[string]any) (a BalancerArgs, problems problem.List) {
	problems = prop.Decode(credential.Mark(tree), &a)
	check(&problems, "kind", a.Kind, oneOf(address.Kinds))
	check(&problems, "timeoutSeconds", a.TimeoutSeconds, checkTimeout)
	for i, allowed := range a.Allow.V {
		check(&problems, fmt.Sprintf("allow[%d]", i), allowed, oneOf([]string{risk.Consent}))
	}
	if name := prop.Leaf[string](prop.At(a.Metadata, "name")); name.V == "" && !name.Unknown && !under(problems, "metadata") {
		problems.Add("metadata", "has no name; pass the object's metadata output, such as ingress.metadata")
	}
	// The controller's errors quote annotations. Metadata that is secret as a whole would take the object's name out of them too.
	credential.Learn(a.annotations())
	return a, problems
}

// annotations returns those that are meant for the controller, as a prop tree.
func (a BalancerArgs) annotations() any {
	all := prop.At(a.Metadata, "annotations")
	if all == (prop.Unknown{}) {
		return all
	}
	given, _ := all.(map[string]any)
	given = maps.Clone(given)
	maps.DeleteFunc(given, func(key string, _ any) bool { return !address.Matters(key) })
	return given
}

// subject returns an address.Subject as a prop tree. It has no part of the metadata that changes by itself.
func (a BalancerArgs) subject() map[string]any {
	field := func(name string) any { return prop.Reveal(prop.At(a.Metadata, name)) }
	// A preview that lacks these still knows what the other annotations would do.
	generation, annotations := field("generation"), a.annotations()
	if generation == (prop.Unknown{}) {
		generation = int64(-1)
	}
	if given, known := annotations.(map[string]any); known {
		for key, value := range given {
			if value == (prop.Unknown{}) {
				given[key] = address.Unknown
			}
		}
	}
	return map[string]any{
		"kind": a.Kind.Tree(), "namespace": cmp.Or[any](field("namespace"), "default"), "name": field("name"),
		"generation": generation, "annotations": annotations,
	}
}

func (a BalancerArgs) settings() gate.AddressSettings {
	// Each entry is the one that there is, or a null, as from a setting that the stack does not have.
	allowed := a.Allow.Unknown || slices.ContainsFunc(a.Allow.V, func(entry prop.Value[string]) bool { return entry.Set })
	return gate.AddressSettings{TimeoutSeconds: a.TimeoutSeconds.Or(defaultTimeoutSeconds).V, Allowed: allowed}
}

// unreadAnnotations names those that are meant for the controller, and that it passes over in silence.
func (a BalancerArgs) unreadAnnotations() (warnings problem.List) {
	given, _ := a.annotations().(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if a.Kind.Known() && !lbc.Reads(a.Kind.V, key) && key != lbc.AnnotationIngressClass {
			warnings.Add(prop.Path{"metadata", "annotations", key}.String(), "controller %s does not read this on %s objects, so it has no effect; %s",
				lbc.Newest, a.Kind.V, rightKey(a.Kind.V, key))
		}
	}
	return warnings
}

// rightKey says what to write in place of an annotation. It compares what follows the prefixes, which would make all keys alike.
func rightKey(kind, key string) string {
	if kind == "Gateway" {
		return "set it in a LoadBalancerConfiguration or a TargetGroupConfiguration"
	}
	short := func(key string) string {
		return strings.TrimPrefix(key[strings.Index(key, "/")+1:], "aws-load-balancer-")
	}
	// A Service reads both families, and a slip is likelier to stay in its own.
	keys := lbc.AnnotationsOf(kind)
	if kind == "Service" {
		keys = slices.DeleteFunc(keys, func(known string) bool { return strings.HasPrefix(known, "alb.") != strings.HasPrefix(key, "alb.") })
	}
	byShort := map[string]string{}
	for _, known := range keys {
		byShort[short(known)] = known
	}
	name, suffix := short(key), ""
	if family, rest, dotted := strings.Cut(name, "."); dotted && family != "group" {
		name, suffix = family+".", rest
	}
	nearest, _ := valuecheck.NearestName(name, slices.Sorted(maps.Keys(byShort)))
	if nearest == "" {
		return "remove it"
	}
	if !strings.HasSuffix(nearest, ".") {
		suffix = ""
	}
	return "did you mean " + byShort[nearest] + suffix + "?"
}
