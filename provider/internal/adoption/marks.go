package adoption

import (
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership/fields"
)

// giveToHelm gives an object the marks that Helm looks for, and the field manager that Helm 4 applies under.
func giveToHelm(ctx context.Context, c *kube.Client, in manifest.Names, ref manifest.Ref) error {
	// That Secret is cert-manager's, and so are the bundles, which the chart then leaves out.
	injected := in.Certificate != ""
	if injected && ref == in.SecretRef() {
		return nil
	}
	err := kube.Edit(ctx, c, ref, func(o *kube.Meta) error {
		unmark(o)
		metav1.SetMetaDataLabel(&o.ObjectMeta, "app.kubernetes.io/managed-by", "Helm")
		metav1.SetMetaDataAnnotation(&o.ObjectMeta, manifest.AnnotationRelease, in.ReleaseName)
		metav1.SetMetaDataAnnotation(&o.ObjectMeta, manifest.AnnotationReleaseNamespace, in.Namespace)
		return nil
	})
	if err != nil {
		return err
	}
	return fields.Give(ctx, c, ref, manifest.HelmManager, func(path fieldpath.Path) bool {
		field := path[len(path)-1].FieldName
		return injected && field != nil && *field == "caBundle"
	})
}

// unmark removes awslbc's labels and annotations. The owner of a shared object may have set one of Pulumi's too.
func unmark(o *kube.Meta) {
	delete(o.Labels, ownership.LabelID)
	maps.DeleteFunc(o.Annotations, func(key, _ string) bool {
		return manifest.IsOwnKey(key) && (!writtenByUs(o) || !manifest.SetByOthers(o, key))
	})
}

// disown takes awslbc's marks off an object that it has written, and leaves its content.
func disown(ctx context.Context, c *kube.Client, ref manifest.Ref) error {
	written := false
	err := kube.Edit(ctx, c, ref, func(o *kube.Meta) error {
		if written = manifest.Ours(o) || writtenByUs(o); written {
			unmark(o)
		}
		return nil
	})
	if err != nil || !written {
		return err
	}
	return fields.Drop(ctx, c, ref)
}

func writtenByUs(o *kube.Meta) bool {
	return slices.ContainsFunc(o.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manifest.FieldManager })
}

// disownCRDs leaves their schemas as they are: going back to older ones could lose their objects' fields.
func disownCRDs(ctx context.Context, c *kube.Client) error {
	all, err := kube.List[kube.Meta](ctx, c, manifest.CRDRef(""), kube.Selector{})
	for _, crd := range all {
		if !writtenByUs(crd) {
			continue
		}
		if err := disown(ctx, c, manifest.CRDRef(crd.Name)); err != nil {
			return err
		}
	}
	return err
}
