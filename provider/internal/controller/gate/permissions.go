package gate

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
)

const permissionsDocs = "https://github.com/pulumiawslbc/pulumi-awslbc/blob/main/docs/permissions.md"

const uncheckedNotice = "some checks did not run, so `up` may refuse what this preview passes, such as a change that replaces a load balancer. "

// WarnUnchecked says that a preview could not run a check. One cause mostly stops many checks, so only the first call prints.
// If the cause is a missing permission, the warning names all that the identity lacks.
func (r *Run) WarnUnchecked(ctx context.Context, log kube.Logger, cause error) {
	if !r.firstTime(uncheckedNotice) {
		return
	}
	why := "The cause: " + cause.Error()
	if refused, ok := kube.MissingPermission(cause); ok && r.Connection.Live() {
		var lacking []kube.Permission
		c, err := kube.Connect(r.Connection.Target, true, log)
		if err == nil {
			lacking, err = c.Lacks(ctx, previewPermissions(r.Namespace))
		}
		// The refused one comes last, so that the order does not depend on which request was refused first.
		missing := kube.DescribePermissions(append(lacking, refused))
		if err != nil {
			missing += ", and perhaps more"
		}
		why = "This identity may not " + missing + ". See " + permissionsDocs
	}
	log.Warn(uncheckedNotice + why)
}

// previewPermissions returns what the previews of every install in that namespace need. It serves only
// to tell an identity that has been refused one request what else it lacks, so no check depends on it.
// docs/permissions.md has these, and those that only some installs need.
func previewPermissions(namespace string) (all []kube.Permission) {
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
