package iam

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Registered by token and with no version, these go to whichever AWS provider the program uses.
// Majors 6 and 7 agree on them.
const (
	roleType        = "aws:iam/role:Role"
	policyType      = "aws:iam/policy:Policy"
	attachmentsType = "aws:iam/rolePolicyAttachmentsExclusive:RolePolicyAttachmentsExclusive"
	associationType = "aws:eks/podIdentityAssociation:PodIdentityAssociation"
	getPartition    = "aws:index/getPartition:getPartition"
)

// child is a resource whose outputs are not needed.
type child struct{ pulumi.CustomResourceState }

// named is a role or a policy.
type named struct {
	pulumi.CustomResourceState
	Arn  pulumi.StringOutput `pulumi:"arn"`
	Name pulumi.StringOutput `pulumi:"name"`
}

// registrar talks to Pulumi on behalf of one component.
type registrar struct {
	ctx      *pulumi.Context
	name     string
	opts     []pulumi.ResourceOption
	children []pulumi.Resource
}

// register adds a child. Its suffix is stored in users' state and must never change.
func (r *registrar) register(token, suffix string, res pulumi.Resource, inputs pulumi.Map, opts ...pulumi.ResourceOption) error {
	if err := r.ctx.RegisterResource(token, r.name+suffix, inputs, res, slices.Concat(r.opts, opts)...); err != nil {
		return fmt.Errorf("registering %s%s: %w", r.name, suffix, err)
	}
	r.children = append(r.children, res)
	return nil
}

func (r *registrar) registered() []pulumi.Resource { return slices.Clone(r.children) }

// partition asks the provider that will create the role. It is unknown at a preview where that
// provider's configuration is.
func (r *registrar) partition() (string, error) {
	options, err := pulumi.NewResourceOptions(r.opts...)
	if err != nil {
		return "", err
	}
	var reply struct {
		Partition string `pulumi:"partition"`
	}
	err = r.ctx.Invoke(getPartition, nil, &reply, pulumi.Parent(options.Parent), pulumi.Provider(options.Provider))
	if err != nil {
		return "", fmt.Errorf("iam.podIdentity needs a working AWS provider; add the aws package to the program "+
			"and configure it, or pass one in the component's providers option: %w", err)
	}
	if reply.Partition == "" && !r.ctx.DryRun() {
		return "", fmt.Errorf("the AWS provider's %s returned no partition", getPartition)
	}
	return cmp.Or(reply.Partition, unknown), nil
}

func (r *registrar) warn(message string) error {
	if message == "" {
		return nil
	}
	options, err := pulumi.NewResourceOptions(r.opts...)
	if err != nil {
		return err
	}
	return r.ctx.Log.Warn(message, &pulumi.LogArgs{Resource: options.Parent})
}

func withTags(tags map[string]string, inputs pulumi.Map) pulumi.Map {
	if len(tags) > 0 {
		values := pulumi.StringMap{}
		for key, value := range tags {
			values[key] = output(value)
		}
		inputs["tags"] = values
	}
	return inputs
}

// extraPolicies is sorted, so that reordering the input changes nothing. Unknowns are not
// duplicates of each other.
func (r Role) extraPolicies() []string {
	return slices.CompactFunc(slices.Sorted(slices.Values(r.PolicyArns)), func(a, b string) bool { return a == b && known(a) })
}
