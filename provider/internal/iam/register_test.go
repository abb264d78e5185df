package iam

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

const (
	issuer   = "oidc.eks.us-east-2.amazonaws.com/id/A1B2"
	testRole = "arn:aws:iam::111122223333:role/lbc"
	policyA  = "arn:aws:iam::aws:policy/A"
	policyB  = "arn:aws:iam::111122223333:policy/team/B"
)

var (
	of      = prop.Of[string]
	subject = Subject{ClusterName: of("prod"), Namespace: of("kube-system"), ServiceAccount: of("lbc"), AppVersion: "v" + lbc.Newest}
)

type tree = map[string]any

func gates(gates tree) tree { return tree{"controllerConfig": tree{"featureGates": gates}} }

func secret(s string) text { return prop.Leaf[string](prop.Secret{Value: s}) }

func texts(all ...string) (values []text) {
	for _, s := range all {
		values = append(values, of(s))
	}
	return values
}

func tags(key string, value text) prop.Value[map[string]text] {
	return prop.Of(map[string]text{key: value})
}

func providerIn(partition string) string {
	return "arn:" + partition + ":iam::111122223333:oidc-provider/" + issuer
}

// engine records what Register asks of Pulumi.
type engine struct {
	// partition is what the AWS provider reports. An unconfigured one reports nothing.
	partition string
	preview   bool
	// cluster is what it says of any cluster. With none it fails.
	cluster tree
	// region is what it says of its own.
	region tree

	mu       sync.Mutex
	children map[string]pulumi.MockResourceArgs
	calls    []pulumi.MockCallArgs
	result   Result
}

func (e *engine) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if strings.HasPrefix(args.TypeToken, "aws:") {
		e.children[args.Name] = args
	}
	return args.Name, resource.NewPropertyMapFromMap(map[string]any{"name": args.Name, "arn": "arn-of-" + args.Name}), nil
}

func (e *engine) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	e.calls = append(e.calls, args)
	switch {
	case e.partition == "":
		return resource.PropertyMap{}, nil
	case args.Token == getRegion:
		return resource.NewPropertyMapFromMap(e.region), nil
	case args.Token == getCluster && e.cluster == nil:
		return nil, errors.New("AccessDeniedException")
	case args.Token == getCluster:
		return resource.NewPropertyMapFromMap(e.cluster), nil
	}
	return resource.PropertyMap{"partition": resource.NewProperty(e.partition)}, nil
}

// register calls Register inside a component that was given an AWS provider named "mine".
func (e *engine) register(t *testing.T, name string, args Args, s Subject) *engine {
	t.Helper()
	e.children = map[string]pulumi.MockResourceArgs{}
	require.NoError(t, pulumi.RunErr(func(ctx *pulumi.Context) (err error) {
		var provider struct{ pulumi.ProviderResourceState }
		var component struct{ pulumi.ResourceState }
		require.NoError(t, ctx.RegisterResource("pulumi:providers:aws", "mine", nil, &provider))
		require.NoError(t, ctx.RegisterComponentResource("awslbc:index:Controller", name, &component, pulumi.Providers(&provider)))
		s.Name, s.Parent = name, &component
		e.result, err = Register(ctx, args, s)
		return err
	}, pulumi.WithMocks("project", "stack", e), func(info *pulumi.RunInfo) { info.DryRun = e.preview }))
	return e
}

func (e *engine) names() []string { return slices.Sorted(maps.Keys(e.children)) }

func (e *engine) input(child string, key resource.PropertyKey) resource.PropertyValue {
	return e.children[child].Inputs[key]
}

// attached returns the policy of each attachment.
func (e *engine) attached() map[string]any {
	arns := map[string]any{}
	for name, child := range e.children {
		if child.TypeToken == attachmentType {
			arns[name] = child.Inputs["policyArn"].V
		}
	}
	return arns
}

func TestRoleArnTouchesNoAWSProvider(t *testing.T) {
	e := new(engine).register(t, "lbc", Args{RoleArn: of(testRole)}, subject)
	assert.Empty(t, e.children)
	assert.Empty(t, e.calls)
}

