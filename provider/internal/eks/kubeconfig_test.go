package eks

import (
	"encoding/base64"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/ekstest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

const testEndpoint = "https://A1B2.gr7.eu-west-3.eks.amazonaws.com"

func b64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func given(t *testing.T) KubeconfigArgs {
	_, authority := ekstest.APIServer(t)
	return KubeconfigArgs{ClusterName: "prod", Endpoint: testEndpoint, CertificateAuthority: b64(authority)}
}

func mustKubeconfig(t *testing.T, args KubeconfigArgs) (string, *api.Config) {
	t.Helper()
	text, err := Kubeconfig(t.Context(), args, nil)
	require.NoError(t, err)
	config, err := clientcmd.Load([]byte(text))
	require.NoError(t, err)
	require.NoError(t, clientcmd.Validate(*config))
	return text, config
}

func TestKubeconfigNeedsNoAWSWhenTheClusterIsGiven(t *testing.T) {
	aws := isolate(t)
	args := given(t)
	args.Profile, args.RoleArn = "only-on-another-machine", testRole
	text, config := mustKubeconfig(t, args)

	assert.Empty(t, aws.seen())
	assert.Equal(t, testEndpoint, config.Clusters[config.Contexts[config.CurrentContext].Cluster].Server)
	assert.Equal(t, "plugin run --kind resource awslbc -- token --cluster-name prod --region eu-west-3 "+
		"--profile only-on-another-machine --role-arn "+testRole, strings.Join(config.AuthInfos["prod"].Exec.Args, " "))
	assert.NotContains(t, text, tokenPrefix)
	again, _ := mustKubeconfig(t, args)
	assert.Equal(t, text, again)
}

// Another text would update the Kubernetes provider in every stack.
func TestKubeconfigKeepsTheTextOfTheFirstRelease(t *testing.T) {
	isolate(t)
	args := given(t)
	args.ClusterName, args.Profile, args.RoleArn = "123", "my team", testRole
	text, _ := mustKubeconfig(t, args)
	want, err := os.ReadFile("testdata/kubeconfig.yaml")
	require.NoError(t, err)
	assert.Equal(t, string(want), strings.Replace(text, args.CertificateAuthority, "AUTHORITY", 1))
}

// The Kubernetes provider replaces every resource when the active cluster entry differs.
func TestClusterEntryDependsOnlyOnTheCluster(t *testing.T) {
	aws := isolate(t)
	_, authority := ekstest.APIServer(t)
	aws.cluster = map[string]any{"endpoint": testEndpoint, "certificateAuthority": map[string]string{"data": b64(authority)}}
	want := map[string]*api.Cluster{"prod": api.NewCluster()}
	want["prod"].Server, want["prod"].CertificateAuthorityData = testEndpoint, []byte(authority)

	for name, args := range map[string]KubeconfigArgs{
		"profile":       {Endpoint: testEndpoint, CertificateAuthority: b64(authority), Profile: "teammate"},
		"role":          {Endpoint: testEndpoint, CertificateAuthority: b64(authority), RoleArn: testRole},
		"PEM":           {Endpoint: testEndpoint, CertificateAuthority: strings.TrimSpace(authority)},
		"CRLF":          {Endpoint: testEndpoint, CertificateAuthority: "\ufeff" + strings.ReplaceAll(authority, "\n", "\r\n")},
		"endpoint only": {Endpoint: testEndpoint},
		"described":     {Region: "eu-west-3"},
	} {
		args.ClusterName = "prod"
		_, config := mustKubeconfig(t, args)
		assert.Equal(t, want, config.Clusters, name)
	}
}

func TestNamesThatLookLikeOtherTypesStayText(t *testing.T) {
	isolate(t)
	for _, name := range []string{"123", "true", "1e3", "null", "no"} {
		args := given(t)
		args.ClusterName = name
		_, config := mustKubeconfig(t, args)
		assert.Equal(t, name, config.CurrentContext)
	}
}

func TestRegionComesFromTheInputThenTheEndpointThenAWS(t *testing.T) {
	isolate(t)
	region := func(region, endpoint string) string {
		args := given(t)
		args.Region, args.Endpoint = region, endpoint
		_, config := mustKubeconfig(t, args)
		return flagValue(config.AuthInfos["prod"].Exec.Args, "--region")
	}
	t.Setenv("AWS_REGION", "sa-east-1")
	assert.Equal(t, "us-west-2", region("us-west-2", testEndpoint))
	assert.Equal(t, "eu-west-3", region("", testEndpoint))
	assert.Equal(t, "cn-north-1", region("", "https://A1B2.yl4.cn-north-1.eks.amazonaws.com.cn"))
	assert.Equal(t, "us-east-2", region("", "https://a1b2.gr7.eks-cluster.us-east-2.api.aws"))
	assert.Equal(t, "sa-east-1", region("", "https://tunnel.invalid"))

	for value, want := range map[string]string{"": "region: is not set", `"us-east-2"`: "no quotes"} {
		t.Setenv("AWS_REGION", value)
		_, err := Kubeconfig(t.Context(), KubeconfigArgs{ClusterName: "prod"}, nil)
		assert.ErrorContains(t, err, want)
	}
}

func TestAllInputFaultsAreReportedTogether(t *testing.T) {
	isolate(t)
	_, err := Kubeconfig(t.Context(), KubeconfigArgs{
		ClusterName: testEndpoint, Region: "us-east-2a", Endpoint: "http://localhost:8080",
		CertificateAuthority: "ca.crt", Profile: "work\n", RoleArn: "deployer",
	}, nil)
	var problems problem.List
	require.ErrorAs(t, err, &problems)
	var paths []string
	for _, p := range problems {
		paths = append(paths, p.Path)
	}
	assert.Equal(t, []string{"clusterName", "region", "endpoint", "certificateAuthority", "profile", "roleArn"}, paths)
}

func TestAuthorityMustHoldACertificate(t *testing.T) {
	for text, want := range map[string]string{
		b64("text"): "not a certificate",
		"-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----": "not a certificate",
		"-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----": "malformed",
	} {
		_, err := authorityData(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestDescribeClusterIsRetried(t *testing.T) {
	aws := isolate(t)
	aws.cluster = map[string]any{"endpoint": testEndpoint, "certificateAuthority": map[string]string{"data": given(t).CertificateAuthority}}
	aws.fail(reset, eksError(http.StatusTooManyRequests, "TooManyRequestsException", "slow down"))
	var logged []string
	_, err := Kubeconfig(t.Context(), KubeconfigArgs{ClusterName: "prod", Region: "eu-west-3"},
		func(line string) { logged = append(logged, line) })
	require.NoError(t, err)
	assert.Len(t, logged, 2)
}

func TestDescribeClusterFailuresAreExplainedAtOnce(t *testing.T) {
	for want, fault := range map[string]http.HandlerFunc{
		`clusterName: EKS has no cluster "prod" in eu-west-3`: eksError(http.StatusNotFound, "ResourceNotFoundException", "no"),
		"Allow that identity eks:DescribeCluster":             eksError(http.StatusForbidden, "AccessDeniedException", "no"),
		"this machine's clock": eksError(http.StatusForbidden, "InvalidSignatureException",
			"no match\n\nx-amz-security-token:"+testSecret),
		"has no endpoint yet (its status is CREATING)": func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write([]byte(`{"cluster": {"status": "CREATING"}}`))
		},
	} {
		aws := isolate(t)
		aws.fail(fault)
		_, err := Kubeconfig(t.Context(), KubeconfigArgs{ClusterName: "prod", Region: "eu-west-3"}, nil)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), testSecret)
		assert.Len(t, aws.seen(), 1)
	}
}
