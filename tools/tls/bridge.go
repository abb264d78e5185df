package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// startBridge runs the dynamic bridge with the engine's arguments and loads the Terraform
// provider into it. Both are in the libexec folder beside this executable's folder.
func startBridge(ctx context.Context, args []string) (pulumirpc.ResourceProviderClient, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if self, err = filepath.EvalSymlinks(self); err != nil {
		return nil, err
	}
	libexec := filepath.Join(filepath.Dir(self), "..", "libexec")

	bridge := exec.Command(filepath.Join(libexec, "terraform-bridge"), args...)
	bridge.Stderr = os.Stderr
	stdout, err := bridge.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := startGuarded(bridge); err != nil {
		return nil, err
	}
	output := bufio.NewReader(stdout)
	port, err := output.ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("the bridge did not start: %w", err)
	}
	go func() { _, _ = io.Copy(os.Stderr, output) }()

	conn, err := grpc.NewClient("passthrough:///127.0.0.1:"+strings.TrimSpace(port),
		grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	client := pulumirpc.NewResourceProviderClient(conn)
	_, err = client.Parameterize(ctx, &pulumirpc.ParameterizeRequest{
		Parameters: &pulumirpc.ParameterizeRequest_Args{Args: &pulumirpc.ParameterizeRequest_ParametersArgs{
			Args: []string{filepath.Join(libexec, "terraform-provider-tls")},
		}},
	})
	return client, err
}

// startGuarded starts the command in the process group of a shell that kills the group when its
// input closes. The kernel closes that pipe however this program dies, and the engine stops its
// plugins with SIGKILL.
func startGuarded(cmd *exec.Cmd) error {
	// The Terraform provider leaves its socket behind when it is killed.
	temp, err := os.MkdirTemp("", "pulumi-tls-")
	if err != nil {
		return err
	}
	guard := exec.Command("/bin/sh", "-c", `read _; command -p rm -rf "$0"; kill -s KILL 0`, temp)
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := guard.StdinPipe(); err != nil {
		return err
	}
	if err := guard.Start(); err != nil {
		return err
	}
	// Waiting also keeps the pipe from being garbage collected, which would close it.
	go func() { _ = guard.Wait() }()

	cmd.Env = append(os.Environ(), "TMPDIR="+temp)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
	return cmd.Start()
}
