package plugin

import (
	"context"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/deploy"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// defaultProvider stands for the ID of the default Kubernetes provider.
const defaultProvider = "default"

// startDefaultProvider makes a call that does nothing. The engine starts a default provider on
// demand, and this lets it do so while the chart is loaded and rendered.
func startDefaultProvider(ctx *pulumi.Context) {
	// A fault that matters shows again when the first object is registered.
	_ = ctx.Invoke("kubernetes:yaml:decode", map[string]any{"text": ""}, &map[string]any{}, pulumi.Version(deploy.KubernetesVersion))
}

// kubernetesProvider returns how the component's Kubernetes provider reaches its cluster, and the
// provider's ID. Both may be unknown at preview: the connection is then nil.
func kubernetesProvider(ctx context.Context, req *pulumirpc.ConstructRequest) (*gate.Connection, any, error) {
	reference, explicit := req.GetProviders()["kubernetes"]
	if !explicit {
		// The default provider's configuration is the stack's.
		config := map[string]any{}
		for key, value := range req.GetConfig() {
			if name, ok := strings.CutPrefix(key, "kubernetes:"); ok {
				config[strings.TrimPrefix(name, "config:")] = value
			}
		}
		return connection(config), defaultProvider, nil
	}

	cut := strings.LastIndex(reference, "::")
	if cut < 0 {
		return nil, nil, fmt.Errorf("%q is not a provider reference", reference)
	}
	var id any = reference[cut+len("::"):]
	if id == prop.UnknownString {
		id = prop.Unknown{}
	}
	state, err := resourceState(ctx, req.GetMonitorEndpoint(), reference[:cut])
	if err != nil {
		return nil, nil, fmt.Errorf("reading the Kubernetes provider's configuration: %w", err)
	}
	config, known := prop.Reveal(state).(map[string]any)
	if !known || prop.Has[prop.Unknown](config) {
		return nil, id, nil
	}
	return connection(config), id, nil
}

func connection(config map[string]any) *gate.Connection {
	text := func(name string) string {
		if config[name] == nil {
			return ""
		}
		return fmt.Sprint(config[name])
	}
	return &gate.Connection{
		Kubeconfig:        text("kubeconfig"),
		Context:           text("context"),
		Cluster:           text("cluster"),
		DeleteUnreachable: text("deleteUnreachable"),
		RenderOnly:        text("renderYamlToDirectory") != "",
	}
}

// resourceState asks the engine for a resource's outputs. It bypasses the SDK, whose Invoke drops
// unknown values and would make an unknown kubeconfig look like the ambient one.
func resourceState(ctx context.Context, monitor, urn string) (any, error) {
	conn, err := grpc.NewClient(monitor, grpc.WithTransportCredentials(insecure.NewCredentials()), rpcutil.GrpcChannelOptions())
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	response, err := pulumirpc.NewResourceMonitorClient(conn).Invoke(ctx, &pulumirpc.ResourceInvokeRequest{
		Tok:  "pulumi:pulumi:getResource",
		Args: &structpb.Struct{Fields: map[string]*structpb.Value{"urn": structpb.NewStringValue(urn)}},
	})
	if err != nil {
		return nil, err
	}
	result, err := tree(response.GetReturn())
	return result["state"], err
}
