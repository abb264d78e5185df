package main

import (
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	networkingv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/networking/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/sdk/go/awslbc"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		ingress, err := networkingv1.NewIngress(ctx, "shop", &networkingv1.IngressArgs{
			// awslbc.LoadBalancer does the waiting, and fails with the controller's reason.
			Metadata: metav1.ObjectMetaArgs{Annotations: pulumi.StringMap{"pulumi.com/skipAwait": pulumi.String("true")}},
			Spec: networkingv1.IngressSpecArgs{
				IngressClassName: pulumi.String("alb"),
				DefaultBackend: networkingv1.IngressBackendArgs{
					Service: networkingv1.IngressServiceBackendArgs{
						Name: pulumi.String("shop"),
						Port: networkingv1.ServiceBackendPortArgs{Number: pulumi.Int(80)},
					},
				},
			},
		})
		if err != nil {
			return err
		}

		lb, err := awslbc.NewLoadBalancer(ctx, "shop", &awslbc.LoadBalancerArgs{
			Kind:     awslbc.LoadBalancerKindIngress,
			Metadata: ingress.Metadata,
		})
		if err != nil {
			return err
		}

		ctx.Export("hostname", lb.Hostname)
		return nil
	})
}
