package iam

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/trace"
)

// Registered by token and with no version, these go to whichever AWS provider the program uses.
// Majors 6 and 7 agree on them.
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

// registrar talks to Pulumi on behalf of one component, and gathers the errors.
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
	// The attachments go with the role, and an association with its cluster.
	if token == roleType || token == policyType {
		opts = append(opts, pulumi.Transforms([]pulumi.ResourceTransform{withoutDeletedWith}))
	}
	err := trace.Short(func() error { return r.ctx.RegisterResource(token, r.Name+suffix, inputs, c, opts...) })
	r.children, r.err = append(r.children, c), errors.Join(r.err, err)
	return c
}

// withoutDeletedWith undoes the deletedWith that a child inherits. Given the cluster, that would
// leave the role and its policies in AWS. No option can undo it, since the engine takes an empty one for "inherit".
func withoutDeletedWith(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
	args.Opts.DeletedWith = nil
	return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
}

func providerError(err error) error {
	return fmt.Errorf("iam.podIdentity needs a working AWS provider; add the aws package to the program "+
		"and configure it, or pass one in the component's providers option: %w", err)
}

// partition asks the provider that will create the role. It is unknown at a preview where that
// provider's configuration is.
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

func output(t text) pulumi.StringOutput { return prop.String(t) }

// placed adds the settings that the role and its policies share.
func (r Role) placed(inputs pulumi.Map) pulumi.Map {
	if given(r.Path) {
		inputs["path"] = output(r.Path)
	}
	return r.tagged(inputs)
}

func (r Role) tagged(inputs pulumi.Map) pulumi.Map {
	tags := pulumi.Map{}
	for key, value := range r.Tags.V {
		tags[key] = output(value)
	}
	if r.Tags.Unknown {
		inputs["tags"] = prop.Input(prop.Unknown{})
	} else if len(tags) > 0 {
		inputs["tags"] = tags
	}
	return inputs
}
