package install

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

const (
	helmReleaseName      = "meta.helm.sh/release-name"
	helmReleaseNamespace = "meta.helm.sh/release-namespace"

	// migrationDocs is the page on moving in.
	migrationDocs = "https://github.com/pulumiawslbc/pulumi-awslbc/blob/main/docs/migrating.md"
)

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
	if len(foreign) > 0 && !s.Adopt {
		return refuseForeign(foreign)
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
// would take them over silently, and newer ones fail half-way.
func refuseForeign(foreign Live) error {
	var refs []manifest.Ref
	owner, advice := "something else", ""
	for ref, o := range foreign {
		refs = append(refs, ref)
		switch release := o.Annotations[helmReleaseName]; {
		case release != "":
			owner = fmt.Sprintf("the Helm release %q in namespace %q", release, o.Annotations[helmReleaseNamespace])
		case ref.Kind == manifest.KindServiceAccount:
			advice += " To use the service account as it is, set values.serviceAccount.create to false and values.serviceAccount.name."
		}
	}
	return fmt.Errorf("the cluster already has objects of this install, made by %s:%s\n"+
		"To take them over without an outage, set `adopt: true`; the recipes are in %s.%s", owner, manifest.Listed(refs), migrationDocs, advice)
}

// checkRelease refuses to adopt part of a release that has another name or namespace. serviceNamespace
// is where the live webhooks send their requests, if there are any.
func checkRelease(ref manifest.Ref, o *kube.Meta, serviceNamespace string, in manifest.Names) error {
	name := cmp.Or(o.Annotations[helmReleaseName], o.Labels[manifest.LabelInstance], in.ReleaseName)
	namespace := cmp.Or(o.Annotations[helmReleaseNamespace], serviceNamespace, in.Namespace)
	if name == in.ReleaseName && namespace == in.Namespace {
		return nil
	}
	return fmt.Errorf("adopt: %s belongs to the release %q in namespace %q, not to %q in %q; set releaseName and namespace to match",
		ref, name, namespace, in.ReleaseName, in.Namespace)
}
