package install

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// migrationDocs is the page on moving in.
const migrationDocs = "https://github.com/pulumiawslbc/pulumi-awslbc/blob/main/docs/migrating.md"

// leftOutBy gives the input with which the component makes no object of a kind.
var leftOutBy = map[string]string{
	manifest.KindIngressClass:       "values: { createIngressClassResource: false }",
	manifest.KindIngressClassParams: "values: { ingressClassParams: { create: false } }",
	"ClusterRole":                   "values: { rbac: { create: false } }",
	"ClusterRoleBinding":            "values: { rbac: { create: false } }",
	"Role":                          "values: { rbac: { create: false } }",
	"RoleBinding":                   "values: { rbac: { create: false } }",
}

// checkOwners refuses to write over what is another stack's, or another tool's unless it is adopted.
func (s situation) checkOwners() error {
	if len(s.rivals) > 0 {
		return s.rivals[0].Refuse(s.Claim)
	}
	for _, class := range s.cluster.Classes {
		if s.claimed()[manifest.IngressClasses.Named("", class.Name)] != nil && class.Spec.Controller != lbc.IngressController {
			return fmt.Errorf("the cluster's IngressClass %q belongs to another controller, %s, as it does under EKS Auto Mode; "+
				"pick another ingressClass", class.Name, class.Spec.Controller)
		}
	}

	foreign, deployment := s.foreign(), s.Install.DeploymentRef()
	released := slices.ContainsFunc(s.superseded, func(r *Record) bool { return r.Released || r.Worked() })
	if o := foreign[deployment]; o != nil && manifest.Ours(o) && !released {
		// The other stack may still have Pulumi delete its objects, so adopting them could end in their loss.
		return fmt.Errorf("%s was made by another awslbc component or stack, which has left no record. If this is that component "+
			"under a new name, give it an alias, or run `pulumi up` once under its old name first. If that stack's state is lost, "+
			"run `kubectl annotate deployment --namespace %s %s %s-` and adopt the install; see %s",
			deployment, deployment.Namespace, deployment.Name, manifest.AnnotationFieldManager, migrationDocs)
	}
	if refusal := refuseForeign(foreign, s.Adopt); refusal != nil {
		return refusal
	}
	for ref, o := range foreign {
		serviceNamespace := ""
		if config := s.cluster.Webhooks[ref]; config != nil && len(config.Webhooks) > 0 && config.Webhooks[0].ClientConfig.Service != nil {
			serviceNamespace = config.Webhooks[0].ClientConfig.Service.Namespace
		}
		if err := checkRelease(ref, o, serviceNamespace, s.Install.Names); err != nil {
			return err
		}
	}
	return nil
}

// refuseForeign explains that the component would write over foreign objects. Older Kubernetes providers
// would take them over silently, and newer ones fail half-way. Only those of an install can be adopted.
func refuseForeign(foreign Live, adopt bool) error {
	var refusals []error
	var installs []manifest.Ref
	owner := "something else"
	for _, ref := range slices.SortedFunc(maps.Keys(foreign), func(a, b manifest.Ref) int { return cmp.Compare(a.String(), b.String()) }) {
		o := foreign[ref]
		if madeApart(ref, o) {
			refusals = append(refusals, refuseTheirs(ref, o))
			continue
		}
		installs = append(installs, ref)
		if release := o.Annotations[manifest.AnnotationRelease]; release != "" {
			owner = fmt.Sprintf("the Helm release %q in namespace %q", release, o.Annotations[manifest.AnnotationReleaseNamespace])
		}
	}
	if len(installs) > 0 && !adopt {
		refusals = append(refusals, fmt.Errorf("the cluster already has objects of this install, made by %s:%s\n"+
			"To take them over without an outage, set `adopt: true`; the recipes are in %s", owner, manifest.Listed(installs), migrationDocs))
	}
	return errors.Join(refusals...)
}

// madeApart reports whether an object of a kind that the chart can do without came from elsewhere than
// an install of the controller. Guides give a hand-made service account the controller's name as a label.
func madeApart(ref manifest.Ref, o *kube.Meta) bool {
	switch {
	case manifest.Ours(o) || o.Annotations[manifest.AnnotationRelease] != "" || o.Labels[manifest.LabelInstance] != "":
		return false
	case ref.Kind == manifest.KindServiceAccount:
		return true
	}
	return leftOutBy[ref.Kind] != "" && o.Labels[manifest.LabelName] != chart.Name
}

func refuseTheirs(ref manifest.Ref, o *kube.Meta) error {
	input := cmp.Or(leftOutBy[ref.Kind], fmt.Sprintf("serviceAccount: { create: false, name: %q }", ref.Name))
	return fmt.Errorf("%s was made by %s, and stays theirs. To use it as it is, set `%s`",
		ref, cmp.Or(o.Labels["app.kubernetes.io/managed-by"], "someone else"), input)
}

// checkRelease refuses to adopt part of a release that has another name or namespace. serviceNamespace
// is where the live webhooks send their requests, if there are any.
func checkRelease(ref manifest.Ref, o *kube.Meta, serviceNamespace string, in manifest.Names) error {
	name := cmp.Or(o.Annotations[manifest.AnnotationRelease], o.Labels[manifest.LabelInstance], in.ReleaseName)
	namespace := cmp.Or(o.Annotations[manifest.AnnotationReleaseNamespace], serviceNamespace, in.Namespace)
	if name == in.ReleaseName && namespace == in.Namespace {
		return nil
	}
	return fmt.Errorf("adopt: %s belongs to the release %q in namespace %q, not to %q in %q; set releaseName and namespace to match",
		ref, name, namespace, in.ReleaseName, in.Namespace)
}

// checkUnreadable refuses if a record that cannot be read may be this install's, or may list its objects.
// An install that has its own record needs no other.
func (s situation) checkUnreadable() error {
	if s.record != nil {
		return nil
	}
	madeByAnotherInstall := slices.ContainsFunc(slices.Collect(maps.Values(s.foreign())), func(o *kube.Meta) bool { return manifest.Ours(o) })
	for _, r := range s.cluster.Records {
		// A record's name has its release, its ID, or both.
		mayBeOwn := r.stored.name == recordName(s.Install.Names) || s.ID != "" && strings.HasSuffix(r.stored.name, strings.ToLower(s.ID))
		if r.unreadable != nil && (mayBeOwn || madeByAnotherInstall && len(s.rivals) == 0) {
			return r.unreadable
		}
	}
	return nil
}
