// Package plugin is the gRPC surface that the Pulumi engine calls.
package plugin

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	rpc "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/logging"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/klog/v2"

	awslbc "github.com/pulumiawslbc/pulumi-awslbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/controller/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/loadbalancer"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/plugin/version"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

const packageName = "awslbc"

type server struct {
	pulumirpc.UnimplementedResourceProviderServer
	host *provider.HostClient
	// self is the engine's reference to this instance of the plugin.
	self string
	// preview says whether this run is one, and checked holds the gates that its program has
	// registered. A Diff is told neither.
	preview atomic.Bool
	checked sync.Map
	// controllers is what the Controllers of this run share, and addresses what its LoadBalancers do.
	controllers gate.Registry
	addresses   loadbalancer.Gate
	// canceled ends when the user interrupts the run.
	canceled context.Context
	cancel   context.CancelFunc
}

// Serve runs the plugin until the engine ends it.
func Serve() error {
	return provider.Main(packageName, func(host *provider.HostClient) (pulumirpc.ResourceProviderServer, error) {
		// At high verbosity the SDK logs each property that it converts, and a key is not always marked secret by then.
		logging.Verbose = 0
		logging.SetExportHandler(nil)
		// client-go prints faults that the gates retry or report themselves.
		klog.SetSlogLogger(slog.New(slog.DiscardHandler))
		s := &server{host: host}
		s.canceled, s.cancel = context.WithCancel(context.Background())
		return edge{s}, nil
	})
}

func (s *server) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: version.Get()}, nil
}

func (s *server) GetSchema(context.Context, *pulumirpc.GetSchemaRequest) (*pulumirpc.GetSchemaResponse, error) {
	return &pulumirpc.GetSchemaResponse{Schema: string(awslbc.Schema)}, nil
}

// DiffConfig never replaces the provider, since that would replace the gates.
func (s *server) DiffConfig(context.Context, *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE}, nil
}

func (s *server) Configure(_ context.Context, req *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	if req.GetUrn() != "" {
		s.self = req.GetUrn() + "::" + cmp.Or(req.GetId(), rpc.UnknownStringValue)
	}
	return &pulumirpc.ConfigureResponse{AcceptSecrets: true, AcceptResources: true, AcceptOutputs: true, SupportsPreview: true}, nil
}

func (s *server) Attach(_ context.Context, req *pulumirpc.PluginAttach) (_ *emptypb.Empty, err error) {
	s.host, err = provider.NewHostClient(req.GetAddress())
	return &emptypb.Empty{}, err
}

func (s *server) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	s.cancel()
	return &emptypb.Empty{}, nil
}

// interruptible returns a context that also ends at Cancel.
func (s *server) interruptible(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.canceled, cancel)
	return ctx, func() { stop(); cancel() }
}

var keepAll = rpc.MarshalOptions{KeepUnknowns: true, KeepSecrets: true, KeepResources: true, KeepOutputValues: true}

// tree converts properties from the wire to a prop tree.
func tree(properties *structpb.Struct) (map[string]any, error) {
	m, err := rpc.UnmarshalProperties(properties, keepAll)
	return prop.FromMap(m), err
}
