// Command pulumi-resource-aws stands in for the AWS provider in tests. It serves only what the
// component's iam input uses, and calls nothing.
//
// STANDIN_AWS_PARTITION sets the partition (default aws). If STANDIN_AWS_LOG names a file, each
// create, update and delete appends a line of JSON to it: {time, op, type, name}, where name is
// the resource's name in Pulumi. STANDIN_AWS_MAJOR=6 makes it tell its region as that version does.
// It describes a cluster only if STANDIN_AWS_ENDPOINT gives that cluster's endpoint.
package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
)

func main() {
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve() error {
	p := &provider{partition: cmp.Or(os.Getenv("STANDIN_AWS_PARTITION"), "aws"), logFile: os.Getenv("STANDIN_AWS_LOG")}
	p.version6 = os.Getenv("STANDIN_AWS_MAJOR") == "6"
	p.endpoint = os.Getenv("STANDIN_AWS_ENDPOINT")
	handle, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Init: func(server *grpc.Server) error {
		pulumirpc.RegisterResourceProviderServer(server, p)
		return nil
	}})
	if err != nil {
		return err
	}
	fmt.Println(handle.Port)
	return <-handle.Done
}
