package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

// region is the provider's own, and that of the local cluster.
const region = "us-west-2"

type provider struct {
	pulumirpc.UnimplementedResourceProviderServer
	partition, logFile, endpoint string
	version6                     bool
}

func (*provider) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: "7.0.0"}, nil
}

// GetSchema describes only the provider, so that a YAML program can make an explicit one.
func (*provider) GetSchema(context.Context, *pulumirpc.GetSchemaRequest) (*pulumirpc.GetSchemaResponse, error) {
	return &pulumirpc.GetSchemaResponse{
		Schema: `{"name": "aws", "version": "7.0.0", "provider": {"inputProperties": {"region": {"type": "string"}}}}`,
	}, nil
}

// Configure leaves secrets to the engine. It takes part in previews, as the real provider does, so
// that the name and ARN of a resource that is only updated stay known.
func (*provider) Configure(context.Context, *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	return &pulumirpc.ConfigureResponse{SupportsPreview: true}, nil
}

func (*provider) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func (p *provider) Invoke(_ context.Context, req *pulumirpc.InvokeRequest) (*pulumirpc.InvokeResponse, error) {
	var reply properties
	switch req.GetTok() {
	case "aws:index/getPartition:getPartition":
		reply = properties{"id": p.partition, "partition": p.partition}
	case "aws:index/getRegion:getRegion":
		reply = properties{"id": region, "name": region}
		if !p.version6 {
			reply["region"] = region
		}
	case "aws:eks/getCluster:getCluster":
		if p.endpoint == "" {
			return nil, errors.New("the stand-in AWS provider knows no cluster")
		}
		reply = properties{
			"arn":      fmt.Sprintf("arn:%s:eks:%s:%s:cluster/%s", p.partition, region, account, req.GetArgs().AsMap()["name"]),
			"endpoint": p.endpoint, "vpcConfig": properties{"vpcId": "vpc-0123456789abcdef0"},
			"identities": []any{properties{"oidcs": []any{properties{"issuer": "https://oidc.eks." + region + ".amazonaws.com/id/A1B2"}}}},
		}
	default:
		return nil, fmt.Errorf("the stand-in AWS provider does not serve %s", req.GetTok())
	}
	result, err := structpb.NewStruct(reply)
	return &pulumirpc.InvokeResponse{Return: result}, err
}

func (*provider) Check(_ context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	k, err := kindOf(req.GetUrn())
	if err != nil {
		return nil, err
	}
	news := req.GetNews().AsMap()
	k.autoName(req.GetUrn(), req.GetOlds().AsMap(), news)
	var reply pulumirpc.CheckResponse
	for key, reason := range k.faults(news) {
		reply.Failures = append(reply.Failures, &pulumirpc.CheckFailure{Property: key, Reason: reason})
	}
	reply.Inputs, err = structpb.NewStruct(news)
	return &reply, err
}

func (*provider) Diff(_ context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	k, err := kindOf(req.GetUrn())
	if err != nil {
		return nil, err
	}
	olds, news := req.GetOldInputs().AsMap(), req.GetNews().AsMap()
	reply := pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE}
	for _, key := range slices.Concat(k.required, k.optional) {
		if reflect.DeepEqual(olds[key], news[key]) {
			continue
		}
		reply.Changes, reply.Diffs = pulumirpc.DiffResponse_DIFF_SOME, append(reply.Diffs, key)
		if slices.Contains(k.replaces, key) {
			reply.Replaces = append(reply.Replaces, key)
		}
	}
	// The bridge does this to a resource with a chosen name, even when the name is what changed.
	reply.DeleteBeforeReplace = len(reply.Replaces) > 0 && namedByUser(req.GetUrn(), news)
	return &reply, nil
}

func (p *provider) Create(_ context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	k, err := kindOf(req.GetUrn())
	if err != nil {
		return nil, err
	}
	if req.GetPreview() {
		return &pulumirpc.CreateResponse{Properties: req.GetProperties()}, nil
	}
	state := req.GetProperties().AsMap()
	id, chosen := k.identify(p.partition, state)
	maps.Copy(state, chosen)
	outputs, err := structpb.NewStruct(state)
	return &pulumirpc.CreateResponse{Id: id, Properties: outputs}, errors.Join(err, p.record("create", req.GetUrn()))
}

func (*provider) Read(_ context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	return &pulumirpc.ReadResponse{Id: req.GetId(), Properties: req.GetProperties(), Inputs: req.GetInputs()}, nil
}

func (p *provider) Update(_ context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	state := req.GetOlds().AsMap()
	for key := range req.GetOldInputs().GetFields() {
		delete(state, key)
	}
	maps.Copy(state, req.GetNews().AsMap())
	outputs, err := structpb.NewStruct(state)
	if err == nil && !req.GetPreview() {
		err = p.record("update", req.GetUrn())
	}
	return &pulumirpc.UpdateResponse{Properties: outputs}, err
}

func (p *provider) Delete(_ context.Context, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, p.record("delete", req.GetUrn())
}

func (p *provider) record(op, urn string) error {
	if p.logFile == "" {
		return nil
	}
	file, err := os.OpenFile(p.logFile, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	// One write in append mode, so that lines from parallel steps do not mix.
	err = json.NewEncoder(file).Encode(properties{
		"time": time.Now(), "op": op, "type": resource.URN(urn).Type(), "name": resource.URN(urn).Name(),
	})
	return errors.Join(err, file.Close())
}
