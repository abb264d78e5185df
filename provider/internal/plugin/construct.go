package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumierrors "github.com/pulumi/pulumi/sdk/v3/go/pulumi/errors"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/controller"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

func (s *server) Construct(ctx context.Context, req *pulumirpc.ConstructRequest) (*pulumirpc.ConstructResponse, error) {
	if req.GetType() != controller.Type {
		return nil, fmt.Errorf("unknown component type %q", req.GetType())
	}
	ctx, done := s.interruptible(ctx)
	defer done()

	// The SDK would hand over the inputs as outputs, which hide all of a map when one entry is unknown.
	inputs, err := tree(req.GetInputs())
	if err != nil {
		return nil, err
	}
	req.Inputs = nil
	for _, dependencies := range req.GetInputDependencies() {
		req.Dependencies = append(req.Dependencies, dependencies.GetUrns()...)
	}
	slices.Sort(req.Dependencies)
	req.Dependencies = slices.Compact(req.Dependencies)

	// The gates run in this very process. Left to the default provider, they could ask for another
	// version of the plugin, or for a download that is not how the user installed it.
	if s.self != "" {
		if req.Providers == nil {
			req.Providers = map[string]string{}
		}
		req.Providers[packageName] = s.self
	}
	connection, providerID, err := kubernetesProvider(ctx, req)
	if err != nil {
		return nil, err
	}

	return provider.Construct(ctx, req, s.host.EngineConn(), func(
		pulumiCtx *pulumi.Context, _, name string, _ provider.ConstructInputs, options pulumi.ResourceOption,
	) (*provider.ConstructResult, error) {
		if req.GetDryRun() && providerID == defaultProvider {
			go startDefaultProvider(pulumiCtx)
		}
		component, err := controller.New(pulumiCtx, controller.Request{
			Name: name, Inputs: inputs, Options: options, Connection: connection, ProviderID: providerID,
			Log: func(r pulumi.Resource) gate.Logger { return s.logger(urnOf(ctx, r)) },
		})
		if err != nil {
			return nil, inputError(err)
		}
		return provider.NewConstructResult(component)
	})
}

func urnOf(ctx context.Context, r pulumi.Resource) string {
	if r == nil {
		return ""
	}
	// A resource that failed to register has no URN, and its messages go to the stack.
	result, _ := internals.UnsafeAwaitOutput(ctx, r.URN())
	urn, _ := result.Value.(pulumi.URN)
	return string(urn)
}

// inputError gives input problems the form in which the engine shows each with its path.
func inputError(err error) error {
	var problems problem.List
	if !errors.As(err, &problems) {
		return err
	}
	details := make([]pulumierrors.InputPropertyErrorDetails, len(problems))
	for i, p := range problems {
		details[i] = pulumierrors.InputPropertyErrorDetails{PropertyPath: p.Path, Reason: p.Reason}
	}
	return pulumierrors.NewInputPropertiesError("invalid inputs", details...)
}