func TestIrsaTrustsOneServiceAccountInTheProvidersPartition(t *testing.T) {
	e := new(engine).register(t, "lbc", Args{Irsa: &Irsa{OidcProviderArn: of(providerIn("aws-cn"))}}, subject)
	assert.Equal(t, []string{"lbc-policy", "lbc-policy-attachment", "lbc-role"}, e.names())
	assert.Empty(t, e.calls)
	assert.Equal(t, mustPolicy(t, PolicyArgs{Partition: "aws-cn"}), e.input("lbc-policy", "policy").V)
	assert.JSONEq(t, `{"Version": "2012-10-17", "Statement": [{
		"Effect": "Allow",
		"Principal": {"Federated": "`+providerIn("aws-cn")+`"},
		"Action": "sts:AssumeRoleWithWebIdentity",
		"Condition": {"StringEquals": {
			"`+issuer+`:sub": "system:serviceaccount:kube-system:lbc",
			"`+issuer+`:aud": "sts.amazonaws.com"
		}}
	}]}`, e.input("lbc-role", "assumeRolePolicy").StringValue())
}

func TestPodIdentityTrustsOneServiceAccountOfOneCluster(t *testing.T) {
	e := (&engine{partition: "aws-us-gov"}).register(t, "lbc", Args{PodIdentity: &Role{}}, subject)
	assert.Equal(t, []string{"lbc-association", "lbc-policy", "lbc-policy-attachment", "lbc-role"}, e.names())
	assert.Len(t, e.result.Resources, 5)
	assert.Equal(t, mustPolicy(t, PolicyArgs{Partition: "aws-us-gov"}), e.input("lbc-policy", "policy").V)
	assert.Equal(t, map[string]any{
		"clusterName": "prod", "namespace": "kube-system", "serviceAccount": "lbc", "roleArn": "arn-of-lbc-role",
	}, e.children["lbc-association"].Inputs.Mappable())
	assert.JSONEq(t, `{"Version": "2012-10-17", "Statement": [{
		"Effect": "Allow",
		"Principal": {"Service": "pods.eks.amazonaws.com"},
		"Action": ["sts:AssumeRole", "sts:TagSession"],
		"Condition": {"StringEquals": {
			"aws:RequestTag/eks-cluster-name": "prod",
			"aws:RequestTag/kubernetes-namespace": "kube-system",
			"aws:RequestTag/kubernetes-service-account": "lbc"
		}}
	}]}`, e.input("lbc-role", "assumeRolePolicy").StringValue())
}

func TestEverythingGoesToTheUsersProvider(t *testing.T) {
	e := (&engine{partition: "aws"}).register(t, "lbc", Args{PodIdentity: &Role{}}, subject)
	require.Len(t, e.calls, 1)
	assert.Contains(t, e.calls[0].Provider, "::mine::")
	for _, child := range e.children {
		assert.Contains(t, child.Provider, "::mine::")
		assert.Empty(t, child.RegisterRPC.GetVersion())
	}
}

func TestChartUpgradeChangesOnlyThePolicysDocument(t *testing.T) {
	args, old := Args{Irsa: &Irsa{OidcProviderArn: of(providerIn("aws"))}}, subject
	old.AppVersion = lbc.Oldest
	before, after := new(engine).register(t, "lbc", args, old), new(engine).register(t, "lbc", args, subject)

	require.Equal(t, before.names(), after.names())
	var changed []string
	for name, child := range before.children {
		for _, key := range child.Inputs.Diff(after.children[name].Inputs).ChangedKeys() {
			changed = append(changed, name+"."+string(key))
		}
	}
	assert.Equal(t, []string{"lbc-policy.policy"}, changed)
}

