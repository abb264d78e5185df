// Command driver runs a Pulumi operation on the program in its own folder, with no language host
// installed for Go, Node.js or Python.
//
//	driver <up|preview|refresh|destroy> <stack> [flags for pulumi]
//
// It creates the stack if need be. Pulumi's output goes to standard error, and on success standard
// output is one line: {"changes": {"create": 2}, "outputs": {"name": "value"}}.
//
// The backend, the passphrase and Pulumi's home come from the environment, as do these:
//
//	DRIVER_CONFIG   the stack's config, as a JSON object
//	DRIVER_PROJECT  a project name to use in place of the one in Pulumi.yaml
//	DRIVER_PROGRAM  a program file to run in place of the folder's own
//
// It writes nothing in its folder, so several stacks can run from one folder at once.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "driver:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) < 2 || !slices.Contains([]string{"up", "preview", "refresh", "destroy"}, args[0]) {
		return errors.New("usage: driver <up|preview|refresh|destroy> <stack> [flags for pulumi]")
	}
	operation, stackName, flags := args[0], args[1], args[2:]

	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := loadProgram(filepath.Dir(self))
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "awslbc-driver-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	stack, err := openStack(ctx, scratch, stackName, program)
	if err != nil {
		return err
	}
	if program.runtime != "yaml" {
		address, stop, err := serveHost(program)
		if err != nil {
			return err
		}
		defer stop()
		flags = append([]string{"--client", address}, flags...)
	}
	result, err := stack.perform(ctx, operation, flags)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}
