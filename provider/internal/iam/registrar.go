package iam

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/trace"
)

// The children are registered by type token and with no version, so they go to whichever AWS provider the program
// uses. Versions 6 and 7 of that provider have the same tokens.
const (
	roleType        = "aws:iam/role:Role"
	policyType      = "aws:iam/policy:Policy"
	attachmentType  = "aws:iam/rolePolicyAttachment:RolePolicyAttachment"
	associationType = "aws:eks/podIdentityAssociation:PodIdentityAssociation"
	getPartition    = "aws:index/getPartition:getPartition"
	getRegion       = "aws:index/getRegion:getRegion"
	getCluster      = "aws:eks/getCluster:getCluster"
)

// child has the outputs of a role or a policy.
type child struct {
	pulumi.CustomResourceState
	Arn  pulumi.StringOutput `pulumi:"arn"`
	Name pulumi.StringOutput `pulumi:"name"`
}

// registrar registers the IAM children of one component, and collects the errors.
type registrar struct {
	ctx *pulumi.Context
	Subject
	children []pulumi.Resource
	err      error
}

// register adds a child. Its suffix is stored in users' state and must never change.
func (r *registrar) register(token, suffix string, inputs pulumi.Map, opts ...pulumi.ResourceOption) *child {
	c := &child{}
	opts = append(opts, pulumi.Parent(r.Parent), pulumi.DependsOn(r.After))
	if r.Retained {
		opts = append(opts, pulumi.RetainOnDelete(true))
	}
	// Only the role and the policies need this. Deleting the role removes its attachments, and deleting the cluster
	// removes its associations.
	if token == roleType || token == policyType {
		opts = append(opts, pulumi.Transforms([]pulumi.ResourceTransform{withoutDeletedWith}))
	}
	err := trace.Short(func() error { return r.ctx.RegisterResource(token, r.Name+suffix, inputs, c, opts...) })
	r.children, r.err = append(r.children, c), errors.Join(r.err, err)
	return c
}

// withoutDeletedWith removes the deletedWith option that a child inherits from the component. If that option names
// the cluster, a destroy would leave the role and its policies in AWS. It takes a transform, because the engine reads
// an empty option as "inherit".
func withoutDeletedWith(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
	args.Opts.DeletedWith = nil
	return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
}

func providerError(err error) error {
	return fmt.Errorf("iam.podIdentity needs a working AWS provider; add the aws package to the program "+
		"and configure it, or pass one in the component's providers option: %w", err)
}

// partition asks the AWS provider that will create the role for its partition. The result is unknown at a preview
// that does not know the provider's configuration.
func (r *registrar) partition() (text, error) {
	var reply struct {
		Partition string `pulumi:"partition"`
	}
	switch err := r.ctx.Invoke(getPartition, nil, &reply, pulumi.Parent(r.Parent)); {
	case err != nil:
		return text{}, providerError(err)
	case reply.Partition != "":
		return prop.Of(reply.Partition), nil
	case r.ctx.DryRun():
		return unknown, nil
	}
	return text{}, fmt.Errorf("the AWS provider's %s returned no partition", getPartition)
}

// output turns an input into an output that keeps its marks.
var output = prop.String

// optional returns nil for an input that was not given. Pulumi leaves nil inputs out.
func optional(t text) pulumi.Input {
	if !given(t) {
		return nil
	}
	return output(t)
}

// tags returns the tags input of the role, the policies and the association, or nil if there are no tags.
func (r Role) tags() pulumi.Input {
	if r.Tags.Unknown {
		return pulumi.UnsafeUnknownOutput(nil)
	}
	if len(r.Tags.V) == 0 {
		return nil
	}
	tags := pulumi.Map{}
	for key, value := range r.Tags.V {
		tags[key] = output(value)
	}
	return tags
}
