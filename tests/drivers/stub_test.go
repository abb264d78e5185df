package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

const pluginName = "pulumi-resource-awslbc"

// TestMain lets the test binary stand in for the plugin, through a link with the plugin's name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != pluginName {
		os.Exit(m.Run())
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	server := grpc.NewServer()
	pulumirpc.RegisterResourceProviderServer(server, echoPlugin{})
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	if err := server.Serve(listener); err != nil {
		panic(err)
	}
}

// echoPlugin answers with the inputs that reached it, as JSON in a string output.
type echoPlugin struct {
	pulumirpc.UnimplementedResourceProviderServer
}

func echo(inputs *structpb.Struct, outputs ...string) (*structpb.Struct, error) {
	text, err := inputs.MarshalJSON()
	fields := map[string]*structpb.Value{}
	for _, name := range outputs {
		fields[name] = structpb.NewStringValue(string(text))
	}
	return &structpb.Struct{Fields: fields}, err
}

func (echoPlugin) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{}, nil
}

func (echoPlugin) GetSchema(context.Context, *pulumirpc.GetSchemaRequest) (*pulumirpc.GetSchemaResponse, error) {
	schema, err := os.ReadFile(os.Getenv("STUB_SCHEMA"))
	return &pulumirpc.GetSchemaResponse{Schema: string(schema)}, err
}

func (echoPlugin) Configure(context.Context, *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	return &pulumirpc.ConfigureResponse{AcceptSecrets: true}, nil
}

func (echoPlugin) Invoke(_ context.Context, request *pulumirpc.InvokeRequest) (*pulumirpc.InvokeResponse, error) {
	result, err := echo(request.GetArgs(), "kubeconfig", "policy")
	return &pulumirpc.InvokeResponse{Return: result}, err
}

func (echoPlugin) Construct(ctx context.Context, request *pulumirpc.ConstructRequest) (*pulumirpc.ConstructResponse, error) {
	monitor, err := grpc.NewClient(request.GetMonitorEndpoint(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	defer func() { _ = monitor.Close() }()
	component, err := pulumirpc.NewResourceMonitorClient(monitor).RegisterResource(ctx,
		&pulumirpc.RegisterResourceRequest{Type: request.GetType(), Name: request.GetName(), Parent: request.GetParent()})
	if err != nil {
		return nil, err
	}
	// The TypeScript SDK adds this input, which the plugin takes out before it reads the others.
	delete(request.GetInputs().GetFields(), "namedProviders")
	state, err := echo(request.GetInputs(), "ingressClassName", "hostname")
	return &pulumirpc.ConstructResponse{Urn: component.GetUrn(), State: state}, err
}
