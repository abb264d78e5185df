package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

//go:embed launch.py
var pythonLauncher string

// command returns the process that runs the unmodified program against the engine.
func (p program) command(ctx context.Context, request *pulumirpc.RunRequest, engine string) (*exec.Cmd, error) {
	env, err := programEnv(request, engine)
	if err != nil {
		return nil, err
	}
	var cmd *exec.Cmd
	switch p.runtime {
	case "go":
		// A prebuilt binary saves linking at every run.
		binary := filepath.Join(p.dir, "program")
		if _, err := os.Stat(binary); err == nil && p.entry == "" {
			cmd = exec.CommandContext(ctx, binary)
		} else {
			cmd = exec.CommandContext(ctx, "go", "run", cmp.Or(p.entry, "."))
		}
	case "python":
		cmd = exec.CommandContext(ctx, filepath.Join(p.dir, "venv", "bin", "python"),
			"-B", "-c", pythonLauncher, cmp.Or(p.entry, p.dir))
	case "nodejs":
		modules := filepath.Join(p.dir, "node_modules")
		cmd = exec.CommandContext(ctx, "node", filepath.Join(modules, "@pulumi", "pulumi", "cmd", "run"),
			"--monitor="+request.GetMonitorAddress(), "--engine="+engine,
			"--organization="+request.GetOrganization(), "--project="+request.GetProject(), "--stack="+request.GetStack(),
			"--dry-run="+strconv.FormatBool(request.GetDryRun()), fmt.Sprint("--parallel=", request.GetParallel()),
			cmp.Or(p.entry, p.dir))
		// NODE_PATH lets a program from elsewhere use this folder's packages.
		env = append(env, "NODE_PATH="+modules,
			"PULUMI_NODEJS_TYPESCRIPT="+strconv.FormatBool(filepath.Ext(p.entry) != ".js"))
	default:
		return nil, fmt.Errorf("cannot run a program of runtime %q", p.runtime)
	}
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), env...)
	return cmd, nil
}

func programEnv(request *pulumirpc.RunRequest, engine string) ([]string, error) {
	// The SDKs cannot read a JSON null, which is what a nil map or slice would become.
	values := map[string]string{}
	maps.Copy(values, request.GetConfig())
	config, err := json.Marshal(values)
	if err != nil {
		return nil, err
	}
	secretKeys, err := json.Marshal(append([]string{}, request.GetConfigSecretKeys()...))
	if err != nil {
		return nil, err
	}
	return []string{
		"PULUMI_MONITOR=" + request.GetMonitorAddress(),
		"PULUMI_ENGINE=" + engine,
		"PULUMI_ORGANIZATION=" + request.GetOrganization(),
		"PULUMI_PROJECT=" + request.GetProject(),
		"PULUMI_STACK=" + request.GetStack(),
		"PULUMI_DRY_RUN=" + strconv.FormatBool(request.GetDryRun()),
		fmt.Sprint("PULUMI_PARALLEL=", request.GetParallel()),
		"PULUMI_CONFIG=" + string(config),
		"PULUMI_CONFIG_SECRET_KEYS=" + string(secretKeys),
	}, nil
}
