package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

const strangerARN = "arn:aws:iam::123456789012:user/stranger"

// withProfiles gives the stack's home made-up AWS profiles, each with its name as its key.
func (w *world) withProfiles(names ...string) {
	var file strings.Builder
	for _, name := range names {
		fmt.Fprintf(&file, "[%s]\naws_access_key_id = AKIA%s\naws_secret_access_key = secret-%[1]s\n", name, strings.ToUpper(name))
	}
	dir := filepath.Join(w.stack.Env["HOME"], ".aws")
	require.NoError(w, os.MkdirAll(dir, 0o700))
	require.NoError(w, os.WriteFile(filepath.Join(dir, "credentials"), []byte(file.String()), 0o600))
}

func TestTokensAreSignedAtEachRun(t *testing.T) {
	w := start(t)
	w.Cluster.EKS.Allow("AKIADEFAULT", "secret-default", "arn:aws:iam::123456789012:user/first")
	w.Cluster.EKS.Allow("AKIATEAMMATE", "secret-teammate", "arn:aws:iam::123456789012:user/teammate")
	w.Cluster.EKS.Know("AKIASTRANGER", "secret-stranger", strangerARN)
	sts := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(out, "<GetCallerIdentityResponse><GetCallerIdentityResult><Arn>%s</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>", strangerARN)
	}))
	defer sts.Close()

	// PATH has the Pulumi CLI and nothing else: no aws, no plugin.
	cli, err := toolchain.Bin("pulumi")
	require.NoError(t, err)
	w.stack.Env["PATH"], w.stack.Env["KUBECONFIG"], w.stack.Env["AWS_ENDPOINT_URL"] = t.TempDir(), "/no/ambient/cluster", sts.URL
	require.NoError(t, os.Symlink(cli, filepath.Join(w.stack.Env["PATH"], "pulumi")))
	w.withProfiles("default", "teammate", "stranger")

	program := func(profile string) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			var result struct {
				Kubeconfig string `pulumi:"kubeconfig"`
			}
			err := ctx.Invoke("awslbc:index:getKubeconfig", values{
				"clusterName": cluster.Name, "region": cluster.Region, "profile": profile,
				"endpoint": w.Cluster.URL, "certificateAuthority": base64.StdEncoding.EncodeToString(w.Cluster.CA),
			}, &result)
			if err != nil {
				return err
			}
			return withProvider(nil, func(*pulumi.Context) values { return values{"kubeconfig": result.Kubeconfig} })(ctx)
		}
	}

	w.step("a plugin that Pulumi knows only by its path fails the preview, which says how to install it", func(w *world) {
		plugin, _, err := stack.Plugin()
		require.NoError(w, err)
		project := filepath.Join(w.stack.Dir, "Pulumi.yaml")
		byPath := fmt.Sprintf("%splugins: {providers: [{name: awslbc, path: %q}]}\n", w.read(project), filepath.Dir(plugin))
		require.NoError(w, os.WriteFile(project, []byte(byPath), 0o600))
		require.NoError(w, os.RemoveAll(filepath.Dir(w.stack.PluginPath("awslbc", w.version()))))

		w.fails(w.preview(program("")), "pulumi plugin install resource awslbc v"+w.version()+" --file")
		w.installPlugin(plugin)
		w.ok(w.preview(program("")))
		require.NoError(w, w.stack.Move(w.stack.Dir))
	})
	w.step("a refused token names the identity", func(w *world) {
		w.fails(w.tryUp(program("stranger")), "refused the IAM identity "+strangerARN)
	})
	w.step("up works without the aws CLI and stores no token", func(w *world) {
		w.up(program(""))
		assert.Positive(w, w.Cluster.EKS.Accepted())
		w.lacks(w.state("--show-secrets").Text, "k8s-aws-v1.", "secret-default", w.Dir)
	})
	w.step("another profile replaces nothing", func(w *world) {
		assert.Equal(w, []string{"update kubernetes k8s"}, w.up(program("teammate")).Changes())
	})
	w.step("destroy works elsewhere after every token has expired", func(w *world) {
		w.Cluster.EKS.ExpireIssued()
		require.NoError(w, w.stack.NewHome(filepath.Join(w.Dir, "another-home")))
		// With the first profile gone, this passes only if the gates have kept the latest connection.
		w.withProfiles("teammate")
		w.ok(w.destroy())
		assert.Empty(w, w.leftovers())
	})
}

