package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// kubernetesProvider returns the URN of the component's Kubernetes provider, or "" for the default
// one, and how it reaches its cluster. The connection is nil at a preview that does not know it.
func kubernetesProvider(ctx context.Context, req *pulumirpc.ConstructRequest) (string, *kube.Connection, error) {
	reference, explicit := req.GetProviders()["kubernetes"]
	if !explicit {
		// The default provider's configuration is the stack's.
		config := map[string]any{}
		for key, value := range req.GetConfig() {
			if name, ok := strings.CutPrefix(key, "kubernetes:"); ok {
				config[strings.TrimPrefix(name, "config:")] = value
			}
		}
		return "", connection(config), nil
	}

	urn := reference[:max(strings.LastIndex(reference, "::"), 0)]
	state, err := resourceState(ctx, req.GetMonitorEndpoint(), urn)
	if err != nil {
		return "", nil, fmt.Errorf("reading the Kubernetes provider's configuration: %w", err)
	}
	config, known := prop.Reveal(state).(map[string]any)
	if !known || prop.Has[prop.Unknown](config) {
		return urn, nil, nil
	}
	return urn, connection(config), nil
}

func connection(config map[string]any) *kube.Connection {
	// A boolean, or a kubeconfig that is an object, counts as its JSON, as it does for the provider.
	text := func(name string) string {
		if s, ok := config[name].(string); ok || config[name] == nil {
			return s
		}
		encoded, _ := json.Marshal(config[name])
		return string(encoded)
	}
	return &kube.Connection{
		Target:                kube.Target{Kubeconfig: text("kubeconfig"), Context: text("context"), Cluster: text("cluster")},
		ClusterIdentifier:     text("clusterIdentifier"),
		DeleteUnreachable:     text("deleteUnreachable"),
		SkipUpdateUnreachable: text("skipUpdateUnreachable"),
		UpsertExistingObjects: text("upsertExistingObjects"),
		RenderOnly:            text("renderYamlToDirectory") != "",
	}
}

// resourceState asks the engine for a resource's outputs.
func resourceState(ctx context.Context, monitor, urn string) (any, error) {
	result, err := callEngine(ctx, monitor, "", "pulumi:pulumi:getResource", map[string]any{"urn": urn})
	return result["state"], err
}

// warmDiscovery has an explicit Kubernetes provider read the cluster's discovery while the chart is rendered. The provider
// would do that only for the first object, which comes after the preflight gate. Asking it to decode a custom
// resource makes it read the discovery, and changes nothing. Errors are ignored, since the first object reports them.
func warmDiscovery(ctx context.Context, req *pulumirpc.ConstructRequest) {
	_, _ = callEngine(ctx, req.GetMonitorEndpoint(), req.GetProviders()["kubernetes"], "kubernetes:yaml:decode",
		map[string]any{"text": "apiVersion: " + lbc.ELBAPIVersion + "\nkind: IngressClassParams", "defaultNamespace": "default"})
}

// callEngine calls a function through the engine. It bypasses the SDK, whose Invoke drops unknown values and
// would make an unknown kubeconfig look like the ambient one.
func callEngine(ctx context.Context, monitor, provider, token string, args map[string]any) (map[string]any, error) {
	conn, err := grpc.NewClient(monitor, grpc.WithTransportCredentials(insecure.NewCredentials()), rpcutil.GrpcChannelOptions())
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	// The arguments are strings, so they can be encoded.
	encoded, _ := structpb.NewStruct(args)
	response, err := pulumirpc.NewResourceMonitorClient(conn).Invoke(ctx, &pulumirpc.ResourceInvokeRequest{Tok: token, Provider: provider, Args: encoded})
	if err != nil {
		return nil, err
	}
	return tree(response.GetReturn())
}
