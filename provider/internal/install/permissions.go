package install

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
)

// PreviewPermissions returns what the previews of every install in that namespace need. It serves only
// to tell an identity that has been refused one request what else it lacks, so no check depends on it.
// docs/permissions.md has these, and those that only some installs need.
func PreviewPermissions(namespace string) (all []kube.Permission) {
	add := func(verb, scope string, resources ...string) {
		for _, name := range resources {
			resource, group, _ := strings.Cut(name, ".")
			all = append(all, kube.Permission{Verb: verb, Group: group, Resource: resource, Namespace: scope})
		}
	}
	const (
		wholeCluster = ""
		classes      = "ingressclasses.networking.k8s.io"
		params       = "ingressclassparams.elbv2.k8s.aws"
		bindings     = "targetgroupbindings.elbv2.k8s.aws"
	)

	// The install's own objects, and its record.
	add("get", wholeCluster, "namespaces", "customresourcedefinitions.apiextensions.k8s.io", classes, params,
		"clusterroles.rbac.authorization.k8s.io", "clusterrolebindings.rbac.authorization.k8s.io",
		"mutatingwebhookconfigurations.admissionregistration.k8s.io", "validatingwebhookconfigurations.admissionregistration.k8s.io")
	add("get", namespace, "deployments.apps", "services", "serviceaccounts", "secrets",
		"roles.rbac.authorization.k8s.io", "rolebindings.rbac.authorization.k8s.io")
	add("list", metav1.NamespaceSystem, "configmaps")
	// Other controllers, and what has a load balancer.
	add("list", wholeCluster, "deployments.apps", "services", "ingresses.networking.k8s.io", classes, params, bindings)
	// The controller's health. The creates are dry runs.
	add("list", namespace, "secrets", "pods", "replicasets.apps", "endpointslices.discovery.k8s.io")
	add("create", wholeCluster, params)
	add("create", namespace, bindings)
	return all
}
