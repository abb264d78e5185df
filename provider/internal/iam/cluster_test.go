package iam

import (
	"cmp"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

func TestLocateFillsInOnlyWhatIsLeftOutAndCertain(t *testing.T) {
	cluster := tree{
		"arn":        "arn:aws:eks:us-east-2:111122223333:cluster/prod",
		"vpcConfig":  tree{"vpcId": "vpc-1"},
		"identities": []any{tree{"oidcs": []any{tree{"issuer": "https://" + issuer}}}},
	}
	irsa := func(arn string) *Args { return &Args{Irsa: &Irsa{OidcProviderArn: of(arn)}} }
	region, vpc := of("us-east-2"), of("vpc-1")
	for name, c := range map[string]struct {
		args     *Args
		values   tree
		provider string
		aws      *engine
		want     Location
		calls    int
		err      string
	}{
		"Pod Identity":                {want: Location{region, vpc}, calls: 1},
		"IRSA":                        {args: irsa(providerIn("aws")), want: Location{region, vpc}, calls: 1},
		"a region is given":           {values: tree{"region": "us-east-2"}, want: Location{VpcID: vpc}, calls: 1},
		"the VPC is found by tags":    {values: tree{"vpcTags": tree{"Name": "prod"}}, want: Location{Region: region}, calls: 1},
		"both are given":              {values: tree{"region": "us-east-2", "vpcId": prop.Unknown{}}},
		"a role and no AWS provider":  {args: &Args{RoleArn: of(testRole)}, provider: "kubernetes"},
		"a role and an AWS provider":  {args: &Args{RoleArn: of(testRole)}, provider: "aws", want: Location{region, vpc}, calls: 1},
		"a namesake in a region":      {values: tree{"region": "eu-west-1"}, calls: 1, err: "another cluster"},
		"a namesake by its issuer":    {args: irsa(providerIn("aws") + "C3"), calls: 1, err: "another cluster"},
		"a refusal":                   {aws: &engine{partition: "aws"}, calls: 1, err: "AccessDenied"},
		"a cluster that is not there": {aws: &engine{partition: "aws", preview: true}, want: Location{unknown, unknown}, calls: 1, err: "describe"},
		"an unconfigured provider":    {aws: &engine{preview: true}, want: Location{unknown, unknown}, calls: 1},
		"an unknown name":             {aws: &engine{preview: true}, values: tree{"clusterName": prop.Unknown{}}, want: Location{unknown, unknown}},
	} {
		t.Run(name, func(t *testing.T) {
			e, values := cmp.Or(c.aws, &engine{partition: "aws", cluster: cluster}), tree{"clusterName": "prod"}
			for key, value := range c.values {
				values[key] = value
			}
			require.NoError(t, pulumi.RunErr(func(ctx *pulumi.Context) error {
				var providers []pulumi.ProviderResource
				if c.provider != "" {
					providers = append(providers, &struct{ pulumi.ProviderResourceState }{})
					require.NoError(t, ctx.RegisterResource("pulumi:providers:"+c.provider, "mine", nil, providers[0]))
				}
				args, site := *cmp.Or(c.args, &Args{PodIdentity: &Role{}}), Site{Region: prop.Leaf[string](values["region"])}
				found, err := Locate(ctx, args, values, site, Describer(ctx, args, prop.Leaf[string](values["clusterName"]), site, providers))
				assert.Equal(t, c.want, found)
				if c.err == "" {
					return err
				}
				assert.ErrorContains(t, err, c.err)
				return nil
			}, pulumi.WithMocks("project", "stack", e), func(info *pulumi.RunInfo) { info.DryRun = e.preview }))
			require.Len(t, e.calls, c.calls)
			if c.provider == "aws" {
				assert.Contains(t, e.calls[0].Provider, "::mine::")
			}
		})
	}
}

func TestAnAssociationIsNeverLeftToAnotherRegion(t *testing.T) {
	six, seven := tree{"name": "us-east-2"}, tree{"name": "us-east-2", "region": "us-east-2"}
	for name, c := range map[string]struct {
		args   *Args
		region text
		aws    *engine
		abroad bool
		err    string
	}{
		"the provider's own":       {region: of("us-east-2"), aws: &engine{partition: "aws", region: seven}},
		"another, in version 7":    {region: of("eu-west-1"), aws: &engine{partition: "aws", region: seven}, abroad: true},
		"another, in version 6":    {region: of("eu-west-1"), aws: &engine{partition: "aws", region: six}, err: "pass a provider for eu-west-1"},
		"no answer at up":          {region: of("eu-west-1"), aws: &engine{}, err: "iam.podIdentity"},
		"an unconfigured provider": {region: of("eu-west-1"), aws: &engine{preview: true}},
		"an unknown region":        {region: unknown, aws: &engine{partition: "aws", region: six, preview: true}},
		"IRSA, which is global":    {args: &Args{Irsa: &Irsa{}}, region: of("eu-west-1"), aws: &engine{partition: "aws", region: six}},
	} {
		require.NoError(t, pulumi.RunErr(func(ctx *pulumi.Context) error {
			site, err := FindSite(ctx, *cmp.Or(c.args, &Args{PodIdentity: &Role{}}), c.region, nil)
			assert.Equal(t, Site{c.region, c.abroad}, site, name)
			if c.err == "" {
				return err
			}
			assert.ErrorContains(t, err, c.err, name)
			return nil
		}, pulumi.WithMocks("project", "stack", c.aws), func(info *pulumi.RunInfo) { info.DryRun = c.aws.preview }))
	}
}
