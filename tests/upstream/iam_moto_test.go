package upstream

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// startMoto runs moto on loopback, and returns a function that calls its IAM. A create takes a
// new name, and any other action goes to what was created last.
func startMoto(t *testing.T) func(action, field, document string) (status int, reply string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := listener.Addr().(*net.TCPAddr)
	require.NoError(t, listener.Close())
	endpoint := "http://" + address.String()

	moto := exec.CommandContext(t.Context(), tool(t, "venv/bin/moto_server"), "-H", "127.0.0.1", "-p", strconv.Itoa(address.Port))
	moto.Env = []string{
		"PATH=" + os.Getenv("PATH"), "AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=" + endpoint,
		"AWS_ACCESS_KEY_ID=made-up", "AWS_SECRET_ACCESS_KEY=made-up",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
	require.NoError(t, moto.Start())
	t.Cleanup(func() { _ = moto.Wait() })
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", address.String())
		return err == nil && conn.Close() == nil
	}, 2*time.Minute, 100*time.Millisecond, "moto did not start")

	created := 0
	return func(action, field, document string) (int, string) {
		if strings.HasPrefix(action, "Create") {
			created++
		}
		name := fmt.Sprint("n", created)
		form := url.Values{"Version": {"2010-05-08"}, "Action": {action}, "RoleName": {name}, "PolicyName": {name}, field: {document}}
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, endpoint, strings.NewReader(form.Encode()))
		require.NoError(t, err)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		// moto reads the service's name from here and checks nothing else.
		request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=made-up/20200101/us-east-1/iam/aws4_request, SignedHeaders=host, Signature=0")
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer func() { _ = response.Body.Close() }()
		reply, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return response.StatusCode, string(reply)
	}
}

// everyDocument returns the policies of each scope with every add-on, for the oldest and the newest
// controller, and both forms of trust. The names are the longest that EKS and Kubernetes allow.
func everyDocument(t *testing.T, partition string) (policies, trusts []string) {
	longest := iam.Subject{
		ClusterName:    prop.Of(strings.Repeat("c", 100)),
		Namespace:      prop.Of(strings.Repeat("n", 63)),
		ServiceAccount: prop.Of(strings.Repeat("s", 253)),
		Values:         gates(tree{lbc.GateCertificates: true, lbc.GateAccelerators: true, lbc.GateTaggingAPI: true}),
	}
	for _, longest.AppVersion = range []string{lbc.Oldest, lbc.Newest} {
		for _, scope := range lbc.Scopes {
			e := registerRole(t, partition, "lbc", iam.Args{PodIdentity: &iam.Role{}, Scope: prop.Of(scope)}, longest)
			require.Len(t, e.inputs("policy"), 3)
			policies = append(policies, e.inputs("policy")...)
		}
	}
	provider := "arn:" + partition + ":iam::111122223333:oidc-provider/oidc.eks.us-east-2.amazonaws.com/id/A1B2"
	for _, args := range []iam.Args{{Irsa: &iam.Irsa{OidcProviderArn: prop.Of(provider)}}, {PodIdentity: &iam.Role{}}} {
		trusts = append(trusts, registerRole(t, partition, "lbc", args, longest).inputs("assumeRolePolicy")...)
	}
	require.Len(t, trusts, 2)
	return policies, trusts
}

func TestMotoAcceptsEveryDocument(t *testing.T) {
	call := startMoto(t)
	status, _ := call("CreatePolicy", "PolicyDocument",
		`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"no-service","Resource":"*"}]}`)
	require.Equal(t, http.StatusBadRequest, status, "moto must refuse a bad policy for this test to mean anything")

	// moto refuses the names of these two partitions, so their documents go under a sibling's.
	asSibling := strings.NewReplacer("arn:aws-iso-e:", "arn:aws-iso:", "arn:aws-iso-f:", "arn:aws-iso:")
	const maxTrust = 2048
	for _, partition := range lbc.Partitions {
		policies, trusts := everyDocument(t, partition)
		for _, text := range policies {
			status, reply := call("CreatePolicy", "PolicyDocument", asSibling.Replace(text))
			assert.Equal(t, http.StatusOK, status, "%s: %s", text, reply)
		}
		for _, trust := range trusts {
			assert.LessOrEqual(t, len(trust), maxTrust)
			status, reply := call("CreateRole", "AssumeRolePolicyDocument", trust)
			require.Equal(t, http.StatusOK, status, reply)
			// moto validates a trust policy only when it is updated.
			status, reply = call("UpdateAssumeRolePolicy", "PolicyDocument", trust)
			assert.Equal(t, http.StatusOK, status, reply)
		}
	}
}
