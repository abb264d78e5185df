package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/controller"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/loadbalancer"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

func (s *server) Construct(ctx context.Context, req *pulumirpc.ConstructRequest) (*pulumirpc.ConstructResponse, error) {
	if req.GetType() != controller.Type && req.GetType() != loadbalancer.Type {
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
	if err := restoreProviders(req, inputs); err != nil {
		return nil, err
	}
	for _, dependencies := range req.GetInputDependencies() {
		req.Dependencies = append(req.Dependencies, dependencies.GetUrns()...)
	}

	// The gates run in this very process. Left to the default provider, they could ask for another
	// version of the plugin, or for a download that is not how the user installed it.
	if s.self != "" {
		req.Providers[packageName] = s.self
	}
	reference, connection, err := kubernetesProvider(ctx, req)
	if err != nil {
		return nil, err
	}
	if reference != "" {
		// The gates have another provider, and must still be deleted before this one's cluster.
		req.Dependencies = append(req.Dependencies, reference)
		if req.GetType() == controller.Type && connection.Live() {
			go warmDiscovery(ctx, req)
		}
	}
	slices.Sort(req.Dependencies)
	req.Dependencies = slices.Compact(req.Dependencies)
	s.preview.Store(req.GetDryRun())

	return provider.Construct(ctx, req, s.host.EngineConn(), func(
		pulumiCtx *pulumi.Context, _, _ string, _ provider.ConstructInputs, options pulumi.ResourceOption,
	) (*provider.ConstructResult, error) {
		urn := resource.CreateURN(req.GetName(), req.GetType(), parentOf(req), req.GetProject(), req.GetStack())
		var built pulumi.ComponentResource
		if log := s.logger(string(urn)); urn.Type() == loadbalancer.Type {
			built, err = loadbalancer.New(pulumiCtx, loadbalancer.Request{
				Name: urn.Name(), Inputs: inputs, Options: options, Connection: connection, Log: log, Gate: &s.addresses,
				Dependencies: req.GetDependencies(),
				Sources:      req.GetInputDependencies()["metadata"].GetUrns(),
				StateOf:      func(urn string) (any, error) { return resourceState(ctx, req.GetMonitorEndpoint(), urn) },
			})
		} else {
			built, err = controller.New(pulumiCtx, controller.Request{
				URN: urn, Inputs: inputs, Options: options, Dependencies: req.GetDependencies(),
				Connection: connection, Provider: reference, Log: log, Registry: &s.controllers,
			})
		}
		if err != nil {
			return nil, inputError(err)
		}
		return provider.NewConstructResult(built)
	})
}

// parentOf returns the parent whose type is part of the component's URN, as the stack's is not.
func parentOf(req *pulumirpc.ConstructRequest) resource.URN {
	if parent := resource.URN(req.GetParent()); parent != "" && parent.QualifiedType() != resource.RootStackType {
		return parent
	}
	return ""
}

// inputError lists input problems as the engine would. Given the paths, the engine would also
// print the value at each, and so any key that is not marked secret.
func inputError(err error) error {
	problems, ok := errors.AsType[problem.List](err)
	if !ok {
		return err
	}
	message := "invalid inputs"
	for _, p := range problems {
		message += fmt.Sprintf("\n\t\t- property %s has a problem: %s", p.Path, p.Reason)
	}
	return errors.New(message)
}
