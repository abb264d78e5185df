package main

import (
	"github.com/pulumi/pulumi-aws/sdk/v7/go/aws/route53"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/pulumiawslbc/pulumi-awslbc/sdk/go/awslbc"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		lbc, provider, err := newController(ctx)
		if err != nil {
			return err
		}
		ingress, err := newApp(ctx, lbc, provider)
		if err != nil {
			return err
		}

		lb, err := awslbc.NewLoadBalancer(ctx, "shop", &awslbc.LoadBalancerArgs{
			Kind:     awslbc.LoadBalancerKindIngress,
			Metadata: ingress.Metadata,
		}, pulumi.Providers(provider))
		if err != nil {
			return err
		}

		// The domain is that of a public hosted zone in your account: pulumi config set domain example.com
		zone := route53.LookupZoneOutput(ctx, route53.LookupZoneOutputArgs{Name: pulumi.String(config.Require(ctx, "domain"))})

		record, err := route53.NewRecord(ctx, "shop", &route53.RecordArgs{
			ZoneId: zone.ZoneId(),
			Name:   pulumi.String("shop"),
			Type:   pulumi.String("A"),
			Aliases: route53.RecordAliasArray{
				route53.RecordAliasArgs{Name: lb.Hostname, ZoneId: lb.ZoneId, EvaluateTargetHealth: pulumi.Bool(true)},
			},
		})
		if err != nil {
			return err
		}

		ctx.Export("url", pulumi.Sprintf("http://%s", record.Fqdn))
		return nil
	})
}
