package controller

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/asset"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/testchart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

type tree = map[string]any

func prepareWith(t *testing.T, given tree) (*prepared, problem.List) {
	t.Helper()
	given = values.Merge(tree{"clusterName": "demo", "chart": tree{"path": testchart.Dir(t)}}, given)
	p, err := prepare(t.Context(), given, nil)
	var problems problem.List
	if err != nil {
		require.True(t, errors.As(err, &problems), "not an input problem: %v", err)
	}
	return p, problems
}

func text(content string) *asset.Asset { return &asset.Asset{Text: content} }

func deploymentOf(p *prepared) manifest.Object {
	for _, child := range p.rendered.Children {
		if child.Phase == manifest.PhaseDeployment {
			return child.Object
		}
	}
	return nil
}

func TestBadInputNamesItsPathAndTheFix(t *testing.T) {
	var deep any = "leaf"
	for range 100 {
		deep = tree{"a": deep}
	}
	for _, c := range []struct {
		path, says string
		given      tree
	}{
		{"clusterName", "such as cluster.name", tree{"clusterName": nil}},
		{"clusterName", "endpoint", tree{"clusterName": "https://A1B2.gr7.us-east-1.eks.amazonaws.com"}},
		{"clusterName", "ARN", tree{"clusterName": "arn:aws:eks:us-east-1:123456789012:cluster/prod"}},
		{"clusterName", "", tree{"clusterName": "{{ .Values.webhookTLS.key }}"}},
		{"clusterName", "pass a string", tree{"clusterName": int64(1)}},
		{"region", `"us-east-2\n"`, tree{"region": "us-east-2\n"}},
		{"region", "zone", tree{"region": "us-east-2a"}},
		{"vpcId", "not a VPC ID", tree{"vpcId": "subnet-1"}},
		{"namespace", "lower-case", tree{"namespace": "Ingress"}},
		{"namespace", "does not read it as text", tree{"namespace": "null"}},
		{"namespace", "does not read it as text", tree{"namespace": "2026"}},
		{"namespace", "does not read it as text", tree{"namespace": "no"}},
		{"releaseName", "does not read it as text", tree{"releaseName": "null"}},
		{"releaseName", "does not read it as text", tree{"releaseName": "1e3"}},
		{"createNamespace", "remove createNamespace", tree{"createNamespace": true}},
		{"releaseName", "plain value", tree{"releaseName": prop.Unknown{}}},
		{"replicas", "is not an input", tree{"replicas": int64(2)}},
		{"chart.version", "1.7.0", tree{"chart": tree{"path": nil, "version": "1.4.0"}}},
		{"chart.path", "", tree{"chart": tree{"path": t.TempDir()}}},
		{"teardown.policy", "fail, delete, orphan", tree{"teardown": tree{"policy": "keep"}}},
		{"readyTimeoutSeconds", "use 1 to", tree{"readyTimeoutSeconds": int64(0)}},
		{"certificates", "keep one", tree{"certificates": tree{"certManager": tree{}, "provided": tree{"caCert": prop.Unknown{}, "cert": "", "key": ""}}}},
		{"certificates", "only to managed", tree{"certificates": tree{"certManager": tree{}, "caGeneration": int64(2)}}},
		{"certificates.keyAlgorithm", "ECDSA or RSA", tree{"certificates": tree{"keyAlgorithm": "ED25519"}}},
		{"certificates.earlyRenewalHours", "every `up` would renew", tree{"certificates": tree{"earlyRenewalHours": int64(87600)}}},
		{"certificates.provided.key", "is required", tree{"certificates": tree{"provided": tree{"caCert": "a", "cert": "b"}}}},
		{"iam.irsa.oidcProviderArn", "", tree{"iam": tree{"irsa": tree{"oidcProviderArn": ""}}}},
		{"values.clusterName", "contradicts the input clusterName", tree{"values": tree{"clusterName": "other"}}},
		{"values.region", "contradicts the input region", tree{"region": "us-east-1", "valueYamlFiles": []any{text("region: eu-west-1")}}},
		{"values.webhookTLS", "certificates.provided", tree{"values": tree{"webhookTLS": tree{"cert": "x"}}}},
		{"values.enableCertManager", "contradicts", tree{"certificates": tree{"caGeneration": int64(2)}, "values": tree{"enableCertManager": true}}},
		{"values.defaultTags", "map", tree{"values": tree{"defaultTags": []any{"team:web"}}}},
		{"values.defaultTags.cost", "AWS refuses U+0023 '#'", tree{"valueYamlFiles": []any{text(`defaultTags: {cost: "OPS #12"}`)}}},
		{"values.ingressClassParams.spec.tags[0]", "aws:", tree{"values": tree{"ingressClassParams": tree{"spec": tree{"tags": []any{tree{"key": "aws:a"}}}}}}},
		{"values.syncPeriod", "duration", tree{"values": tree{"syncPeriod": "fortnightly"}}},
		{"values.logLevel", "contradicts the input logLevel", tree{"logLevel": "debug", "values": tree{"logLevel": "info"}}},
		{"values.ingressClass", "is empty", tree{"values": tree{"ingressClass": ""}}},
		{"values.ingressClass", "is empty", tree{"valueYamlFiles": []any{text("ingressClass:")}}},
		{"awsCheck", "warn, require, off", tree{"awsCheck": "yes"}},
		{"allow[0]", "load-balancer-replacement", tree{"allow": []any{"everything"}}},
		{"gatewayApi.version", "", tree{"gatewayApi": tree{"version": "latest"}}},
		{"values.enableCertManager", "contradicts", tree{"certificates": tree{"certManager": tree{}}, "values": tree{"enableCertManager": false}}},
		{`values.serviceAccount.annotations["eks.amazonaws.com/role-arn"]`, "contradicts the input iam", tree{
			"iam": tree{"podIdentity": tree{}}, "values": tree{"serviceAccount": tree{"annotations": tree{manifest.AnnotationRole: "arn"}}},
		}},
		{"values.replicaCount", "use 1 or more", tree{"values": tree{"replicaCount": int64(0)}}},
		{"values.env.FILE", "valueYamlFiles", tree{"values": tree{"env": tree{"FILE": text("x")}}}},
		{"values", "levels deep", tree{"values": tree{"affinity": deep}}},
		{"values.env", "map", tree{"values": tree{"env": "A=b"}}},
		{"valueYamlFiles[1]", "line 2", tree{"valueYamlFiles": []any{text(""), text("a: 1\n\tb: 2\n")}}},
		{"valueYamlFiles[0]", "missing.yaml", tree{"valueYamlFiles": []any{&asset.Asset{Path: "missing.yaml"}}}},
		{"valueYamlFiles[0]", "pass an asset", tree{"valueYamlFiles": []any{"values.yaml"}}},
	} {
		t.Run(c.path, func(t *testing.T) {
			_, problems := prepareWith(t, c.given)
			require.Len(t, problems, 1)
			assert.Equal(t, c.path, problems[0].Path)
			assert.Contains(t, problems[0].Reason, c.says)
		})
	}
}

