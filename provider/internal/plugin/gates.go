package plugin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	rpc "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/controller/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/loadbalancer"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

func (s *server) Check(_ context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	s.checked.Store(req.GetUrn(), true)
	inputs := map[string]*structpb.Value{}
	for key, value := range req.GetNews().GetFields() {
		inputs[gate.Hidden(key)] = value
	}
	return &pulumirpc.CheckResponse{Inputs: &structpb.Struct{Fields: inputs}}, nil
}

func (s *server) Diff(ctx context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	_, registered := s.checked.Load(req.GetUrn())
	op := operation{req.GetUrn(), gate.Call{ID: req.GetId(), Preview: s.preview.Load(), Offline: !registered}, req.GetOldInputs(), req.GetNews()}
	if err := outputsOf(req.GetOlds(), &op.call); err != nil {
		return nil, err
	}
	response := &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE}
	return response, s.run(ctx, op, func(ctx context.Context, g gate.Gate, call gate.Call) error {
		verdict, err := g.Diff(ctx, call)
		if verdict != gate.Same {
			describeChange(response, g.Reason(call), call, verdict == gate.Replace)
		}
		return err
	})
}

// describeChange has a diff show one input of the gate, and no other.
func describeChange(response *pulumirpc.DiffResponse, input string, call gate.Call, replace bool) {
	// An input that stays the same is printed only if it is said to be added.
	kind := pulumirpc.PropertyDiff_ADD
	switch {
	case replace:
		kind, response.Replaces = pulumirpc.PropertyDiff_ADD_REPLACE, []string{input}
	case call.New[input] == nil && call.Old[input] != nil:
		kind = pulumirpc.PropertyDiff_DELETE
	case call.New[input] == nil:
		kind = pulumirpc.PropertyDiff_UPDATE
	}
	response.Changes, response.Diffs, response.HasDetailedDiff = pulumirpc.DiffResponse_DIFF_SOME, []string{input}, true
	response.DetailedDiff = map[string]*pulumirpc.PropertyDiff{input: {Kind: kind, InputDiff: true}}
}

func (s *server) Create(ctx context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	call := gate.Call{Preview: req.GetPreview()}
	if !call.Preview {
		call.ID = rand.Text()
	}
	outputs, err := s.pass(ctx, operation{req.GetUrn(), call, nil, req.GetProperties()})
	return &pulumirpc.CreateResponse{Id: call.ID, Properties: outputs}, err
}

func (s *server) Update(ctx context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	call := gate.Call{ID: req.GetId(), Preview: req.GetPreview()}
	if err := outputsOf(req.GetOlds(), &call); err != nil {
		return nil, err
	}
	outputs, err := s.pass(ctx, operation{req.GetUrn(), call, req.GetOldInputs(), req.GetNews()})
	return &pulumirpc.UpdateResponse{Properties: outputs}, err
}

func (s *server) Read(ctx context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	call := gate.Call{ID: req.GetId()}
	if err := outputsOf(req.GetProperties(), &call); err != nil {
		return nil, err
	}
	response := &pulumirpc.ReadResponse{Id: req.GetId(), Properties: req.GetProperties(), Inputs: req.GetInputs()}
	return response, s.run(ctx, operation{req.GetUrn(), call, req.GetInputs(), nil}, func(ctx context.Context, g gate.Gate, call gate.Call) error {
		refreshed, err := g.Read(ctx, call)
		for key, value := range refreshed {
			if err == nil {
				response.Inputs.Fields[key], err = rpc.MarshalPropertyValue(resource.PropertyKey(key), value, keepAll)
			}
		}
		return err
	})
}

func outputsOf(properties *structpb.Struct, call *gate.Call) error {
	olds, err := tree(properties)
	return errors.Join(err, prop.ToJSON(olds, &call.OldOutputs))
}

func (s *server) Delete(ctx context.Context, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	call := gate.Call{ID: req.GetId()}
	if err := outputsOf(req.GetProperties(), &call); err != nil {
		return nil, err
	}
	return &emptypb.Empty{}, s.run(ctx, operation{req.GetUrn(), call, req.GetOldInputs(), nil},
		func(ctx context.Context, g gate.Gate, call gate.Call) error { return g.Delete(ctx, call) })
}

// operation is a call to a gate, with its inputs still as the wire has them.
type operation struct {
	urn      string
	call     gate.Call
	old, new *structpb.Struct
}

func (s *server) pass(ctx context.Context, op operation) (*structpb.Struct, error) {
	var outputs *gate.Outputs
	err := s.run(ctx, op, func(ctx context.Context, g gate.Gate, call gate.Call) (err error) {
		if call.URN.Type().String() == gate.Preflight.Type {
			s.addresses.ControllerChanges()
		}
		outputs, err = g.Pass(ctx, call)
		return err
	})
	// At preview, SDKs take an output that is missing for unknown.
	known, _ := prop.FromJSON(outputs).(map[string]any)
	properties, encodingErr := structpb.NewStruct(known)
	if errors.As(err, &gate.Unfinished{}) {
		return nil, unfinished{err, op.call.ID, op.new, properties}
	}
	return properties, cmp.Or(err, encodingErr)
}

func (s *server) run(ctx context.Context, op operation, work func(context.Context, gate.Gate, gate.Call) error) error {
	urn, err := resource.ParseURN(op.urn)
	if err != nil || s.gateOf(urn) == nil {
		return fmt.Errorf("%s is not a resource of this version of the plugin", op.urn)
	}
	call := op.call
	call.URN, call.Log, call.Run = urn, s.logger(op.urn), s.controllers.RunOf(urn)
	for stored, wire := range map[*gate.Stored]*structpb.Struct{&call.Old: op.old, &call.New: op.new} {
		if wire != nil {
			if *stored, err = tree(wire); err != nil {
				return err
			}
			credential.Learn(stored.Secrets())
		}
	}
	ctx, done := s.interruptible(ctx)
	defer done()
	return work(ctx, s.gateOf(urn), call)
}

func (s *server) gateOf(urn resource.URN) gate.Gate {
	if urn.Type() == loadbalancer.GateType {
		return addressGate{&s.addresses}
	}
	return gate.ByType[urn.Type().String()]
}
