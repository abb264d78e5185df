package main

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// recording holds the resources of an install. Replaying them is the floor: the same resources,
// certificates and gates included, in the same order, with nothing to load, render or check.
type recording struct{ resources []apitype.ResourceV3 }

func (r *recording) record(ctx context.Context, s *stack.Stack) error {
	state, err := s.Export(ctx, "--show-secrets")
	if err == nil {
		r.resources = state.Deployment.Resources
	}
	return err
}

func (r *recording) program(ctx *pulumi.Context) error {
	registered := map[resource.URN]pulumi.Resource{}
	for _, recorded := range r.resources {
		if !recorded.Custom || strings.HasPrefix(string(recorded.Type), "pulumi:") {
			continue
		}
		var after []pulumi.Resource
		for _, urn := range recorded.Dependencies {
			after = append(after, registered[urn])
		}
		inputs := replay(recorded.Inputs).(stack.Values)
		delete(inputs, "__defaults")
		var err error
		registered[recorded.URN], err = stack.Register(ctx, string(recorded.Type), recorded.URN.Name(), inputs,
			pulumi.DependsOn(after), pulumi.RetainOnDelete(recorded.RetainOnDelete), pulumi.IgnoreChanges(recorded.IgnoreChanges))
		if err != nil {
			return err
		}
	}
	return nil
}

// replay turns exported inputs back into inputs.
func replay(v any) any {
	switch node := v.(type) {
	case map[string]any:
		if plaintext, ok := node["plaintext"].(string); ok && node[sig.Key] == sig.Secret {
			var value any
			if err := json.Unmarshal([]byte(plaintext), &value); err != nil {
				panic(err)
			}
			return pulumi.ToSecret(stack.Inputs(stack.Values{"value": replay(value)})["value"])
		}
		out := stack.Values{}
		for k, item := range node {
			out[k] = replay(item)
		}
		return out
	case []any:
		out := make([]any, len(node))
		for i, item := range node {
			out[i] = replay(item)
		}
		return out
	}
	return v
}
