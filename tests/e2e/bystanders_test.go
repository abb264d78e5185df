package e2e

import (
	"os"
	"path/filepath"

	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// bystanders are what no command of the stack may touch.
type bystanders struct {
	// elsewhere is a second cluster, where Helm runs the controller, and kubeconfig can lead to it.
	elsewhere  *world
	kubeconfig kubeconfigFile
	// lookalikes are those that leftovers lists, because they are named as the install's objects are.
	lookalikes []string
	before     string
	// hasAutoModeClass says that the cluster has the Gateway API, and a class of Auto Mode's.
	hasAutoModeClass bool
}

// bystanderLabel marks the objects that share the install's cluster.
const bystanderLabel = "example.com/bystander"

// addBystanders also has the stack reach its cluster through the proxy.
func (w *world) addBystanders() *bystanders {
	w.kubectl("create", "namespace", "tenant")
	w.apply(nodeMonitoringCRD())
	w.applyBystanders(append(secondController("tenant"), unreadableRecord(),
		// Named as the Secret of one of the install's certificates.
		values{
			"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls",
			"metadata":   values{"namespace": "kube-system", "name": "aws-load-balancer-tls-0123456789"},
			"stringData": values{"tls.crt": "theirs", "tls.key": "theirs"},
		})...)

	b := &bystanders{elsewhere: w.startHelmCluster(), kubeconfig: w.useKubeconfigFile(w.Cluster.Proxy().Kubeconfig)}
	w.kubectl("create", "--filename", filepath.Join(w.copyChart(), "crds", "crds.yaml"))
	w.kubectl("wait", "--for=condition=Established", "crds", "--all")
	b.lookalikes, b.before = w.leftovers(), b.describe(w)
	return b
}

func (w *world) applyBystanders(objects ...values) {
	for _, o := range objects {
		metadata := o["metadata"].(values)
		if metadata["labels"] == nil {
			metadata["labels"] = values{}
		}
		metadata["labels"].(values)[bystanderLabel] = "true"
	}
	w.apply(objects...)
}

// secondController returns another install that watches one namespace, and objects that it holds
// there. It has no pods, so that any change to those objects is the install's doing.
func secondController(namespace string) []values {
	labels := func() values {
		return values{"helm.sh/chart": stack.Release + "-" + stack.ChartVersion, "app.kubernetes.io/instance": "second"}
	}
	args := []any{"--cluster-name=second", "--ingress-class=second", "--load-balancer-class=example.com/second", "--watch-namespace=" + namespace}
	ingress, service := heldIngress("theirs", "second"), cluster.LoadBalancerService("theirs")
	ingress["metadata"].(values)["namespace"] = namespace
	service["metadata"].(values)["namespace"] = namespace
	service["metadata"].(values)["finalizers"] = []any{"service.k8s.aws/resources"}
	service["spec"].(values)["loadBalancerClass"] = "example.com/second"
	return []values{
		{
			"apiVersion": "apps/v1", "kind": "Deployment",
			"metadata": values{"namespace": namespace, "name": "second", "labels": labels()},
			"spec": values{"replicas": 0, "selector": values{"matchLabels": labels()}, "template": values{
				"metadata": values{"labels": labels()},
				"spec":     values{"containers": []any{values{"name": "controller", "image": "example.com/controller", "args": args}}},
			}},
		},
		{
			"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass",
			"metadata": values{"name": "second", "labels": labels()},
			"spec":     values{"controller": "ingress.k8s.aws/alb"},
		},
		ingress, service,
	}
}

// fingerprint describes objects by all that a write or a delete would change, their status aside.
func (w *world) fingerprint(flags ...string) string {
	const kinds = "deployments,services,secrets,configmaps,serviceaccounts,ingresses,ingressclasses," +
		"mutatingwebhookconfigurations,validatingwebhookconfigurations"
	const fields = `{range .items[*]}{.kind} {.metadata.name} {.metadata.uid} {.metadata.generation} {.metadata.deletionTimestamp} ` +
		`{.metadata.labels} {.metadata.finalizers} {.metadata.managedFields[*].manager}{"\n"}{end}`
	return w.kubectl(append([]string{"get", kinds, "--all-namespaces", "--output=jsonpath=" + fields}, flags...)...)
}

func (b *bystanders) describe(w *world) string {
	return w.fingerprint("--selector="+bystanderLabel) + "\n" + b.elsewhere.under(w).fingerprint()
}

func (b *bystanders) untouched(w *world) {
	w.Helper()
	require.Equal(w, b.before, b.describe(w))
	if b.hasAutoModeClass {
		w.alive("gatewayclass/auto-mode")
		w.alive("loadbalancerconfiguration/auto-mode")
	}
}

// addAutoModeClass needs the Gateway API's CRDs, and the controller's.
func (b *bystanders) addAutoModeClass(w *world) {
	w.apply(autoModeClass()...)
	b.hasAutoModeClass = true
}

// under returns the world for use in another's test, such as a step.
func (w *world) under(other *world) *world {
	return &world{T: other.T, Lab: w.Lab, stack: w.stack, deployment: w.deployment}
}

// startHelmCluster returns another cluster, in which Helm runs the controller and that holds an Ingress.
func (w *world) startHelmCluster() *world {
	other := startWith(w.T, "")
	other.helmInstall("helm", stack.Required(values{"replicaCount": 1}))
	other.apply(heldIngress("theirs", "alb"))
	return other
}

// kubeconfigFile is the stack's ambient kubeconfig, at a path that can lead to any cluster.
type kubeconfigFile struct {
	w          *world
	path, home string
}

func (w *world) useKubeconfigFile(home string) kubeconfigFile {
	file := kubeconfigFile{w: w, path: filepath.Join(w.Dir, "kubeconfig"), home: home}
	file.copy(home)
	w.stack.Env["KUBECONFIG"] = file.path
	return file
}

func (f kubeconfigFile) copy(source string) {
	require.NoError(f.w, os.WriteFile(f.path, []byte(f.w.read(source)), 0o600))
}

func (f kubeconfigFile) leadingTo(kubeconfig string, run func()) {
	f.copy(kubeconfig)
	defer f.copy(f.home)
	run()
}
