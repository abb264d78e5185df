package plugin

import (
	"context"
	"errors"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/controller/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/loadbalancer"
)

// addressGate lets the engine drive a LoadBalancer's gate like those of a Controller.
type addressGate struct{ shared *loadbalancer.Gate }

func addressStep(call gate.Call) (loadbalancer.Step, error) {
	step := loadbalancer.Step{Before: call.OldOutputs.Address, Preview: call.Preview, Log: call.Log}
	err := errors.Join(call.Old.Decode(&step.Old), call.New.Decode(&step.New))
	return step, err
}

func (g addressGate) Diff(ctx context.Context, call gate.Call) (gate.Verdict, error) {
	step, err := addressStep(call)
	if err != nil || call.Offline {
		return gate.Same, err
	}
	if changed, err := g.shared.Diff(ctx, step); !changed {
		return gate.Same, err
	}
	return gate.Update, nil
}

func (g addressGate) Reason(call gate.Call) string {
	step, _ := addressStep(call)
	return g.shared.Reason(step)
}

func (g addressGate) Pass(ctx context.Context, call gate.Call) (*gate.Outputs, error) {
	step, err := addressStep(call)
	if err != nil {
		return nil, err
	}
	address, err := g.shared.Run(ctx, step)
	if err != nil && !call.Preview {
		err = gate.Unfinished{Err: err}
	}
	return &gate.Outputs{Address: address}, err
}

// Read changes nothing. A new address is for the next `up` to prove, which also carries it on to what uses it.
func (addressGate) Read(context.Context, gate.Call) (gate.Refreshed, error) { return nil, nil }

func (addressGate) Delete(context.Context, gate.Call) error { return nil }
