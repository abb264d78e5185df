package main

import (
	"context"
	"errors"
	"net"
	"os"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
)

// host is the part of a language host that starts a program. The CLI reaches it through --client,
// as it reaches an inline program of the Automation API.
type host struct {
	pulumirpc.UnimplementedLanguageRuntimeServer
	program program
}

func serveHost(p program) (address string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	// Stopping cancels a Run that is in progress, which kills its program; wait for that.
	server := grpc.NewServer(grpc.WaitForHandlers(true))
	pulumirpc.RegisterLanguageRuntimeServer(server, &host{program: p})
	go func() { _ = server.Serve(listener) }()
	return listener.Addr().String(), server.Stop, nil
}

func (*host) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: "1.0.0"}, nil
}

// GetRequiredPackages reports none: an SDK names its plugin again in each registration.
func (*host) GetRequiredPackages(
	context.Context, *pulumirpc.GetRequiredPackagesRequest,
) (*pulumirpc.GetRequiredPackagesResponse, error) {
	return &pulumirpc.GetRequiredPackagesResponse{}, nil
}

func (h *host) Run(ctx context.Context, request *pulumirpc.RunRequest) (*pulumirpc.RunResponse, error) {
	if len(request.GetArgs()) == 0 {
		return nil, errors.New("the CLI did not pass the engine's address")
	}
	cmd, err := h.program.command(ctx, request, request.GetArgs()[0])
	if err != nil {
		return nil, err
	}
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	response := &pulumirpc.RunResponse{}
	if err := cmd.Run(); err != nil {
		response.Error = "the program failed: " + err.Error()
	}
	return response, nil
}
