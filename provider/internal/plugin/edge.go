package plugin

import (
	"context"
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
)

// All text goes to the engine through this file, as a log message or as the failure of a call, and
// loses its credentials here. So no other code need take care of what it quotes.

// logger sends messages to the engine. One that cannot be sent is dropped: the engine is gone.
type logger struct {
	host *provider.HostClient
	urn  resource.URN
}

func (s *server) logger(urn string) logger { return logger{s.host, resource.URN(urn)} }

func (l logger) Status(message string) {
	_ = l.host.LogStatus(context.Background(), diag.Info, l.urn, credential.Hide(message))
}

func (l logger) Info(message string) { l.log(diag.Info, message) }

func (l logger) Warn(message string) { l.log(diag.Warning, message) }

func (l logger) log(severity diag.Severity, message string) {
	_ = l.host.Log(context.Background(), severity, l.urn, credential.Hide(message))
}

// edge is the server as the engine sees it. It has each call that is given inputs or state.
type edge struct{ *server }

func (e edge) Construct(ctx context.Context, req *pulumirpc.ConstructRequest) (*pulumirpc.ConstructResponse, error) {
	return outgoing(e.server.Construct(ctx, req))
}

func (e edge) Invoke(ctx context.Context, req *pulumirpc.InvokeRequest) (*pulumirpc.InvokeResponse, error) {
	response, err := e.server.Invoke(ctx, req)
	for _, failure := range response.GetFailures() {
		failure.Reason = credential.Hide(failure.Reason)
	}
	return outgoing(response, err)
}

func (e edge) Diff(ctx context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	return outgoing(e.server.Diff(ctx, req))
}

func (e edge) Create(ctx context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	return outgoing(e.server.Create(ctx, req))
}

func (e edge) Update(ctx context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	return outgoing(e.server.Update(ctx, req))
}

func (e edge) Read(ctx context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	return outgoing(e.server.Read(ctx, req))
}

func (e edge) Delete(ctx context.Context, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	return outgoing(e.server.Delete(ctx, req))
}

// unfinished is a failure that the engine is to record in state, with the gate's ID, inputs and outputs.
type unfinished struct {
	error
	id              string
	inputs, outputs *structpb.Struct
}

// outgoing rebuilds an error from its text alone, so that no detail gets past unread.
func outgoing[T any](response *T, err error) (*T, error) {
	if err == nil {
		return response, nil
	}
	failure := status.Convert(err)
	message := credential.Hide(failure.Message())
	sent := rpcerror.New(failure.Code(), message)
	if gate, ok := errors.AsType[unfinished](err); ok {
		sent = rpcerror.WithDetails(sent, &pulumirpc.ErrorResourceInitFailed{
			Id: gate.id, Reasons: []string{message}, Inputs: gate.inputs, Properties: gate.outputs,
		})
	}
	return nil, sent
}
