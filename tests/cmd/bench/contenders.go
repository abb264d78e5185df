package main

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

// A contender is one way to install the chart.
type contender struct {
	name string
	// register adds the controller to a program, with some values that are also typed inputs of the component.
	register func(ctx *pulumi.Context, values stack.Values, opts ...pulumi.ResourceOption) error
}

// contenders returns the component, the Chart and the Release, in that order. All read the chart from one folder.
// The two peers have keepTLSSecret, without which they would make a new certificate at each change.
func contenders() ([]contender, error) {
	chart, err := toolchain.Chart()
	return []contender{
		{"awslbc", func(ctx *pulumi.Context, values stack.Values, opts ...pulumi.ResourceOption) error {
			values["chart"] = stack.Values{"path": chart}
			return stack.Install(values, opts...)(ctx)
		}},
		{"`helm.v4.Chart`", func(ctx *pulumi.Context, values stack.Values, opts ...pulumi.ResourceOption) error {
			values["keepTLSSecret"] = true
			return stack.PlainChart(ctx, chart, values, opts...)
		}},
		{"`helm.v3.Release`", func(ctx *pulumi.Context, values stack.Values, opts ...pulumi.ResourceOption) error {
			values["keepTLSSecret"] = true
			return stack.PlainRelease(ctx, chart, values, opts...)
		}},
	}, err
}

// throughProvider returns the options that give a resource a provider with this kubeconfig. With "" they leave it the default provider.
func throughProvider(ctx *pulumi.Context, kubeconfig string) ([]pulumi.ResourceOption, error) {
	if kubeconfig == "" {
		return nil, nil
	}
	provider, err := stack.Kubernetes(ctx, "cluster", stack.Values{"kubeconfig": kubeconfig})
	return []pulumi.ResourceOption{pulumi.Provider(provider)}, err
}

// addConfigMaps adds 200 ConfigMaps to a program. The first holds the revision.
func addConfigMaps(ctx *pulumi.Context, revision int, opts ...pulumi.ResourceOption) error {
	for i := range 200 {
		data := stack.Values{"key": "value"}
		if i == 0 {
			data["revision"] = fmt.Sprint(revision)
		}
		name := fmt.Sprint("other-", i)
		object := stack.Values{"apiVersion": "v1", "kind": "ConfigMap", "metadata": stack.Values{"name": name}, "data": data}
		if _, err := stack.Register(ctx, "kubernetes:core/v1:ConfigMap", name, object, opts...); err != nil {
			return err
		}
	}
	return nil
}