func TestOrderOfPolicyArnsDoesNotMatter(t *testing.T) {
	for _, arns := range [][]string{{policyA, policyB}, {policyB, policyA, policyB}} {
		e := new(engine).register(t, "lbc", Args{Irsa: &Irsa{of(providerIn("aws")), Role{PolicyArns: texts(arns...)}}}, subject)
		assert.Equal(t, map[string]any{
			"lbc-policy-attachment": "arn-of-lbc-policy", "lbc-attachment-" + manifest.Digest(policyA): policyA, "lbc-attachment-" + manifest.Digest(policyB): policyB,
		}, e.attached())
	}
}

func TestRoleIsDeletedBeforeItsPoliciesAndDetachesThem(t *testing.T) {
	s := subject
	s.Values = gates(tree{"EnableCertificateManagement": true, "GlobalAcceleratorController": true})
	e := new(engine).register(t, "lbc", Args{Irsa: &Irsa{OidcProviderArn: of(providerIn("aws"))}}, s)

	var needs []string
	for _, urn := range e.children["lbc-role"].RegisterRPC.GetDependencies() {
		needs = append(needs, resource.URN(urn).Name())
	}
	assert.ElementsMatch(t, []string{"lbc-policy", "lbc-policy-certificates", "lbc-policy-accelerator"}, needs)
	assert.Equal(t, true, e.input("lbc-role", "forceDetachPolicies").V)
	assert.Len(t, e.attached(), 3)
}

func TestUnknownsKeepEveryChildInThePreview(t *testing.T) {
	role := Role{PolicyArns: []text{unknown, of(policyA), unknown}}
	for name, args := range map[string]Args{"irsa": {Irsa: &Irsa{unknown, role}}, "podIdentity": {PodIdentity: &role}} {
		s := subject
		s.ClusterName = unknown
		e := (&engine{preview: true}).register(t, "lbc", args, s)
		assert.Subset(t, e.names(), []string{"lbc-policy", "lbc-role"}, name)
		assert.Len(t, e.attached(), 4, name)
		for child, key := range map[string]string{"lbc-policy": "policy", "lbc-role": "assumeRolePolicy"} {
			assert.Equal(t, sig.UnknownStringValue, e.children[child].RegisterRPC.GetObject().AsMap()[key], name)
		}
	}
}

func TestAnUnknownFeatureGateKeepsItsPolicyInThePreview(t *testing.T) {
	for name, values := range map[string]any{
		"the gate":         tree{"controllerConfig": tree{"featureGates": tree{"EnableCertificateManagement": prop.Unknown{}}}},
		"featureGates":     tree{"controllerConfig": tree{"featureGates": prop.Unknown{}}},
		"controllerConfig": tree{"controllerConfig": prop.Unknown{}},
		"values":           prop.Unknown{},
	} {
		s := subject
		s.Values = values
		e := (&engine{preview: true, partition: "aws"}).register(t, "lbc", Args{PodIdentity: &Role{}}, s)
		assert.Contains(t, e.names(), "lbc-policy-certificates", name)
	}
}

func TestASecretReachesOnlySecretInputs(t *testing.T) {
	s := subject
	s.Namespace = secret("hush-namespace")
	role := Role{Name: secret("hush"), PermissionsBoundary: secret(policyA + "hush"), Tags: tags("a", secret("hush")), PolicyArns: []text{secret(policyB + "hush")}}
	role.Path, role.Policy = secret("/hush/"), secret(`{"Statement": "hush"}`)
	role.PolicyStatements = prop.Of([]any{tree{"Resource": prop.Secret{Value: "hush"}}})
	s.ClusterName = secret("hush-cluster")
	trusting := Role{TrustStatements: role.PolicyStatements}
	e := new(engine).register(t, "lbc", Args{Irsa: &Irsa{of(providerIn("aws")), trusting}}, subject)
	assert.True(t, e.input("lbc-role", "assumeRolePolicy").IsSecret())
	for _, args := range []Args{{PodIdentity: &Role{}, Scope: of(lbc.ScopeCluster)}, {Irsa: &Irsa{secret(providerIn("aws") + "hush"), role}}, {PodIdentity: &role}} {
		e := (&engine{partition: "aws"}).register(t, "lbc", args, s)
		assert.True(t, e.input("lbc-role", "assumeRolePolicy").IsSecret())
		for name, child := range e.children {
			prop.Walk(prop.FromMap(child.Inputs), func(path prop.Path, leaf any) {
				plain, _ := leaf.(string)
				assert.NotContains(t, plain, "hush", "%s %s", name, path)
			})
		}
	}
}