func TestValuesThatAgreeWithTheInputsAreAccepted(t *testing.T) {
	p, problems := prepareWith(t, tree{"region": "us-east-1", "values": tree{
		"clusterName": "demo", "region": "", "vpcId": "vpc-1", "keepTLSSecret": true, "enableCertManager": false,
		"webhookTLS": tree{"caCert": nil}, "image": tree{"tag": "v3.0.1"},
	}})
	require.Empty(t, problems)
	assert.Empty(t, p.warnings)
	assert.Equal(t, "us-east-1", manifest.Flag(deploymentOf(p), "aws-region"))
	assert.Equal(t, "vpc-1", manifest.Flag(deploymentOf(p), "aws-vpc-id"))
}

func TestEnableCertManagerWorksAsTheInputDoes(t *testing.T) {
	byValue, problems := prepareWith(t, tree{"valueYamlFiles": []any{text("enableCertManager: true")}})
	require.Empty(t, problems)
	byInput, _ := prepareWith(t, tree{"certificates": tree{"certManager": tree{}}})
	assert.Equal(t, byInput.rendered, byValue.rendered)
	assert.Equal(t, byInput.Certificates, byValue.Certificates)
}

func TestFilesMergeInOrderUnderValues(t *testing.T) {
	p, problems := prepareWith(t, tree{
		"valueYamlFiles": []any{text("defaultTags: {a: one, b: one, c: one}"), prop.Secret{Value: text("env: {TOKEN: hunter2}")}, text("defaultTags: {b: two, c: two}")},
		"values":         tree{"defaultTags": tree{"c": "three"}},
	})
	require.Empty(t, problems)
	assert.Equal(t, "a=one,b=two,c=three", manifest.Flag(deploymentOf(p), "default-tags"))
	assert.Equal(t, prop.Secret{Value: "hunter2"}, manifest.Container(deploymentOf(p)).At("env", 0, "value"))
}

