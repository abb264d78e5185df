package iam

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
	unknown = prop.Leaf[string](prop.Unknown{})
	subject = Subject{ClusterName: of("prod"), Namespace: of("kube-system"), ServiceAccount: of("lbc"), ChartVersion: newestChart}
)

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
	if e.partition == "" {
		return resource.PropertyMap{}, nil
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

func TestRoleArnTouchesNoAWSProvider(t *testing.T) {
	e := new(engine).register(t, "lbc", Args{RoleArn: of(testRole)}, subject)
	assert.Empty(t, e.children)
	assert.Empty(t, e.calls)
}

func TestIrsaTrustsOneServiceAccountInTheProvidersPartition(t *testing.T) {
	e := new(engine).register(t, "lbc", Args{Irsa: &Irsa{OidcProviderArn: of(providerIn("aws-cn"))}}, subject)
	assert.Equal(t, []string{"lbc-attachments", "lbc-policy", "lbc-role"}, e.names())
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
	assert.Equal(t, []string{"lbc-association", "lbc-attachments", "lbc-policy", "lbc-role"}, e.names())
	assert.Len(t, e.result.Resources, 4)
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
	old.ChartVersion = oldestChart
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
		assert.Equal(t, []any{"arn-of-lbc-policy", policyB, policyA}, e.input("lbc-attachments", "policyArns").Mappable())
	}
}

func TestRoleIsDeletedBeforeItsPoliciesAndDetachesThem(t *testing.T) {
	s := subject
	s.Features = Features{true, true}
	e := new(engine).register(t, "lbc", Args{Irsa: &Irsa{OidcProviderArn: of(providerIn("aws"))}}, s)

	var needs []string
	for _, urn := range e.children["lbc-role"].RegisterRPC.GetDependencies() {
		needs = append(needs, resource.URN(urn).Name())
	}
	assert.ElementsMatch(t, []string{"lbc-policy", "lbc-policy-certificates", "lbc-policy-accelerator"}, needs)
	assert.Equal(t, true, e.input("lbc-role", "forceDetachPolicies").V)
	assert.Len(t, e.input("lbc-attachments", "policyArns").ArrayValue(), 3)
}

func TestUnknownsKeepEveryChildInThePreview(t *testing.T) {
	role := Role{PolicyArns: []text{unknown, of(policyA), unknown}}
	for name, args := range map[string]Args{"irsa": {Irsa: &Irsa{unknown, role}}, "podIdentity": {PodIdentity: &role}} {
		s := subject
		s.ClusterName = unknown
		e := (&engine{preview: true}).register(t, "lbc", args, s)
		assert.Subset(t, e.names(), []string{"lbc-attachments", "lbc-policy", "lbc-role"}, name)
		for child, key := range map[string]string{"lbc-policy": "policy", "lbc-role": "assumeRolePolicy"} {
			assert.Equal(t, sig.UnknownStringValue, e.children[child].RegisterRPC.GetObject().AsMap()[key], name)
		}
	}
}

func TestAnUnknownFeatureGateKeepsItsPolicyInThePreview(t *testing.T) {
	type tree = map[string]any
	for name, values := range map[string]any{
		"the gate":         tree{"controllerConfig": tree{"featureGates": tree{"EnableCertificateManagement": prop.Unknown{}}}},
		"featureGates":     tree{"controllerConfig": tree{"featureGates": prop.Unknown{}}},
		"controllerConfig": tree{"controllerConfig": prop.Unknown{}},
		"values":           prop.Unknown{},
	} {
		s := subject
		s.Features = FeaturesOf(values)
		e := (&engine{preview: true, partition: "aws"}).register(t, "lbc", Args{PodIdentity: &Role{}}, s)
		assert.Contains(t, e.names(), "lbc-policy-certificates", name)
	}
}

func TestASecretReachesOnlySecretInputs(t *testing.T) {
	s := subject
	s.Namespace = secret("hush-namespace")
	role := Role{Name: secret("hush"), PermissionsBoundary: secret(policyA + "hush"), Tags: tags("a", secret("hush")), PolicyArns: []text{secret(policyB + "hush")}}
	for _, args := range []Args{{Irsa: &Irsa{secret(providerIn("aws") + "hush"), role}}, {PodIdentity: &role}} {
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
