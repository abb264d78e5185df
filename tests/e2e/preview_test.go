package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// children are the resources of a default install. Their names are a stored format.
var children = []string{
	"Admission lbc-admission",
	"CertRequest lbc-webhook-1",
	"ClusterRole lbc-aws-load-balancer-controller-role",
	"ClusterRoleBinding lbc-aws-load-balancer-controller-rolebinding",
	"Controller lbc",
	"Crd lbc-albtargetcontrolconfigs.elbv2.k8s.aws",
	"Crd lbc-globalaccelerators.aga.k8s.aws",
	"Crd lbc-ingressclassparams.elbv2.k8s.aws",
	"Crd lbc-listenerruleconfigurations.gateway.k8s.aws",
	"Crd lbc-loadbalancerconfigurations.gateway.k8s.aws",
	"Crd lbc-targetgroupbindings.elbv2.k8s.aws",
	"Crd lbc-targetgroupconfigurations.gateway.k8s.aws",
	"Deployment lbc-aws-load-balancer-controller",
	"IngressClass lbc-alb",
	"IngressClassParams lbc-alb",
	"LocallySignedCert lbc-webhook-1",
	"MutatingWebhookConfiguration lbc-aws-load-balancer-webhook",
	"Preflight lbc-preflight",
	"PrivateKey lbc-ca-1",
	"PrivateKey lbc-webhook-1",
	"Role lbc-aws-load-balancer-controller-leader-election-role",
	"RoleBinding lbc-aws-load-balancer-controller-leader-election-rolebinding",
	"Rollout lbc-rollout",
	"Secret lbc-tls",
	"SelfSignedCert lbc-ca-1",
	"Service lbc-aws-load-balancer-webhook-service",
	"ServiceAccount lbc-aws-load-balancer-controller",
	"Teardown lbc-deletes-its-retained-objects-except-crds",
	"Trust lbc-trust",
	"ValidatingWebhookConfiguration lbc-aws-load-balancer-webhook",
}

func created(result stack.Result) (names []string) {
	for _, change := range result.Changes() {
		if name, ok := strings.CutPrefix(change, "create "); ok && strings.Contains(name, " lbc") {
			names = append(names, name)
		}
	}
	return names
}

// withProvider installs through an explicit provider, whose configuration config returns.
func withProvider(args values, config func(*pulumi.Context) values) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		provider, err := stack.Kubernetes(ctx, "k8s", config(ctx))
		if err != nil {
			return err
		}
		return stack.Install(args, pulumi.Providers(provider))(ctx)
	}
}

func TestPreviewNeedsNoCluster(t *testing.T) {
	w := start(t)
	down := w.Cluster.Proxy()
	down.Down(true)
	w.stack.Env["KUBECONFIG"] = down.Kubeconfig

	w.step("the cluster does not answer", func(w *world) {
		result := w.ok(w.preview(stack.Install(nil)))
		assert.Equal(w, children, created(result))
		w.warnsOnceThatItCannotReach(result)
	})

	w.step("the provider only writes YAML", func(w *world) {
		w, dir := w.withNewStack(), w.TempDir()
		result := w.up(withProvider(nil, func(*pulumi.Context) values { return values{"renderYamlToDirectory": dir} }))
		assert.Contains(w, result.Output, "has renderYamlToDirectory, so no check runs")
		files, err := os.ReadDir(filepath.Join(dir, "1-manifest"))
		require.NoError(w, err)
		assert.Len(w, files, 12)
		assert.NotContains(w, w.kubectl("get", "deployments", "--all-namespaces"), stack.Release)
		w.ok(w.destroy())
	})

	w.step("the cluster is made in the same up", func(w *world) {
		kubeconfig := w.read(w.Cluster.Kubeconfig)
		program := withProvider(nil, func(ctx *pulumi.Context) values { return values{"kubeconfig": later(ctx, "cluster", kubeconfig)} })
		result := w.ok(w.preview(program))
		assert.Equal(w, children, created(result))
		assert.NotContains(w, result.Output, "did not run", "the gate must not take the ambient cluster for the unknown one")
		w.up(program)
		w.admits()
		w.settled()
	})
}

func TestBadInputsAreReportedTogetherAndChangeNothing(t *testing.T) {
	w := start(t)
	result := w.fails(w.tryUp(stack.Install(values{
		"clusterName":  nil,
		"region":       `"us-east-2"`,
		"chart":        values{"version": "3.7.9"},
		"certificates": values{"validityPeriodHours": 24, "earlyRenewalHours": 24},
	})), "property clusterName", "such as cluster.name", "property region", `\"us-east-2\"`,
		"property chart.version", stack.ChartVersion, "property certificates.earlyRenewalHours")
	assert.False(w, slices.ContainsFunc(result.Steps, func(s stack.Step) bool { return strings.HasPrefix(s.Name, "lbc") }))
}