func TestAnExistingRoleGetsOnlyAnAssociation(t *testing.T) {
	const arn = "arn:aws:iam::111122223333:role/team/lbc"
	e := new(engine).register(t, "lbc", Args{RoleArn: of(arn), PodIdentity: &Role{}}, subject)
	assert.Equal(t, []string{"lbc-association"}, e.names())
	assert.Equal(t, arn, e.input("lbc-association", "roleArn").V)
	assert.True(t, e.result.PodIdentity)
	assert.False(t, e.result.Created)
	name, err := internals.UnsafeAwaitOutput(t.Context(), e.result.RoleName)
	require.NoError(t, err)
	assert.Equal(t, "lbc", name.Value)
}

func TestExtraStatementsLeaveOursAsTheyAre(t *testing.T) {
	allow := tree{"Effect": "Allow", "Action": "sts:AssumeRole", "Resource": testRole}
	trust := tree{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": tree{"AWS": testRole}}
	role := Role{PolicyStatements: prop.Of([]any{allow}), TrustStatements: prop.Of([]any{trust}), Path: of("/eks/")}
	e := (&engine{partition: "aws"}).register(t, "lbc", Args{PodIdentity: &role}, subject)

	assert.Equal(t, mustPolicy(t, PolicyArgs{}), e.input("lbc-policy", "policy").V)
	assert.Equal(t, document([]any{allow}), e.input("lbc-policy-extra", "policy").V)
	assert.Equal(t, document([]any{podIdentityTrust(subject), trust}), e.input("lbc-role", "assumeRolePolicy").V)
	assert.Equal(t, map[string]any{"lbc-policy-attachment": "arn-of-lbc-policy", "lbc-policy-extra-attachment": "arn-of-lbc-policy-extra"}, e.attached())
	for _, child := range []string{"lbc-role", "lbc-policy", "lbc-policy-extra"} {
		assert.Equal(t, "/eks/", e.input(child, "path").V, child)
	}
}

func TestAPolicyOfOnesOwnReplacesAllOfOurs(t *testing.T) {
	s, own := subject, mustPolicy(t, PolicyArgs{Scope: of(lbc.ScopeTargets)})
	s.Values = gates(tree{"EnableCertificateManagement": true})
	e := new(engine).register(t, "lbc", Args{Irsa: &Irsa{of(providerIn("aws")), Role{Policy: of(own)}}}, s)
	assert.Equal(t, []string{"lbc-policy", "lbc-policy-attachment", "lbc-role"}, e.names())
	assert.Equal(t, own, e.input("lbc-policy", "policy").V)
}

func TestThePolicyFollowsTheControllerThatRuns(t *testing.T) {
	image := func(tag any) tree { return tree{"image": tree{"tag": tag}} }
	for name, c := range map[string]struct {
		chart, app string
		values     tree
		scope      text
		want       PolicyArgs
	}{
		"appVersion over the chart's number": {chart: "1.7.0", app: "v2.13.0", want: PolicyArgs{ChartVersion: "1.13.0"}},
		"a newer image":                      {app: "v2.8.0", values: image("v3.8.0")},
		"an older image":                     {app: "v3.8.0", values: image("v2.9.2"), want: PolicyArgs{ChartVersion: "1.9.2"}},
		"a digest":                           {app: "v2.8.0", values: image("v3.8.0@sha256:0a1b")},
		"a platform":                         {app: "v2.8.0", values: image("v3.8.0-linux_amd64")},
		"a tag that is no version":           {app: "v2.8.0", values: image("latest"), want: PolicyArgs{ChartVersion: "1.8.0"}},
		"a build number":                     {app: "v2.8.0", values: image("4711"), want: PolicyArgs{ChartVersion: "1.8.0"}},
		"a mirror's own version":             {app: "v3.8.0", values: image("1.0.3")},
		"no appVersion":                      {chart: "1.9.0", want: PolicyArgs{ChartVersion: "1.9.0"}},
		"the tagging API":                    {values: gates(tree{lbc.GateTaggingAPI: true}), want: PolicyArgs{ResourceGroupsTagging: true}},
		"a scope":                            {scope: of(lbc.ScopeCluster), want: PolicyArgs{Scope: of(lbc.ScopeCluster), ClusterName: "prod"}},
	} {
		s := subject
		s.ChartVersion, s.AppVersion, s.Values = c.chart, c.app, c.values
		e := new(engine).register(t, "lbc", Args{Irsa: &Irsa{OidcProviderArn: of(providerIn("aws"))}, Scope: c.scope}, s)
		assert.Equal(t, mustPolicy(t, c.want), e.input("lbc-policy", "policy").V, name)
	}
}

func TestAPolicyIsUnknownWhileWhatShapesItIs(t *testing.T) {
	for name, c := range map[string]struct {
		values  tree
		cluster text
		args    Args
		child   string
	}{
		"the image's tag": {values: tree{"image": prop.Unknown{}}},
		"the tagging API": {values: gates(tree{lbc.GateTaggingAPI: prop.Unknown{}})},
		"the scope":       {args: Args{Scope: unknown}},
		"the cluster":     {args: Args{Scope: of(lbc.ScopeCluster)}, cluster: unknown},
		"one statement":   {args: Args{PodIdentity: &Role{PolicyStatements: prop.Of([]any{prop.Unknown{}})}}, child: "-extra"},
		"every statement": {args: Args{PodIdentity: &Role{PolicyStatements: prop.Leaf[[]any](prop.Unknown{})}}, child: "-extra"},
	} {
		s := subject
		s.Values, s.ClusterName, c.args.PodIdentity = c.values, c.cluster.Or("prod"), cmp.Or(c.args.PodIdentity, &Role{})
		e := (&engine{partition: "aws", preview: true}).register(t, "lbc", c.args, s)
		assert.Equal(t, sig.UnknownStringValue, e.children["lbc-policy"+c.child].RegisterRPC.GetObject().AsMap()["policy"], name)
	}
}

func TestSettingsThatAreEmptyAreLeftOutOfTheInputs(t *testing.T) {
	role := Role{Name: of(""), Path: of(""), PermissionsBoundary: of(""), Tags: prop.Of(map[string]text{})}
	e := new(engine).register(t, "lbc", Args{Irsa: &Irsa{of(providerIn("aws")), role}}, subject)
	for child, want := range map[string][]string{"lbc-role": {"assumeRolePolicy", "forceDetachPolicies"}, "lbc-policy": {"policy"}} {
		assert.Equal(t, want, slices.Sorted(maps.Keys(e.children[child].RegisterRPC.GetObject().AsMap())), child)
	}
}

func TestAutoNamesFitIAM(t *testing.T) {
	args := Args{Irsa: &Irsa{OidcProviderArn: of(providerIn("aws"))}}
	prefix := func(name, suffix string) any {
		return new(engine).register(t, name, args, subject).input(name+suffix, "namePrefix").V
	}
	assert.Nil(t, prefix(strings.Repeat("a", 51), "-role"))
	assert.Equal(t, strings.Repeat("a", 37)+"-", prefix(strings.Repeat("a", 52), "-role"))
	assert.Equal(t, strings.Repeat("a", 101)+"-", prefix(strings.Repeat("a", 200), "-policy"))
	assert.Equal(t, "prod-lbc-role-", prefix("prod/lbc", "-role"))

	args.Irsa.Name = of("chosen")
	assert.Nil(t, prefix("prod/lbc", "-role"))
}
