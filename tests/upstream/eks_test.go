package upstream

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/ekstest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/eks"
)

const testKeyID = "AKIDENVIRONMENT"

// isolateFromAWS replaces this machine's AWS set-up with made-up keys. A token needs no request,
// so any that is made fails the test.
func isolateFromAWS(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("AWS was asked for %s", r.URL)
	}))
	t.Cleanup(server.Close)
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "AWS_") {
			// Setenv puts the variable back when the test ends.
			t.Setenv(name, "")
			require.NoError(t, os.Unsetenv(name))
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", testKeyID)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "made-up-secret")
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
}

// tokenAt runs the token command under a fake clock, since a signature covers the time.
func tokenAt(t *testing.T, region string, at time.Time) string {
	var stdout, stderr bytes.Buffer
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(at))
		code := eks.TokenCommand(t.Context(), []string{"--cluster-name", "prod", "--region", region}, &stdout, &stderr)
		require.Zero(t, code, stderr.String())
	})
	var reply struct{ Status struct{ Token string } }
	require.NoError(t, json.Unmarshal(stdout.Bytes(), &reply))
	return reply.Status.Token
}

func TestTokenEqualsBotocores(t *testing.T) {
	for name, c := range map[string]struct {
		env     map[string]string
		regions []string
	}{
		"keys":    {nil, ekstest.Everywhere},
		"session": {map[string]string{"AWS_SESSION_TOKEN": "a+b/c=="}, ekstest.Everywhere},
		"FIPS":    {map[string]string{"AWS_USE_FIPS_ENDPOINT": "true"}, []string{"us-east-1", "us-gov-west-1"}},
	} {
		t.Run(name, func(t *testing.T) {
			isolateFromAWS(t)
			for key, value := range c.env {
				t.Setenv(key, value)
			}
			python := exec.CommandContext(t.Context(), tool(t, "venv/bin/python"),
				append([]string{"testdata/presign.py", "prod"}, c.regions...)...)
			// botocore would sign for AWS_ENDPOINT_URL, which no cluster accepts. Presigning sends nothing.
			python.Env = append(os.Environ(), "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=true", "AWS_STS_REGIONAL_ENDPOINTS=regional")
			python.Stderr = os.Stderr
			out, err := python.Output()
			require.NoError(t, err)
			var urls map[string]string
			require.NoError(t, json.Unmarshal(out, &urls))

			for _, region := range c.regions {
				want, err := url.Parse(urls[region])
				require.NoError(t, err)
				at, err := time.Parse("20060102T150405Z", want.Query().Get("X-Amz-Date"))
				require.NoError(t, err)

				got := ekstest.Presigned(t, tokenAt(t, region, at))
				assert.Equal(t, want.Scheme+want.Host+want.Path, got.Scheme+got.Host+got.Path)
				assert.Equal(t, want.Query(), got.Query())
			}
		})
	}
}

// There is no aws on PATH, no Pulumi login and no project.
func TestClientGetsATokenThroughThePulumiCLI(t *testing.T) {
	isolateFromAWS(t)
	bin, home := t.TempDir(), t.TempDir()
	plugin := filepath.Join(home, "plugins", "resource-awslbc-v0.1.0")
	self, err := os.Executable()
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(plugin, 0o700))
	require.NoError(t, os.Symlink(self, filepath.Join(plugin, "pulumi-resource-awslbc")))
	require.NoError(t, os.Symlink(tool(t, "bin/pulumi"), filepath.Join(bin, "pulumi")))
	t.Setenv("PATH", bin)
	t.Setenv("PULUMI_HOME", home)
	t.Chdir(t.TempDir())

	endpoint, authority := ekstest.APIServer(t)
	get := func(profile string) (string, error) {
		text, err := eks.Kubeconfig(t.Context(), eks.KubeconfigArgs{
			ClusterName: "prod", Region: "us-east-2", Endpoint: endpoint, CertificateAuthority: authority, Profile: profile,
		}, nil)
		require.NoError(t, err)
		config, err := clientcmd.RESTConfigFromKubeConfig([]byte(text))
		require.NoError(t, err)
		client, err := rest.HTTPClientFor(config)
		require.NoError(t, err)
		reply, err := client.Get(config.Host)
		if err != nil {
			return "", err
		}
		return reply.Header.Get("Token"), reply.Body.Close()
	}

	token, err := get("")
	require.NoError(t, err)
	assert.Equal(t, testKeyID, ekstest.KeyOf(ekstest.Presigned(t, token)))

	_, err = get("gone")
	assert.ErrorContains(t, err, "executable pulumi failed with exit code 1")
}
