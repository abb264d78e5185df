package stack

import (
	"maps"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
)

// Release is the name of the Helm release, and of the Deployment, in every program.
const Release = "aws-load-balancer-controller"

// Values are untyped inputs. Outputs may stand anywhere in them.
type Values = map[string]any

// Component is the component as a program sees it. Registering it by token, without the SDK, lets
// a test pass inputs that the SDK's types would not.
type Component struct {
	pulumi.ResourceState
	IngressClassName pulumi.StringOutput `pulumi:"ingressClassName"`
	// All has the other outputs.
	All pulumi.MapOutput `pulumi:""`
}

// Resource is any custom resource.
type Resource struct {
	pulumi.CustomResourceState
	All pulumi.MapOutput `pulumi:""`
}

// Provider is any provider.
type Provider struct{ pulumi.ProviderResourceState }

// Required returns the values that the controller needs on the local cluster, with more laid over them.
func Required(more Values) Values {
	values := Values{"clusterName": cluster.Name, "region": cluster.Region, "vpcId": "vpc-0123456789abcdef0"}
	maps.Copy(values, more)
	return values
}

// Inputs converts values, and leaves each output where it is.
func Inputs(values Values) pulumi.Map {
	out := pulumi.Map{}
	for k, v := range values {
		out[k] = input(v)
	}
	return out
}

func input(v any) pulumi.Input {
	switch node := v.(type) {
	case nil:
		return nil
	case Values:
		return Inputs(node)
	case []any:
		out := pulumi.Array{}
		for _, item := range node {
			out = append(out, input(item))
		}
		return out
	case string:
		return pulumi.String(node)
	case bool:
		return pulumi.Bool(node)
	case int:
		return pulumi.Int(node)
	case float64:
		return pulumi.Float64(node)
	case pulumi.Input:
		return node
	}
	return pulumi.Any(v)
}

// Controller registers the component with the required inputs and args.
func Controller(ctx *pulumi.Context, name string, args Values, opts ...pulumi.ResourceOption) (*Component, error) {
	var c Component
	return &c, ctx.RegisterRemoteComponentResource("awslbc:index:Controller", name, Inputs(Required(args)), &c, opts...)
}

// Install returns a program that has only the component, named lbc, and exports its outputs.
func Install(args Values, opts ...pulumi.ResourceOption) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		c, err := Controller(ctx, "lbc", args, opts...)
		ctx.Export("lbc", c.All)
		return err
	}
}

// Register registers a custom resource.
func Register(ctx *pulumi.Context, token, name string, inputs Values, opts ...pulumi.ResourceOption) (*Resource, error) {
	var r Resource
	return &r, ctx.RegisterResource(token, name, Inputs(inputs), &r, append(opts, versionOf(token))...)
}

// versionOf asks for a provider as its SDK would, so that a program shares it with the component.
func versionOf(token string) pulumi.ResourceOption {
	pkg, _, _ := strings.Cut(token, ":")
	return pulumi.Version(providerVersions[pkg])
}

// Kubernetes registers a Kubernetes provider.
func Kubernetes(ctx *pulumi.Context, name string, config Values) (*Provider, error) {
	var p Provider
	return &p, ctx.RegisterResource("pulumi:providers:kubernetes", name, Inputs(config), &p, versionOf("kubernetes:"))
}

// PlainChart registers the chart as a helm.v4.Chart, named lbc.
func PlainChart(ctx *pulumi.Context, source string, values Values, opts ...pulumi.ResourceOption) error {
	var chart struct{ pulumi.ResourceState }
	return ctx.RegisterRemoteComponentResource("kubernetes:helm.sh/v4:Chart", "lbc", Inputs(helmInputs(source, values)), &chart,
		append(opts, versionOf("kubernetes:"))...)
}

// PlainRelease registers the chart as a helm.v3.Release, named lbc.
func PlainRelease(ctx *pulumi.Context, source string, values Values, opts ...pulumi.ResourceOption) error {
	_, err := Register(ctx, "kubernetes:helm.sh/v3:Release", "lbc", helmInputs(source, values), opts...)
	return err
}

// helmInputs takes the chart from a repository's URL, or from a folder.
func helmInputs(source string, values Values) Values {
	inputs := Values{"name": Release, "namespace": "kube-system", "chart": source, "values": Required(values)}
	if !filepath.IsAbs(source) {
		maps.Copy(inputs, Values{"chart": Release, "version": ChartVersion, "repositoryOpts": Values{"repo": source}})
	}
	return inputs
}
