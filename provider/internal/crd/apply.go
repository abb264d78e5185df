package crd

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

const establishTimeout = time.Minute

// Applied is a CRD as a gate left it.
type Applied struct {
	Name string `json:"name"`
	// Generation changes when the CRD's spec does, and when it is made again.
	Generation string `json:"generation"`
}

func generationOf(o metav1.Object) string { return manifest.Digest(o.GetUID(), o.GetGeneration()) }

// Observe reads a CRD, and the release of the controller that runs in a Deployment.
func Observe(ctx context.Context, c *kube.Client, name string, deployment manifest.Ref) (Found, error) {
	live, err := kube.Get[manifest.Object](ctx, c, manifest.CRDRef(name))
	if live == nil {
		return Found{}, err
	}
	running, err := kube.Get[kube.Meta](ctx, c, deployment)
	return Found{Live: *live, Running: ReleaseOf(cmp.Or(running, &kube.Meta{}).Labels)}, err
}

// Apply applies a definition, waits until it is served, and returns the CRD as it then is. With a nil definition it only waits.
func Apply(ctx context.Context, c *kube.Client, name string, definition any) (applied Applied, err error) {
	type established struct {
		metav1.ObjectMeta `json:"metadata"`
		Status            struct{ Conditions []metav1.Condition }
	}
	ref := manifest.CRDRef(name)
	if definition != nil {
		if err := c.Apply(ctx, ref, definition); err != nil {
			return applied, err
		}
	}
	err = c.Wait(ctx, establishTimeout, func() (string, error) {
		live, err := kube.Get[established](ctx, c, ref)
		if live != nil && live.DeletionTimestamp != nil {
			return "", fmt.Errorf("%s is terminating: it waits for its objects, which `kubectl get %s --all-namespaces` lists. "+
				"When it is gone, run `pulumi up`, which makes it again", ref, name)
		}
		if live == nil || !meta.IsStatusConditionTrue(live.Status.Conditions, "Established") {
			return ref.String() + " to be served", err
		}
		applied = Applied{name, generationOf(live)}
		return "", nil
	})
	return applied, err
}

// Drifted names the applied CRDs that have been altered or deleted since, and those that are missing or being deleted.
func Drifted(ctx context.Context, c *kube.Client, applied []Applied) (altered, missing []string, err error) {
	var refs []manifest.Ref
	for _, left := range applied {
		refs = append(refs, manifest.CRDRef(left.Name))
	}
	live, err := kube.GetAll[kube.Meta](ctx, c, refs)
	if err != nil {
		return nil, nil, err
	}
	for i, left := range applied {
		o := live[refs[i]]
		if o == nil || generationOf(o) != left.Generation {
			altered = append(altered, left.Name)
		}
		if o == nil || o.DeletionTimestamp != nil {
			missing = append(missing, left.Name)
		}
	}
	return altered, missing, nil
}

// Refs identifies the definitions.
func Refs(definitions []manifest.CRD) (refs []manifest.Ref) {
	for _, definition := range definitions {
		refs = append(refs, manifest.CRDRef(definition.Name))
	}
	return refs
}