func TestAnErrorNeverQuotesASecret(t *testing.T) {
	for _, given := range []tree{
		{"region": prop.Secret{Value: "hunter2\n"}},
		{"values": tree{"env": prop.Secret{Value: "hunter2"}}},
		{"valueYamlFiles": []any{prop.Secret{Value: text("env: hunter2")}}},
	} {
		_, problems := prepareWith(t, given)
		require.NotEmpty(t, problems)
		assert.NotContains(t, credential.Hide(problems.Error()), "hunter2")
	}
}

// Every input that takes an output is made unknown in turn.
func TestAnyInputMayBeUnknownAtPreview(t *testing.T) {
	unknown := prop.Unknown{}
	for _, given := range []tree{
		{"clusterName": unknown, "region": unknown, "vpcId": unknown, "namespace": unknown, "createNamespace": true},
		{"values": unknown, "teardown": unknown, "readyTimeoutSeconds": unknown},
		{"valueYamlFiles": unknown},
		{"replicaCount": unknown, "image": unknown, "featureGates": unknown, "allow": unknown, "awsCheck": unknown, "gatewayApi": tree{}},
		{"valueYamlFiles": []any{unknown}},
		{"certificates": tree{"keyAlgorithm": unknown, "validityPeriodHours": unknown, "earlyRenewalHours": int64(100000)}},
		{"certificates": tree{"provided": tree{"caCert": "a", "cert": unknown, "key": "c"}}},
		{"certificates": tree{"certManager": tree{"issuerRef": unknown}}},
		{"iam": tree{"roleArn": unknown}},
		{"iam": tree{"irsa": tree{"oidcProviderArn": unknown, "tags": unknown, "policyArns": []any{unknown}}}},
	} {
		p, problems := prepareWith(t, given)
		require.Empty(t, problems, fmt.Sprint(given))
		assert.NotNil(t, deploymentOf(p))
	}
}

func TestOnlyAKnownEntryOfAllowCounts(t *testing.T) {
	p, problems := prepareWith(t, tree{"allow": []any{nil, "crd-downgrade"}})
	require.Empty(t, problems)
	assert.Equal(t, []string{"crd-downgrade"}, p.gateSettings().Allow)
	assert.False(t, p.gateSettings().AllowUnknown)
}

func TestARemoteFileThatIsMissingIsNotAnEmptyOne(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/values.yaml" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, "logLevel: debug")
	}))
	defer server.Close()
	p, problems := prepareWith(t, tree{"valueYamlFiles": []any{&asset.Asset{URI: server.URL + "/values.yaml"}}})
	require.Empty(t, problems)
	assert.Equal(t, "debug", manifest.Flag(deploymentOf(p), "log-level"))

	_, problems = prepareWith(t, tree{"valueYamlFiles": []any{&asset.Asset{URI: server.URL + "/moved.yaml"}}})
	assert.ErrorContains(t, problems, "404 Not Found")
}

func TestARoleInTheValuesReachesThePodTemplateWithItsMarks(t *testing.T) {
	const arn = "arn:aws:iam::111122223333:role/lbc"
	for _, role := range []any{nil, arn, prop.Secret{Value: arn}, prop.Unknown{}} {
		p, problems := prepareWith(t, tree{"values": tree{"serviceAccount": tree{"annotations": tree{manifest.AnnotationRole: role}}}})
		require.Empty(t, problems)
		assert.Equal(t, role, deploymentOf(p).At("spec", "template", "metadata", "annotations", manifest.AnnotationPodRole))
	}
}
