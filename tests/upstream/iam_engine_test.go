package upstream

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// awsEngine stands for Pulumi with an AWS provider, and records what it is asked.
type awsEngine struct {
	partition string

	mu       sync.Mutex
	children []pulumi.MockResourceArgs
	called   []string
}

func (e *awsEngine) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if strings.HasPrefix(args.TypeToken, "aws:") {
		e.children = append(e.children, args)
	}
	return args.Name, resource.NewPropertyMapFromMap(tree{"name": args.Name, "arn": "arn-of-" + args.Name}), nil
}

func (e *awsEngine) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.called = append(e.called, args.Token)
	return resource.NewPropertyMapFromMap(tree{"partition": e.partition, "name": "us-east-2"}), nil
}

// registerRole makes the calls to package iam that the component makes.
func registerRole(t *testing.T, partition, name string, args iam.Args, s iam.Subject) *awsEngine {
	t.Helper()
	e := &awsEngine{partition: partition}
	require.NoError(t, pulumi.RunErr(func(ctx *pulumi.Context) error {
		var parent struct{ pulumi.ResourceState }
		require.NoError(t, ctx.RegisterComponentResource("awslbc:index:Controller", name, &parent))
		site, err := iam.FindSite(ctx, args, prop.Of("us-east-2"), nil)
		require.NoError(t, err)
		_, err = iam.Describer(ctx, args, s.ClusterName, site, nil)()
		require.NoError(t, err)

		s.Name, s.Parent, s.Site = name, &parent, site
		_, err = iam.Register(ctx, args, s)
		return err
	}, pulumi.WithMocks("project", "stack", e)))
	return e
}

// inputs returns a string input of each child that has it.
func (e *awsEngine) inputs(key resource.PropertyKey) (texts []string) {
	for _, child := range e.children {
		if value := child.Inputs[key]; value.IsString() {
			texts = append(texts, value.StringValue())
		}
	}
	return texts
}

// token returns the token of the resource or function with this name that was asked for.
func (e *awsEngine) token(t *testing.T, name string) string {
	t.Helper()
	tokens := slices.Clone(e.called)
	for _, child := range e.children {
		tokens = append(tokens, child.TypeToken)
	}
	i := slices.IndexFunc(tokens, func(token string) bool { return strings.HasSuffix(token, ":"+name) })
	require.NotEqual(t, -1, i, "%s is not among %v", name, tokens)
	return tokens[i]
}
