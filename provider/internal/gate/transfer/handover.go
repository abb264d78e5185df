package transfer

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/fields"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/rollout"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// HandOver makes the install what Helm would have made of the same values and certificate. It rolls
// the pods to the chart's own template now, while there is someone to move the API server off the
// old ones, so that Helm's first upgrade stops no pod.
func HandOver(ctx context.Context, c *kube.Client, in manifest.Install, id string, plan install.HandOver, timeout time.Duration) error {
	if err := copyCertificate(ctx, c, in.Names, id); err != nil {
		return err
	}
	err := kube.Edit(ctx, c, in.DeploymentRef(), func(d *appsv1.Deployment) error {
		manifest.Untransform(d, in.Secret)
		delete(d.Spec.Template.Annotations, rollout.AnnotationRestart)
		return nil
	})
	if err != nil {
		return err
	}
	rolled, err := rollout.Await(ctx, c, in, timeout)
	if err != nil {
		return err
	}
	if err := rollout.AwaitLeader(ctx, c, in.Names, rolled, timeout); err != nil {
		return err
	}

	for _, ref := range plan.Charts {
		if err := giveToHelm(ctx, c, in.Names, ref); err != nil {
			return fmt.Errorf("handing %s over: %w", ref, err)
		}
	}
	for _, ref := range plan.Others {
		if err := disown(ctx, c, ref); err != nil {
			return err
		}
	}
	if !plan.CRDs {
		return nil
	}
	return disownCRDs(ctx, c)
}

// copyCertificate puts the pods' certificate under the chart's name, where keepTLSSecret finds it.
func copyCertificate(ctx context.Context, c *kube.Client, in manifest.Names, id string) error {
	running, err := kube.Get[appsv1.Deployment](ctx, c, in.DeploymentRef())
	if running == nil || manifest.PodSecret(running.Spec.Template.Spec) == in.Secret {
		return err
	}
	from := in.SecretRef().Named(in.Namespace, manifest.PodSecret(running.Spec.Template.Spec))
	live, err := kube.GetAll[corev1.Secret](ctx, c, []manifest.Ref{from, in.SecretRef()})
	source, taken := live[from], live[in.SecretRef()]
	switch {
	case err != nil:
		return err
	case source == nil:
		return fmt.Errorf("teardown: the pods' certificate, %s, is missing; run `pulumi up --refresh` with the component first", from)
	case taken != nil && taken.Labels[install.LabelID] != id && !reflect.DeepEqual(taken.Data, source.Data):
		return fmt.Errorf("teardown: Helm needs the certificate in %s, which holds something else. The controller does not use that; "+
			"delete it if nothing else does, and run the command again", in.SecretRef())
	}
	metav1.SetMetaDataLabel(&source.ObjectMeta, install.LabelID, id)
	source.ObjectMeta = metav1.ObjectMeta{Name: in.Secret, Labels: source.Labels}
	return c.Apply(ctx, in.SecretRef(), source)
}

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
	delete(o.Labels, install.LabelID)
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