func TestAnExpiredLoginIsNotAClusterThatIsGone(t *testing.T) {
	w := start(t)
	// This aws CLI hands out the cluster's token for as long as its session's file exists.
	cli, session, kubeconfig := filepath.Join(w.Dir, "aws"), filepath.Join(w.Dir, "session"), filepath.Join(w.Dir, "exec-kubeconfig")
	script := fmt.Sprintf("#!/bin/sh\ncat %q 2>/dev/null || { echo 'Token has expired and refresh failed' >&2; exit 255; }\n", session)
	require.NoError(t, os.WriteFile(cli, []byte(script), 0o700))
	const version = "client.authentication.k8s.io/v1beta1"
	logIn := func() {
		credential := values{"apiVersion": version, "kind": "ExecCredential", "status": values{"token": w.Cluster.Config.BearerToken}}
		require.NoError(t, os.WriteFile(session, []byte(w.json(credential)), 0o600))
	}
	config := w.kubeconfigObject(w.Cluster.Kubeconfig)
	config["users"].([]any)[0].(values)["user"] = values{"exec": values{"apiVersion": version, "command": cli}}
	require.NoError(t, os.WriteFile(kubeconfig, []byte(w.json(config)), 0o600))
	w.stack.Env["KUBECONFIG"] = kubeconfig
	logIn()
	w.up(stack.Install(values{"replicaCount": 1}))
	resources := len(w.state().Deployment.Resources)

	require.NoError(t, os.Remove(session))
	assert.NotContains(t, w.fails(w.destroy(), "Log in again").Output, "PULUMI_K8S_DELETE_UNREACHABLE")
	w.withEnv("PULUMI_K8S_DELETE_UNREACHABLE", "true", func() { w.fails(w.destroy(), "Log in again") })
	assert.Len(t, w.state().Deployment.Resources, resources)

	logIn()
	w.ok(w.destroy())
	assert.Empty(t, w.leftovers())
}

// kubeconfigWithToken returns a kubeconfig that holds a token, and a function that ends that token.
func (w *world) kubeconfigWithToken(name string) (kubeconfig string, expire func()) {
	w.kubectl("create", "serviceaccount", name)
	w.kubectl("create", "clusterrolebinding", name, "--clusterrole=cluster-admin", "--serviceaccount=default:"+name)
	config, err := clientcmd.LoadFromFile(w.Cluster.Kubeconfig)
	require.NoError(w, err)
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &api.AuthInfo{Token: w.kubectl("create", "token", name)}
	file := filepath.Join(w.Dir, name+".kubeconfig")
	require.NoError(w, clientcmd.WriteToFile(*config, file))

	return w.read(file), func() {
		w.kubectl("delete", "serviceaccount", name)
		w.eventually("the token to be refused", func() bool {
			return w.stack.Command(w.Context(), "kubectl", "get", "namespaces", "--kubeconfig", file).Run() != nil
		})
	}
}

func TestRunProgramBringsNewCredentials(t *testing.T) {
	w := start(t)
	renew := func(name string) (kubeconfig string, expire func()) {
		kubeconfig, expire = w.kubeconfigWithToken(name)
		w.stack.Program = func(ctx *pulumi.Context) error {
			p, err := stack.Kubernetes(ctx, "k8s", values{"kubeconfig": pulumi.ToSecret(kubeconfig)})
			if err != nil {
				return err
			}
			return stack.Install(lone("fail", nil), pulumi.Providers(p))(ctx)
		}
		return kubeconfig, expire
	}
	_, expire := renew("first")
	w.up(w.stack.Program)
	expire()

	kubeconfig, expire := renew("second")
	w.step("to a refresh, which stores them as a secret", func(w *world) {
		w.ok(w.stack.RefreshWithProgram(w.Context()))
		w.ok(w.stack.Refresh(w.Context()))
		_, token, _ := strings.Cut(kubeconfig, "token: ")
		w.lacks(w.state().Text, strings.TrimSpace(token))
	})
	expire()
	renew("third")
	w.step("and to a destroy, as its error advises", func(w *world) {
		w.fails(w.destroy(), "add --run-program")
		w.ok(w.stack.DestroyWithProgram(w.Context()))
		assert.Empty(w, w.leftovers())
	})
}
