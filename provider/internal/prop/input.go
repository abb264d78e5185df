package prop

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
)

// Input converts a tree for pulumi.Context.RegisterResource. Leaves that are inputs pass through.
func Input(v any) pulumi.Input {
	switch node := v.(type) {
	case nil:
		return nil
	case map[string]any:
		return Inputs(node)
	case []any:
		out := make(pulumi.Array, len(node))
		for i, item := range node {
			out[i] = Input(item)
		}
		return out
	case string:
		return pulumi.String(node)
	case bool:
		return pulumi.Bool(node)
	case int64:
		return pulumi.Float64(node)
	case float64:
		return pulumi.Float64(node)
	case Secret:
		return pulumi.ToSecret(Input(node.Value))
	case Unknown:
		return pulumi.UnsafeUnknownOutput(nil)
	case pulumi.Input:
		return node
	}
	return pulumi.Any(v)
}

// Inputs is Input for a map.
func Inputs(m map[string]any) pulumi.Map {
	out := make(pulumi.Map, len(m))
	for k, item := range m {
		out[k] = Input(item)
	}
	return out
}

// Output converts a value to an output of type O, such as pulumi.StringOutput for a string.
func Output[O pulumi.Output, T any](v Value[T]) O {
	output := pulumi.ToOutput(0)
	if v.Unknown {
		output = pulumi.UnsafeUnknownOutput(nil)
	}
	if v.Secret {
		output = pulumi.ToSecret(output)
	}
	return output.ApplyT(func(any) T { return v.V }).(O)
}

// String is Output for a string.
func String(v Value[string]) pulumi.StringOutput { return Output[pulumi.StringOutput](v) }

// Await waits for an output. The result keeps the output's marks but drops its dependencies. That is intended: Pulumi
// may delete a resource that depends on another through a property before it replaces the other.
func Await[T any](ctx context.Context, output pulumi.Output) (Value[T], error) {
	result, err := internals.UnsafeAwaitOutput(ctx, output)
	v, _ := result.Value.(T)
	return Value[T]{v, Marks{Set: true, Unknown: !result.Known, Secret: result.Secret}}, err
}
