package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumiawslbc/pulumi-awslbc/sdk/go/awslbc"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		for name, args := range map[string]*awslbc.ControllerArgs{
			"empty": {
				ClusterName:  pulumi.String("prod"),
				Certificates: &awslbc.CertificatesArgs{CertManager: &awslbc.CertManagerArgs{}},
				Iam:          &awslbc.IamArgs{PodIdentity: &awslbc.PodIdentityArgs{}},
			},
			"full": {
				ClusterName:  pulumi.String("prod"),
				Chart:        &awslbc.ChartArgs{Version: pulumi.StringRef("3.7.1")},
				Certificates: &awslbc.CertificatesArgs{KeyAlgorithm: pulumi.String("RSA"), CaGeneration: pulumi.IntRef(2)},
				Iam: &awslbc.IamArgs{Irsa: &awslbc.IrsaArgs{
					OidcProviderArn: pulumi.String("oidc"),
					PolicyArns:      []pulumi.StringInput{pulumi.String("extra").ToStringOutput()},
					Tags:            pulumi.StringMap{"cost_center": pulumi.String("1")},
				}},
				Teardown: awslbc.TeardownArgs{
					Policy:         pulumi.String(awslbc.TeardownPolicyDelete),
					TimeoutSeconds: pulumi.Int(60),
				},
				Values:         pulumi.Map{"env": pulumi.Map{"snake_case": pulumi.String("kept")}, "enableShield": pulumi.Bool(false), "dnsPolicy": nil},
				ValueYamlFiles: pulumi.AssetOrArchiveArray{pulumi.NewStringAsset("logLevel: debug")},
			},
		} {
			lbc, err := awslbc.NewController(ctx, name, args)
			if err != nil {
				return err
			}
			ctx.Export(name, lbc.IngressClassName)
		}

		lb, err := awslbc.NewLoadBalancer(ctx, "web", &awslbc.LoadBalancerArgs{
			Kind:     pulumi.String(awslbc.LoadBalancerKindIngress),
			Metadata: pulumi.Map{"name": pulumi.String("web"), "annotations": pulumi.StringMap{"a.b/c_d": pulumi.String("e")}}.ToMapOutput(),
			Allow:    pulumi.StringArray{pulumi.String(awslbc.AllowanceLoadBalancerReplacement)},
		})
		if err != nil {
			return err
		}
		ctx.Export("balancer", lb.Hostname)

		ctx.Export("kubeconfig", awslbc.GetKubeconfigOutput(ctx, awslbc.GetKubeconfigOutputArgs{
			ClusterName: pulumi.String("prod").ToStringOutput(),
			RoleArn:     pulumi.String("role"),
		}).Kubeconfig())
		ctx.Export("policy", awslbc.GetIamPolicyOutput(ctx, awslbc.GetIamPolicyOutputArgs{
			GlobalAccelerator: pulumi.Bool(true),
		}).Policy())
		return nil
	})
}
