package iam

import (
	"fmt"
	"path"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Subject is the controller that a role is for.
type Subject struct {
	// Name and Parent identify the component. The children use its AWS provider, and depend on After.
	Name   string
	Parent pulumi.Resource
	After  []pulumi.Resource

	ClusterName, Namespace, ServiceAccount prop.Value[string]
	ChartVersion, AppVersion               string
	// Values are the user's chart values as a prop tree. They are prop.Unknown if a whole values file or the values
	// input is unknown.
	Values any
	Site   Site
	// FirstRole is the location of the first role that the component made, if that is known.
	FirstRole RoleLocation
	// Retained sets retainOnDelete on every child, for a controller that will outlive the component.
	Retained bool
	// Warn shows a message beside the component.
	Warn func(string)
}

// Result is what the rest of the component needs from IAM.
type Result struct {
	RoleArn, RoleName pulumi.StringOutput
	// PolicyArn is the role's main policy. It is set only if Created is true.
	PolicyArn pulumi.StringOutput
	// Created says that the component made the role. PodIdentity says that the pods get the role from a Pod Identity
	// association.
	Created, PodIdentity bool
	// Resources must exist before the pods start, and until they are gone.
	Resources []pulumi.Resource
}

// Register creates the role, the policies and the association that args ask for. args must have been validated. To
// make a role for Pod Identity, it first waits for the AWS provider to report its partition.
func Register(ctx *pulumi.Context, args Args, s Subject) (result Result, err error) {
	r := &registrar{ctx: ctx, Subject: s}
	switch {
	case args.RoleArn.Set:
		result.RoleArn = output(args.RoleArn)
		result.RoleName = output(prop.Derive(func() string { return path.Base(args.RoleArn.V) }, args.RoleArn))
	case args.Irsa != nil:
		provider := args.Irsa.OidcProviderArn
		parsed, _ := arn.Parse(provider.V)
		// The partition is no secret, even if the ARN is one.
		partition := text{V: parsed.Partition, Marks: prop.Marks{Unknown: provider.Unknown}}
		trust := prop.Derive(func() statement { return irsaTrust(provider.V, s) }, provider, s.Namespace, s.ServiceAccount)
		result = r.role(args.Irsa.Role, args.Scope, trust, partition)
	default:
		partition, err := r.partition()
		if err != nil {
			return result, err
		}
		trust := prop.Derive(func() statement { return podIdentityTrust(s) }, s.ClusterName, s.Namespace, s.ServiceAccount)
		result = r.role(*args.PodIdentity, args.Scope, trust, partition)
	}
	if result.PodIdentity = args.PodIdentity != nil; result.PodIdentity {
		inputs := pulumi.Map{
			"clusterName":    output(s.ClusterName),
			"namespace":      output(s.Namespace),
			"serviceAccount": output(s.ServiceAccount),
			"roleArn":        result.RoleArn,
			"tags":           args.PodIdentity.tags(),
		}
		if s.Site.NeedsRegionInput {
			inputs["region"] = output(s.Site.Region)
		}
		// Running pods switch to the association's role at once, so the association waits until a new role has its
		// policies.
		r.register(associationType, associationSuffix, inputs, pulumi.DependsOn(r.children))
	}
	result.Resources = r.children
	return result, r.err
}

const associationSuffix = "-association"

// AssociationAlias returns the alias with which another child of the component takes the place of the Pod Identity
// association in the state.
func AssociationAlias(component string) pulumi.Alias {
	return pulumi.Alias{Type: pulumi.String(associationType), Name: pulumi.String(component + associationSuffix)}
}

// role registers the policies, the role and the attachments between them.
func (r *registrar) role(role Role, scope text, trust prop.Value[statement], partition text) Result {
	ofRole, ofPolicies := r.namings(role)
	policies := r.policies(ofPolicies, role, scope, partition)

	more := role.TrustStatements
	trustPolicy := prop.Derive(func() string { return document(append([]any{trust.V}, more.V...)) }, trust, more, prop.MarksOf(more.V))
	inputs := pulumi.Map{
		"name":                optional(role.Name),
		"path":                optional(role.Path),
		"tags":                role.tags(),
		"permissionsBoundary": optional(role.PermissionsBoundary),
		"assumeRolePolicy":    output(trustPolicy),
		"forceDetachPolicies": pulumi.Bool(true),
	}
	if !given(role.Name) {
		inputs["namePrefix"] = namePrefix(r.Name+ofRole.suffix("-role"), maxRoleName)
	}
	// IAM refuses to delete a role that has a policy attached, or a policy that is attached. So the role is deleted
	// before its policies, and forceDetachPolicies detaches any that remain.
	created := r.registerAt(ofRole, roleType, "-role", inputs, pulumi.DependsOn(r.children))
	r.attach(ofRole, created, policies, role.PolicyArns)
	return Result{RoleArn: created.Arn, RoleName: created.Name, PolicyArn: policies[0].Arn, Created: true}
}

// policy is a managed policy that the component makes.
type policy struct {
	*child
	suffix string
}

// policies registers the role's managed policies, the main one first. The controller's version and the scope decide
// only their documents, so a change of either updates them in place.
func (r *registrar) policies(n naming, role Role, scope, partition text) (policies []policy) {
	add := func(suffix string, content text) {
		policies = append(policies, policy{r.registerAt(n, policyType, suffix, pulumi.Map{
			"namePrefix": namePrefix(r.Name+n.suffix(suffix), maxPolicyName),
			"path":       optional(role.Path),
			"tags":       role.tags(),
			"policy":     output(content),
		}), suffix})
	}

	if role.Policy.Set {
		add(mainPolicy, role.Policy)
	} else {
		tag := prop.Leaf[string](prop.Reveal(prop.At(r.Values, "image", "tag")))
		builtIn := lbc.Policy{
			Controller: runningVersion(tag.V, r.AppVersion, r.ChartVersion),
			Partition:  partition.V,
			Scope:      scope.Or(lbc.ScopeFull).V,
			Cluster:    r.ClusterName.V,
		}
		sources := []prop.Marked{tag, partition, scope, featureGate(r.Values, lbc.GateTaggingAPI)}
		if builtIn.Scope != lbc.ScopeFull {
			sources = append(sources, r.ClusterName)
		}
		if warning := newerWarning(builtIn.Controller); warning != "" {
			r.Warn(warning)
		}
		for _, p := range split(builtIn, featuresOf(r.Values)) {
			add(p.suffix, prop.Derive(func() string { return allowing(p.grants) }, sources...))
		}
	}
	// The main policy is close to IAM's size limit, so the user's statements get a policy of their own.
	if extra := role.extraPolicy(); extra.Set {
		add("-policy-extra", extra)
	}
	return policies
}

// exclusiveType is the type of the one resource that held the role's attachments before 0.3.0.
const exclusiveType = "aws:iam/rolePolicyAttachmentsExclusive:RolePolicyAttachmentsExclusive"

// attach gives each policy an attachment resource of its own, so that policies which others attach to the role are
// left alone. IAM accepts a request to attach a policy that is already attached.
func (r *registrar) attach(n naming, role *child, own []policy, others []text) {
	link := func(suffix string, arn pulumi.StringInput) {
		// If the old attachment were deleted last, replacing it with an identical one would leave the policy
		// detached.
		r.registerAt(n, attachmentType, suffix, pulumi.Map{"role": role.Name, "policyArn": arn}, pulumi.DeleteBeforeReplace(true))
	}
	for _, p := range own {
		link(p.suffix+"-attachment", p.Arn)
	}
	// These attachments are named after their ARNs. If they were named by index, removing one ARN would detach
	// another that is still listed.
	linked := map[string]bool{}
	for i, arn := range others {
		name := manifest.Digest(arn.V)
		if arn.Unknown {
			name = fmt.Sprint("unknown-", i)
		}
		if !linked[name] {
			linked[name] = true
			link("-attachment-"+name, output(arn))
		}
	}
	// Pulumi cannot drop a protected resource from a stack, so this placeholder takes the place of the exclusiveType
	// resource.
	r.register(AttachmentsType, "-attachments", nil, pulumi.Aliases([]pulumi.Alias{{Type: pulumi.String(exclusiveType)}}))
}
