package iam

import (
	"path"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Subject is the controller that a role is for.
type Subject struct {
	// Name and Parent are the component's, whose AWS provider the children get. They wait for After.
	Name   string
	Parent pulumi.Resource
	After  []pulumi.Resource

	ClusterName, Namespace, ServiceAccount prop.Value[string]
	ChartVersion, AppVersion               string
	// Values are the user's chart values as a prop tree, or prop.Unknown if a whole layer of them is.
	Values any
	Site   Site
	// FirstRole is the location of the first role that the component made, if that is known.
	FirstRole install.RoleLocation
	// Retained has Pulumi leave in AWS all that is made here, for a controller that outlives the component.
	Retained bool
	// Warn shows a message beside the component.
	Warn func(string)
}

// Result is what the rest of the component needs from IAM.
type Result struct {
	RoleArn, RoleName pulumi.StringOutput
	// PolicyArn is the role's main policy. It is set only if Created is.
	PolicyArn pulumi.StringOutput
	// Created says that the role is the component's, and PodIdentity that an association gives it to the pods.
	Created, PodIdentity bool
	// Resources must exist before the pods start, and until they are gone.
	Resources []pulumi.Resource
}

// Register creates what validated args ask for. To make a role for Pod Identity, it waits for the
// AWS provider to tell its partition.
func Register(ctx *pulumi.Context, args Args, s Subject) (result Result, err error) {
	r := &registrar{ctx: ctx, Subject: s}
	switch {
	case args.RoleArn.Set:
		result.RoleArn = output(args.RoleArn)
		result.RoleName = output(prop.Derive(func() string { return path.Base(args.RoleArn.V) }, args.RoleArn))
	case args.Irsa != nil:
		provider := args.Irsa.OidcProviderArn
		partition := prop.Of("")
		partition.V, _, _ = splitARN(provider.V, "oidc-provider")
		partition.Unknown = provider.Unknown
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
		inputs := args.PodIdentity.tagged(pulumi.Map{
			"clusterName":    output(s.ClusterName),
			"namespace":      output(s.Namespace),
			"serviceAccount": output(s.ServiceAccount),
			"roleArn":        result.RoleArn,
		})
		if s.Site.Abroad {
			inputs["region"] = output(s.Site.Region)
		}
		// Running pods follow the association, so it turns to a new role only once that has its policies.
		r.register(associationType, associationSuffix, inputs, pulumi.DependsOn(r.children))
	}
	result.Resources = r.children
	return result, r.err
}

const associationSuffix = "-association"

// AssociationAlias lets another child of the component take the place of its Pod Identity association.
func AssociationAlias(component string) pulumi.Alias {
	return pulumi.Alias{Type: pulumi.String(associationType), Name: pulumi.String(component + associationSuffix)}
}

// role registers the policies, the role and the links between them.
func (r *registrar) role(role Role, scope text, trust prop.Value[statement], partition text) Result {
	ofRole, ofPolicies := r.variants(role)
	own := r.policies(ofPolicies, role, scope, partition)

	more := revealed(role.TrustStatements)
	trusted := prop.Derive(func() string { return document(append([]any{trust.V}, more.V...)...) }, trust, more)
	inputs := role.placed(pulumi.Map{"assumeRolePolicy": output(trusted), "forceDetachPolicies": pulumi.Bool(true)})
	if given(role.Name) {
		inputs["name"] = output(role.Name)
	} else if prefix := namePrefix(r.Name+ofRole.suffix("-role"), maxRoleName); prefix != "" {
		inputs["namePrefix"] = pulumi.String(prefix)
	}
	if given(role.PermissionsBoundary) {
		inputs["permissionsBoundary"] = output(role.PermissionsBoundary)
	}
	// IAM refuses to delete a role that has a policy, or a policy that is attached. So the role
	// detaches what is left as it goes, and goes before the policies.
	created := r.registerVariant(ofRole, roleType, "-role", inputs, pulumi.DependsOn(r.children))
	r.attach(ofRole, created, own, role.PolicyArns)
	return Result{RoleArn: created.Arn, RoleName: created.Name, PolicyArn: own[0].Arn, Created: true}
}

// policy is one of the role's own.
type policy struct {
	*child
	suffix string
}

// policies registers the role's own policies, the main one first. Only their documents follow the
// controller and the scope, so a change to either updates them in place.
func (r *registrar) policies(v variant, role Role, scope, partition text) (own []policy) {
	add := func(suffix string, content text) {
		inputs := role.placed(pulumi.Map{"policy": output(content)})
		if prefix := namePrefix(r.Name+v.suffix(suffix), maxPolicyName); prefix != "" {
			inputs["namePrefix"] = pulumi.String(prefix)
		}
		own = append(own, policy{r.registerVariant(v, policyType, suffix, inputs), suffix})
	}

	if role.Policy.Set {
		add(mainPolicy, role.Policy)
	} else {
		tag := prop.Leaf[string](prop.Reveal(prop.At(r.Values, "image", "tag")))
		n := needs{
			Policy: lbc.Policy{
				Controller: running(tag.V, r.AppVersion, r.ChartVersion),
				Partition:  partition.V,
				Scope:      scope.Or(lbc.ScopeFull).V,
				Cluster:    r.ClusterName.V,
			},
			features: featuresOf(r.Values),
		}
		sources := []prop.Marked{tag, partition, scope, featureGate(r.Values, lbc.GateTaggingAPI)}
		if n.Scope != lbc.ScopeFull {
			sources = append(sources, r.ClusterName)
		}
		if warning := newerWarning(n.Controller); warning != "" {
			r.Warn(warning)
		}
		for _, p := range n.parts() {
			add(p.suffix, prop.Derive(func() string { return allowing(p.grants) }, sources...))
		}
	}
	// The main policy has little room left, so the user's statements get one of their own.
	if extra := revealed(role.PolicyStatements); extra.Unknown || len(extra.V) > 0 {
		add("-policy-extra", prop.Derive(func() string { return document(extra.V...) }, extra))
	}
	return own
}
