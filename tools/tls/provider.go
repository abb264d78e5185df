package main

import (
	"context"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
)

// provider forwards the engine's calls to the bridge, translating the subject on the way.
type provider struct {
	pulumirpc.UnimplementedResourceProviderServer
	bridge pulumirpc.ResourceProviderClient
}

func (p *provider) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: version}, nil
}

func (p *provider) GetSchema(ctx context.Context, _ *pulumirpc.GetSchemaRequest) (*pulumirpc.GetSchemaResponse, error) {
	resp, err := p.bridge.GetSchema(ctx, &pulumirpc.GetSchemaRequest{})
	if err != nil {
		return nil, err
	}
	resp.Schema, err = releasedSchema(resp.GetSchema())
	return resp, err
}

func (p *provider) CheckConfig(ctx context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	return p.bridge.CheckConfig(ctx, req)
}

func (p *provider) DiffConfig(ctx context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	return p.bridge.DiffConfig(ctx, req)
}

func (p *provider) Configure(ctx context.Context, req *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	return p.bridge.Configure(ctx, req)
}

func (p *provider) Invoke(ctx context.Context, req *pulumirpc.InvokeRequest) (*pulumirpc.InvokeResponse, error) {
	return p.bridge.Invoke(ctx, req)
}

func (p *provider) Cancel(ctx context.Context, req *emptypb.Empty) (*emptypb.Empty, error) {
	return p.bridge.Cancel(ctx, req)
}

func (p *provider) Check(ctx context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	toBridged(req.GetOlds(), req.GetNews())
	resp, err := p.bridge.Check(ctx, req)
	toReleased(resp.GetInputs())
	return resp, err
}

func (p *provider) Diff(ctx context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	toBridged(req.GetOlds(), req.GetNews(), req.GetOldInputs())
	req.IgnoreChanges = mapPaths(req.GetIgnoreChanges(), bridgedPath)
	resp, err := p.bridge.Diff(ctx, req)
	if err != nil {
		return nil, err
	}
	resp.Diffs = mapPaths(resp.GetDiffs(), releasedPath)
	resp.Replaces = mapPaths(resp.GetReplaces(), releasedPath)
	detailed := map[string]*pulumirpc.PropertyDiff{}
	for path, diff := range resp.GetDetailedDiff() {
		detailed[releasedPath(path)] = diff
	}
	resp.DetailedDiff = detailed
	return resp, nil
}

func (p *provider) Create(ctx context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	toBridged(req.GetProperties())
	resp, err := p.bridge.Create(ctx, req)
	toReleased(resp.GetProperties())
	return resp, err
}

func (p *provider) Read(ctx context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	toBridged(req.GetProperties(), req.GetInputs())
	resp, err := p.bridge.Read(ctx, req)
	toReleased(resp.GetProperties(), resp.GetInputs())
	return resp, err
}

func (p *provider) Update(ctx context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	toBridged(req.GetOlds(), req.GetNews(), req.GetOldInputs())
	req.IgnoreChanges = mapPaths(req.GetIgnoreChanges(), bridgedPath)
	resp, err := p.bridge.Update(ctx, req)
	toReleased(resp.GetProperties())
	return resp, err
}

func (p *provider) Delete(ctx context.Context, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	toBridged(req.GetProperties(), req.GetOldInputs())
	return p.bridge.Delete(ctx, req)
}
