package gate

import (
	"context"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Adopted pods have no preStop sleep, so one stops listening at the instant it is deleted, while the
// API server may still pick it. For that one rollout the Deployment is made to wait after each new
// pod is ready, and in that pause the Service is narrowed to the new pods.

const (
	annotationDrain = "awslbc/drain"
	// drainSeconds leaves room for two polls: one narrows the Service, and the next reconnects.
	drainSeconds      = 10
	labelTemplateHash = "pod-template-hash"
)

// beginDrain slows the next rollout, if the running pods would stop with no warning.
func (c *cluster) beginDrain(ctx context.Context, in manifest.Install) error {
	return c.edit(ctx, deploymentRef(in.Namespace, in.Deployment), func(deployment manifest.Object) (bool, error) {
		if ours(deployment) || deployment.Annotation(annotationDrain) != "" || manifest.Container(deployment).At("lifecycle", "preStop") != nil {
			return false, nil
		}
		deployment.Annotate(annotationDrain, "true")
		if deployment.Number("spec", "minReadySeconds") == 0 {
			deployment.Set(int64(drainSeconds), "spec", "minReadySeconds")
		}
		return true, nil
	})
}

func (s rolloutState) draining() bool { return s.deployment.Annotation(annotationDrain) != "" }

// drain sends requests to the new pods alone, while one of them is ready.
func (c *cluster) drain(ctx context.Context, in manifest.Install, state rolloutState) error {
	hash := ""
	if i := slices.IndexFunc(state.fresh, ready); i >= 0 {
		hash = state.fresh[i].Text("metadata", "labels", labelTemplateHash)
	}
	return c.selectTemplate(ctx, in, hash)
}

// endDrain restores the Service, also after a failure, and the Deployment once its old pods are gone.
func (c *cluster) endDrain(ctx context.Context, in manifest.Install, finished bool) error {
	ctx = context.WithoutCancel(ctx)
	if err := c.selectTemplate(ctx, in, ""); err != nil || !finished {
		return err
	}
	return c.edit(ctx, deploymentRef(in.Namespace, in.Deployment), func(deployment manifest.Object) (bool, error) {
		delete(deployment.Map("metadata", "annotations"), annotationDrain)
		if deployment.Number("spec", "minReadySeconds") == drainSeconds {
			delete(deployment.Map("spec"), "minReadySeconds")
		}
		return true, nil
	})
}

// selectTemplate narrows the Service to the pods of one template, or to all if hash is empty.
func (c *cluster) selectTemplate(ctx context.Context, in manifest.Install, hash string) error {
	return c.edit(ctx, coreRef(manifest.KindService, in.Namespace, in.Service), func(service manifest.Object) (bool, error) {
		changed := service.Text("spec", "selector", labelTemplateHash) != hash
		delete(service.Map("spec", "selector"), labelTemplateHash)
		if hash != "" {
			service.Set(hash, "spec", "selector", labelTemplateHash)
		}
		return changed, nil
	})
}
