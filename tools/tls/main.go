// Command pulumi-resource-tls stands in for the released pulumi-tls plugin where that cannot be
// downloaded. The released plugin is terraform-provider-tls behind Pulumi's bridge; this is the
// same provider behind the dynamic bridge, with the visible differences translated.
package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"time"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
)

// version is the release that this plugin imitates.
const version = "5.6.2"

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "pulumi-resource-tls:", err)
		os.Exit(1)
	}
}

func run() error {
	go exitWithParent(os.Getppid())

	bridge, err := startBridge(context.Background(), os.Args[1:])
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := grpc.NewServer()
	pulumirpc.RegisterResourceProviderServer(server, &provider{bridge: bridge})

	// The engine reads the port from the first line of output.
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	return server.Serve(listener)
}

// exitWithParent covers an engine that is killed before it can stop its plugins.
func exitWithParent(parent int) {
	for os.Getppid() == parent {
		time.Sleep(250 * time.Millisecond)
	}
	os.Exit(1)
}
