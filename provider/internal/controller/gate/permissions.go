package gate

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
)

const permissionsDocs = "https://github.com/pulumiawslbc/pulumi-awslbc/blob/main/docs/permissions.md"

// permissionsNotice stands for the warning about permissions, whatever its text.
type permissionsNotice struct{}

// WarnOfPermissions reports whether err is a permission that a preview lacks. If so it warns, and the caller
// need not. An identity that lacks one mostly lacks many, and each check would meet another.
// So the first call names them all in one line, and later calls are silent.
func (r *Run) WarnOfPermissions(ctx context.Context, log kube.Logger, err error) bool {
	refused, ok := kube.MissingPermission(err)
	if !ok || !r.Connection.Live() {
		return false
	}
	if !r.firstTime(permissionsNotice{}) {
		return true
	}

	lacking, err := r.lackingPermissions(ctx, log)
	// The refused one comes last, so that the order does not depend on which request was refused first.
	missing := kube.DescribePermissions(append(lacking, refused))
	if err != nil {
		missing += ", and perhaps more"
	}
	log.Warn(fmt.Sprintf("some checks did not run, so `up` may refuse what this preview passes, such as a change that "+
		"replaces a load balancer. This identity may not %s. See %s", missing, permissionsDocs))
	return true
}

func (r *Run) lackingPermissions(ctx context.Context, log kube.Logger) ([]kube.Permission, error) {
	c, err := kube.Connect(r.Connection.Target, true, log)
	if err != nil {
		return nil, err
	}
	return c.Lacks(ctx, previewPermissions(r.Namespace))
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
