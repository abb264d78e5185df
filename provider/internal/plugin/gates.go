package plugin

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

func (s *server) Check(_ context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	_, err := gateOf(req.GetUrn())
	return &pulumirpc.CheckResponse{Inputs: req.GetNews()}, err
}

// Diff looks at the subject alone. The engine still records the other inputs, so Delete has the
// latest connection.
func (s *server) Diff(_ context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	old, oldErr := tree(req.GetOldInputs())
	now, err := tree(req.GetNews())
	if err := errors.Join(oldErr, err); err != nil {
		return nil, err
	}
	if reflect.DeepEqual(prop.Reveal(old["subject"]), prop.Reveal(now["subject"])) {
		return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE}, nil
	}
	return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_SOME, Diffs: []string{"subject"}}, nil
}

func (s *server) Create(ctx context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	call := gate.Call{Preview: req.GetPreview()}
	if !call.Preview {
		call.ID = rand.Text()
	}
	outputs, err := s.pass(ctx, req.GetUrn(), call, req.GetProperties())
	return &pulumirpc.CreateResponse{Id: call.ID, Properties: outputs}, err
}

func (s *server) Update(ctx context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	call := gate.Call{ID: req.GetId(), Preview: req.GetPreview()}
	var old gate.Inputs
	if _, err := decode(req.GetOldInputs(), &old); err != nil {
		return nil, err
	}
	if _, err := decode(req.GetOlds(), &call.OldOutputs); err != nil {
		return nil, err
	}
	call.Old = old.Subject
	outputs, err := s.pass(ctx, req.GetUrn(), call, req.GetNews())
	return &pulumirpc.UpdateResponse{Properties: outputs}, err
}

// Read has nothing to read, so a refresh never drops a gate, whatever the cluster's state.
func (s *server) Read(_ context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	return &pulumirpc.ReadResponse{Id: req.GetId(), Properties: req.GetProperties(), Inputs: req.GetInputs()}, nil
}

func (s *server) Delete(ctx context.Context, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.run(ctx, req.GetUrn(), gate.Call{ID: req.GetId()}, req.GetOldInputs(),
		func(ctx context.Context, g gate.Gate, call gate.Call) error { return g.Leave(ctx, call) })
}

func (s *server) pass(ctx context.Context, urn string, call gate.Call, inputs *structpb.Struct) (*structpb.Struct, error) {
	var outputs *gate.Outputs
	err := s.run(ctx, urn, call, inputs, func(ctx context.Context, g gate.Gate, call gate.Call) (err error) {
		outputs, err = g.Pass(ctx, call)
		return err
	})
	if errors.As(err, &gate.Unfinished{}) {
		return nil, rpcerror.WithDetails(rpcerror.New(codes.Unknown, err.Error()), &pulumirpc.ErrorResourceInitFailed{
			Id: call.ID, Reasons: []string{err.Error()}, Inputs: inputs, Properties: &structpb.Struct{},
		})
	}
	// At preview, SDKs take an output that is missing for unknown.
	if err != nil || outputs == nil {
		return &structpb.Struct{}, err
	}
	return structpb.NewStruct(prop.FromJSON(outputs).(map[string]any))
}

func (s *server) run(
	ctx context.Context, urn string, call gate.Call, inputs *structpb.Struct, op func(context.Context, gate.Gate, gate.Call) error,
) error {
	g, err := gateOf(urn)
	if err != nil {
		return err
	}
	given, err := decode(inputs, &call.Inputs)
	if err != nil {
		return err
	}
	ctx, done := s.interruptible(ctx)
	defer done()
	call.Log = s.logger(urn)
	if err := op(ctx, g, call); err != nil {
		return redacted{err, prop.Redactor(given["subject"])(err.Error())}
	}
	return nil
}

// redacted is an error whose text has lost its secrets.
type redacted struct {
	error
	text string
}

func (r redacted) Error() string { return r.text }
func (r redacted) Unwrap() error { return r.error }

func gateOf(urn string) (gate.Gate, error) {
	if parsed, err := resource.ParseURN(urn); err == nil {
		if g, ok := gate.ByType[parsed.Type().String()]; ok {
			return g, nil
		}
	}
	return nil, fmt.Errorf("%s is not a resource of this version of the plugin", urn)
}

// decode fills a struct from properties, and returns them as a prop tree too. An unknown input is
// left out, and an unknown within one becomes prop.UnknownString.
func decode(properties *structpb.Struct, into any) (map[string]any, error) {
	given, err := tree(properties)
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(prop.Map(prop.Reveal(given), func(path prop.Path, leaf any) any {
		switch {
		case leaf != prop.Unknown{}:
			return leaf
		case len(path) == 1:
			return nil
		}
		return prop.UnknownString
	}))
	return given, errors.Join(err, json.Unmarshal(encoded, into))
}
