// Package adopt decides whether objects that something else made may be taken over.
package adopt

import (
	"cmp"
	"fmt"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

const (
	helmReleaseName      = "meta.helm.sh/release-name"
	helmReleaseNamespace = "meta.helm.sh/release-namespace"

	// Docs is the page on moving in.
	Docs = "https://github.com/pulumiawslbc/pulumi-awslbc/blob/main/docs/migrating.md"
)

// Refuse explains that the component would write over foreign objects. Older Kubernetes providers
// would take them over silently, and newer ones fail half-way.
func Refuse(foreign ownership.Live) error {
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
		"To take them over without an outage, set `adopt: true`; the recipes are in %s.%s", owner, manifest.Listed(refs), Docs, advice)
}

// CheckRelease refuses to adopt part of a release that has another name or namespace. serviceNamespace
// is where the live webhooks send their requests, if there are any.
func CheckRelease(ref manifest.Ref, o *kube.Meta, serviceNamespace string, in manifest.Names) error {
	name := cmp.Or(o.Annotations[helmReleaseName], o.Labels[manifest.LabelInstance], in.ReleaseName)
	namespace := cmp.Or(o.Annotations[helmReleaseNamespace], serviceNamespace, in.Namespace)
	if name == in.ReleaseName && namespace == in.Namespace {
		return nil
	}
	return fmt.Errorf("adopt: %s belongs to the release %q in namespace %q, not to %q in %q; set releaseName and namespace to match",
		ref, name, namespace, in.ReleaseName, in.Namespace)
}
