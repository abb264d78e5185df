package iam

import (
	"cmp"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Subject is the controller that a role is for.
type Subject struct {
	// Name and Parent are the component's, whose AWS provider the children get. They wait for After.
	Name   string
	Parent pulumi.Resource
	After  []pulumi.Resource

	ClusterName, Namespace, ServiceAccount prop.Value[string]
	ChartVersion                           string
	Features                               Features
}

// Result is what the rest of the component needs from IAM.
type Result struct {
	RoleArn pulumi.StringOutput
	// Resources must exist before the pods start, and until they are gone.
	Resources []pulumi.Resource
}

// Register creates what validated args ask for. For Pod Identity it waits for the AWS provider to
// tell its partition.
func Register(ctx *pulumi.Context, args Args, s Subject) (Result, error) {
	r := &registrar{ctx: ctx, Subject: s}
	arn := output(args.RoleArn)
	switch {
	case args.Irsa != nil:
		provider := args.Irsa.OidcProviderArn
		partition := prop.Of("")
		partition.V, _, _ = splitARN(provider.V, "oidc-provider")
		partition.Unknown = provider.Unknown
		trust := prop.Derive(func() string { return document(irsaTrust(provider.V, s)) }, provider, s.Namespace, s.ServiceAccount)
		arn = r.role(args.Irsa.Role, trust, partition)
	case args.PodIdentity != nil:
		partition, err := r.partition()
		if err != nil {
			return Result{}, err
		}
		trust := prop.Derive(func() string { return document(podIdentityTrust(s)) }, s.ClusterName, s.Namespace, s.ServiceAccount)
		arn = r.role(*args.PodIdentity, trust, partition)
		r.register(associationType, "-association", args.PodIdentity.tagged(pulumi.Map{
			"clusterName":    output(s.ClusterName),
			"namespace":      output(s.Namespace),
			"serviceAccount": output(s.ServiceAccount),
			"roleArn":        arn,
		}))
	}
	return Result{arn, r.children}, r.err
}

// role registers the policies, the role and the link between them, and returns the role's ARN.
func (r *registrar) role(role Role, trust, partition text) (arn pulumi.StringOutput) {
	chart, reason := parseChart(r.ChartVersion)
	if reason != "" {
		r.err = problem.New("chart.version", "%s", reason)
		return prop.String(text{})
	}
	if warning := newerChartWarning(chart); warning != "" {
		r.err = r.ctx.Log.Warn(warning, &pulumi.LogArgs{Resource: r.Parent})
	}

	// Only the documents follow the chart, so an upgrade updates the policies in place.
	var arns pulumi.StringArray
	for _, p := range partsFor(r.Features) {
		policy := prop.Derive(func() string { return permissions(p.grants, chart, partition.V) }, partition)
		inputs := role.tagged(pulumi.Map{"policy": output(policy)})
		if prefix := namePrefix(r.Name+p.suffix, maxPolicyName); prefix != "" {
			inputs["namePrefix"] = pulumi.String(prefix)
		}
		arns = append(arns, r.register(policyType, p.suffix, inputs).Arn)
	}
	// Sorted, so that reordering the input changes nothing. Unknowns are not duplicates of each other.
	sorted := slices.SortedFunc(slices.Values(role.PolicyArns), func(a, b text) int { return cmp.Compare(a.V, b.V) })
	for _, extra := range slices.CompactFunc(sorted, func(a, b text) bool { return a.V == b.V && a.Known() }) {
		arns = append(arns, output(extra))
	}

	inputs := role.tagged(pulumi.Map{"assumeRolePolicy": output(trust), "forceDetachPolicies": pulumi.Bool(true)})
	if given(role.Name) {
		inputs["name"] = output(role.Name)
	} else if prefix := namePrefix(r.Name+"-role", maxRoleName); prefix != "" {
		inputs["namePrefix"] = pulumi.String(prefix)
	}
	if given(role.PermissionsBoundary) {
		inputs["permissionsBoundary"] = output(role.PermissionsBoundary)
	}
	// Deleting the attachments resource detaches nothing, and IAM refuses to delete an attached
	// policy. So the role detaches them as it goes, and goes before the policies.
	created := r.register(roleType, "-role", inputs, r.children...)

	// One resource holds the whole set. A child for each policy would be named by its index, so
	// that a removal could detach a policy that stays, or by its ARN, which a preview may not know.
	r.register(attachmentsType, "-attachments", pulumi.Map{"roleName": created.Name, "policyArns": arns})
	return created.Arn
}
