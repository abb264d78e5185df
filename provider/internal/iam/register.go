package iam

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// Subject is the controller that a role is for. Its strings may be unknown.
type Subject struct {
	ClusterName, Namespace, ServiceAccount, ChartVersion string
	Features                                             Features
}

// Result is what the rest of the component needs from IAM.
type Result struct {
	RoleArn pulumi.StringOutput
	// Annotate says that the service account must name the role. Pod Identity needs no annotation.
	Annotate bool
	// Resources must exist before the pods start, and until they are gone.
	Resources []pulumi.Resource
}

// Register creates what args ask for, with the AWS provider of the parent that opts name.
// For Pod Identity it waits for that provider to tell its partition.
func Register(ctx *pulumi.Context, name string, args Args, s Subject, opts ...pulumi.ResourceOption) (Result, error) {
	if err := args.Validate().Err(); err != nil {
		return Result{}, err
	}
	r := &registrar{ctx: ctx, name: name, opts: opts}
	switch {
	case args.Irsa != nil:
		partition, _ := splitProviderARN(args.Irsa.OidcProviderArn)
		arn, err := r.role(args.Irsa.Role, irsaTrust(args.Irsa.OidcProviderArn, s), partition, s)
		return Result{RoleArn: arn, Annotate: true, Resources: r.children}, err
	case args.PodIdentity != nil:
		arn, err := r.podIdentity(args.PodIdentity.Role, s)
		return Result{RoleArn: arn, Resources: r.children}, err
	}
	return Result{RoleArn: output(*args.RoleArn), Annotate: true}, nil
}

func (r *registrar) podIdentity(role Role, s Subject) (arn pulumi.StringOutput, err error) {
	partition, err := r.partition()
	if err != nil {
		return arn, err
	}
	if arn, err = r.role(role, podIdentityTrust(s), partition, s); err != nil {
		return arn, err
	}
	return arn, r.register(associationType, "-association", &child{}, withTags(role.Tags, pulumi.Map{
		"clusterName":    output(s.ClusterName),
		"namespace":      output(s.Namespace),
		"serviceAccount": output(s.ServiceAccount),
		"roleArn":        arn,
	}))
}

// role registers the policies, the role and the link between them, and returns the role's ARN.
func (r *registrar) role(role Role, trust, partition string, s Subject) (arn pulumi.StringOutput, err error) {
	arns, err := r.policies(role.Tags, partition, s)
	if err != nil {
		return arn, err
	}
	for _, extra := range role.extraPolicies() {
		arns = append(arns, output(extra))
	}

	inputs := withTags(role.Tags, pulumi.Map{"assumeRolePolicy": output(trust), "forceDetachPolicies": pulumi.Bool(true)})
	if role.Name != "" {
		inputs["name"] = output(role.Name)
	} else if prefix := namePrefix(r.name+"-role", maxRoleName); prefix != "" {
		inputs["namePrefix"] = pulumi.String(prefix)
	}
	if role.PermissionsBoundary != "" {
		inputs["permissionsBoundary"] = output(role.PermissionsBoundary)
	}
	// Deleting the attachments resource detaches nothing, and IAM refuses to delete an attached
	// policy. So the role detaches them as it goes, and goes before the policies.
	var created named
	if err := r.register(roleType, "-role", &created, inputs, pulumi.DependsOn(r.registered())); err != nil {
		return arn, err
	}

	// One resource holds the whole set. A child for each policy would be named by its index, so
	// that a removal could detach a policy that stays, or by its ARN, which a preview may not know.
	return created.Arn, r.register(attachmentsType, "-attachments", &child{},
		pulumi.Map{"roleName": created.Name, "policyArns": arns})
}

// policies registers the controller's own policies. Only their documents follow the chart, so an
// upgrade updates them in place.
func (r *registrar) policies(tags map[string]string, partition string, s Subject) (pulumi.StringArray, error) {
	text := func([]grant) string { return unknown }
	if known(s.ChartVersion) {
		chart, reason := parseChart(s.ChartVersion)
		if reason != "" {
			return nil, problem.New("chart.version", "%s", reason)
		}
		if err := r.warn(newerChartWarning(chart)); err != nil {
			return nil, fmt.Errorf("logging a warning: %w", err)
		}
		if known(partition) {
			text = func(grants []grant) string { return permissions(grants, chart, partition) }
		}
	}

	var arns pulumi.StringArray
	for _, p := range partsFor(s.Features) {
		inputs := withTags(tags, pulumi.Map{"policy": output(text(p.grants))})
		if prefix := namePrefix(r.name+p.suffix, maxPolicyName); prefix != "" {
			inputs["namePrefix"] = pulumi.String(prefix)
		}
		var created named
		if err := r.register(policyType, p.suffix, &created, inputs); err != nil {
			return nil, err
		}
		arns = append(arns, created.Arn)
	}
	return arns, nil
}
