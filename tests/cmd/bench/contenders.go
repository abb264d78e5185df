package main

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

// A contender is one way to install the chart.
type contender struct {
	name    string
	program pulumi.RunFunc
}

// contenders both read the chart from one folder. The first is the component, and the second the peer
// that ratios are against: the fastest that shows its objects and has no diff.
func contenders() ([]contender, error) {
	chart, err := toolchain.Chart()
	return []contender{
		{"awslbc", stack.Install(stack.Values{"chart": stack.Values{"path": chart}})},
		{"`helm.v4.Chart`", func(ctx *pulumi.Context) error {
			return stack.PlainChart(ctx, chart, stack.Values{"keepTLSSecret": true})
		}},
	}, err
}

// amongConfigMaps adds 200 ConfigMaps to a program. The first holds the revision.
func amongConfigMaps(program pulumi.RunFunc, revision int) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		for i := range 200 {
			data := stack.Values{"key": "value"}
			if i == 0 {
				data["revision"] = fmt.Sprint(revision)
			}
			name := fmt.Sprint("other-", i)
			object := stack.Values{"apiVersion": "v1", "kind": "ConfigMap", "metadata": stack.Values{"name": name}, "data": data}
			if _, err := stack.Register(ctx, "kubernetes:core/v1:ConfigMap", name, object); err != nil {
				return err
			}
		}
		return program(ctx)
	}
}
