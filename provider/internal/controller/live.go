package controller

import (
	"cmp"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// locators are the values that iam fills in, and the flags that they become.
var locators = map[string]string{"region": "aws-region", "vpcId": "aws-vpc-id"}

// fitToCluster fills in a missing region or VPC if the input iam is set. It prefers the values that the running controller
// has.
func (p *prepared) fitToCluster(ctx *pulumi.Context, req Request) error {
	if p.IAM == nil || !p.lacks("region") && !p.lacks("vpcId") {
		return nil
	}
	var running *manifest.Object
	var unread error
	if req.Connection.Live() {
		c, err := kube.Connect(req.Connection.Target, ctx.DryRun(), req.Log)
		if unread = err; err == nil {
			running, err = kube.Get[manifest.Object](ctx.Context(), c, p.rendered.Install.DeploymentRef())
			unread = c.Explain(ctx.Context(), err)
		}
	}
	if unread != nil && !ctx.DryRun() {
		return fmt.Errorf("reading the running controller's region and VPC: %w", unread)
	}
	return p.locate(ctx, *cmp.Or(running, new(manifest.Object)), unread != nil)
}

func (p *prepared) lacks(name string) bool {
	tags, _ := p.given.Values["vpcTags"].(map[string]any)
	v := prop.Reveal(p.given.Values[name])
	return !p.moreValues && (v == nil || v == "") && (name != "vpcId" || len(tags) == 0)
}

// locate fills in the region and the VPC. AWS is asked only for what the running pods do not have.
func (p *prepared) locate(ctx *pulumi.Context, running manifest.Object, unread bool) error {
	filled := false
	fill := func(name string, v prop.Value[string]) {
		if p.lacks(name) && v.Set {
			p.given.Values[name], filled = v.Tree(), true
		}
	}
	for name, flag := range locators {
		value := manifest.Flag(running, flag)
		fill(name, prop.Value[string]{V: value, Marks: prop.Marks{Set: value != "" || unread, Unknown: unread}})
	}

	if p.lacks("region") || p.lacks("vpcId") {
		location, err := iam.Locate(ctx, *p.IAM, p.given.Values, p.site, p.describe)
		if err != nil && !ctx.DryRun() {
			p.warnings.Add("region, vpcId", "could not be filled in, so the pods will ask instance metadata: %v", err)
		}
		// With pods running, a look-up that has failed at preview is not waiting for the cluster to be made.
		if running != nil && (location.Region.Unknown || location.VpcID.Unknown) {
			location = iam.Location{}
		}
		fill("region", location.Region)
		fill("vpcId", location.VpcID)
	}
	if !filled {
		return nil
	}
	return p.render()
}
