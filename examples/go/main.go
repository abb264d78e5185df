package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/pulumiawslbc/pulumi-awslbc/sdk/go/awslbc"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		cfg := config.New(ctx, "")

		// Unless the pods get an AWS role in another way, also set Iam.
		lbc, err := awslbc.NewController(ctx, "lbc", &awslbc.ControllerArgs{
			ClusterName: pulumi.String(cfg.Require("clusterName")),
			Region:      pulumi.String(cfg.Require("region")),
			VpcId:       pulumi.String(cfg.Require("vpcId")),

			DefaultTargetType:   awslbc.TargetTypeIp,
			PodDisruptionBudget: awslbc.DisruptionBudgetArgs{MaxUnavailable: pulumi.Int(1)},
		})
		if err != nil {
			return err
		}

		ctx.Export("ingressClassName", lbc.IngressClassName)
		return nil
	})
}
