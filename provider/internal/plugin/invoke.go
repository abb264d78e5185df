package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	rpc "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/eks"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// function is one of the package's functions. Each returns one string.
type function struct {
	result string
	// args returns a pointer to an empty argument struct.
	args func() any
	call func(ctx context.Context, args any, log logger) (string, error)
}

func newFunction[A any](result string, call func(context.Context, A, logger) (string, error)) function {
	return function{
		result: result,
		args:   func() any { return new(A) },
		call:   func(ctx context.Context, args any, log logger) (string, error) { return call(ctx, *args.(*A), log) },
	}
}

var functions = map[string]function{
	"awslbc:index:getKubeconfig": newFunction("kubeconfig", func(ctx context.Context, args eks.KubeconfigArgs, log logger) (string, error) {
		kubeconfig, err := eks.Kubeconfig(ctx, args, log.Info)
		return kubeconfig, cmp.Or(err, checkInstalled(ctx))
	}),
	"awslbc:index:getIamPolicy": newFunction("policy", func(_ context.Context, args iam.PolicyArgs, log logger) (string, error) {
		args.ChartVersion = cmp.Or(args.ChartVersion, chart.DefaultVersion)
		policy, warning, err := iam.Policy(args)
		if warning != "" {
			log.Warn(warning)
		}
		return policy, err
	}),
}

func (s *server) Invoke(ctx context.Context, req *pulumirpc.InvokeRequest) (*pulumirpc.InvokeResponse, error) {
	f, ok := functions[req.GetTok()]
	if !ok {
		return nil, fmt.Errorf("unknown function %q", req.GetTok())
	}
	given, err := tree(req.GetArgs())
	if err != nil {
		return nil, err
	}
	ctx, done := s.interruptible(ctx)
	defer done()

	given = credential.Mark(given)
	credential.Learn(given)
	result, err := f.invoke(ctx, given, s.logger(""))
	if problems := problem.List(nil); errors.As(err, &problems) {
		response := &pulumirpc.InvokeResponse{}
		for _, p := range problems {
			// SDKs show the reason alone.
			response.Failures = append(response.Failures, &pulumirpc.CheckFailure{Property: p.Path, Reason: p.String()})
		}
		return response, nil
	}
	if err != nil {
		return nil, err
	}
	encoded, err := rpc.MarshalProperties(resource.PropertyMap{resource.PropertyKey(f.result): result}, keepAll)
	return &pulumirpc.InvokeResponse{Return: encoded}, err
}

func (f function) invoke(ctx context.Context, given map[string]any, log logger) (resource.PropertyValue, error) {
	if prop.Has[prop.Unknown](given) {
		return resource.MakeComputed(resource.NewProperty("")), nil
	}
	args := f.args()
	if err := prop.Decode(given, args).Err(); err != nil {
		return resource.PropertyValue{}, err
	}
	text, err := f.call(ctx, args, log)
	if prop.Has[prop.Secret](given) {
		return resource.MakeSecret(resource.NewProperty(text)), err
	}
	return resource.NewProperty(text), err
}
