package cluster

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

// The released pulumi-aws is this provider behind Pulumi's bridge, with tokens chosen by hand. The
// dynamic bridge derives them from Terraform's names.
var (
	terraformTypes = "aws_iam_role,aws_iam_policy,aws_iam_role_policy_attachment,aws_iam_role_policy_attachments_exclusive," +
		"aws_eks_pod_identity_association,aws_partition,aws_region,aws_eks_cluster"
	bridgedTokens = strings.NewReplacer(
		"aws:iam/role:Role", "aws:index/iamRole:IamRole",
		"aws:iam/policy:Policy", "aws:index/iamPolicy:IamPolicy",
		"aws:iam/rolePolicyAttachment:", "aws:index/iamRolePolicyAttachment:Iam",
		// Stacks of 0.2.0 have this one.
		"aws:iam/rolePolicyAttachmentsExclusive:", "aws:index/iamRolePolicyAttachmentsExclusive:Iam",
		"aws:eks/podIdentityAssociation:", "aws:index/eksPodIdentityAssociation:Eks",
		"aws:eks/getCluster:getCluster", "aws:index/getEksCluster:getEksCluster",
	)
)

// StartTerraformAWS runs the real Terraform AWS provider against moto's endpoint until the cluster stops. It
// returns a port for PULUMI_DEBUG_PROVIDERS, so that all commands share one start of the provider.
func (c *Cluster) StartTerraformAWS(ctx context.Context, endpoint, dir string) (port int, err error) {
	bridge, err := c.startBridge(ctx, endpoint, dir)
	if err != nil {
		return 0, fmt.Errorf("starting the Terraform AWS provider: %w", err)
	}
	intercept := func(ctx context.Context, req any, info *grpc.UnaryServerInfo, unimplemented grpc.UnaryHandler) (any, error) {
		switch path.Base(info.FullMethod) {
		case "Handshake":
			return unimplemented(ctx, req)
		case "Attach", "Cancel":
			// The provider must outlive the command.
			return &emptypb.Empty{}, nil
		case "GetPluginInfo":
			return &pulumirpc.PluginInfo{Version: "7.0.0"}, nil
		}
		// The bridge crashes if a look-up is cancelled, as it is when a command fails early.
		return forward(context.WithoutCancel(ctx), bridge, info.FullMethod, req.(proto.Message))
	}
	return c.serveRPC(func(server *grpc.Server) {
		pulumirpc.RegisterResourceProviderServer(server, pulumirpc.UnimplementedResourceProviderServer{})
	}, grpc.UnaryInterceptor(intercept))
}

func (c *Cluster) serveRPC(register func(*grpc.Server), options ...grpc.ServerOption) (port int, err error) {
	stop := make(chan bool)
	c.cleanups.add(func() { close(stop) })
	handle, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Cancel: stop, Options: options, Init: func(server *grpc.Server) error {
		register(server)
		return nil
	}})
	return handle.Port, err
}

// deafEngine takes the bridge's logs. The bridge cannot run without an engine, and ends when that does.
type deafEngine struct {
	pulumirpc.UnimplementedEngineServer
}

func (deafEngine) Log(context.Context, *pulumirpc.LogRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func forward(ctx context.Context, bridge *grpc.ClientConn, method string, req proto.Message) (any, error) {
	message := req.ProtoReflect()
	for _, name := range []protoreflect.Name{"urn", "type", "tok"} {
		if field := message.Descriptor().Fields().ByName(name); field != nil {
			message.Set(field, protoreflect.ValueOfString(bridgedTokens.Replace(message.Get(field).String())))
		}
	}
	if path.Base(method) != "Invoke" {
		// An empty message keeps the fields that it does not know, so it carries any reply.
		reply := &emptypb.Empty{}
		return reply, bridge.Invoke(ctx, method, req, reply)
	}
	reply := &pulumirpc.InvokeResponse{}
	err := bridge.Invoke(ctx, method, req, reply)
	// pulumi-aws gives this list of one as an object.
	if configs := reply.GetReturn().GetFields()["vpcConfigs"].GetListValue().GetValues(); len(configs) == 1 {
		reply.Return.Fields["vpcConfig"] = configs[0]
	}
	return reply, err
}

func (c *Cluster) startBridge(ctx context.Context, endpoint, dir string) (*grpc.ClientConn, error) {
	env, err := c.awsEnvironment(endpoint)
	if err != nil {
		return nil, err
	}
	engine, err := c.serveRPC(func(server *grpc.Server) { pulumirpc.RegisterEngineServer(server, deafEngine{}) })
	if err != nil {
		return nil, err
	}
	env = append(env, "AWS_REGION="+Region, "HOME="+dir, "TMPDIR="+dir)
	p, err := startProcess("../libexec/terraform-bridge", []string{loopback(engine)}, env, filepath.Join(dir, "bridge.log"))
	if err != nil {
		return nil, err
	}
	c.cleanups.add(p.kill)
	var port int
	err = p.await(ctx, func(context.Context) error {
		log, err := os.ReadFile(p.log)
		if err == nil {
			port, err = strconv.Atoi(strings.TrimSpace(string(log)))
		}
		return err
	})
	if err != nil {
		return nil, err
	}

	conn, err := grpc.NewClient("passthrough:///"+loopback(port), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	c.cleanups.add(func() { _ = conn.Close() })
	args := []string{filepath.Join(toolchain.Dir(), "libexec", "aws", "terraform-provider-aws"), "--include=" + terraformTypes}
	_, err = pulumirpc.NewResourceProviderClient(conn).Parameterize(ctx, &pulumirpc.ParameterizeRequest{
		Parameters: &pulumirpc.ParameterizeRequest_Args{Args: &pulumirpc.ParameterizeRequest_ParametersArgs{Args: args}},
	})
	if err != nil {
		log, _ := os.ReadFile(p.log)
		return nil, fmt.Errorf("%w; the bridge's log:\n%s", err, log)
	}
	return conn, nil
}
