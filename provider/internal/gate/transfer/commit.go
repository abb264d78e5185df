package transfer

import (
	"context"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/fields"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Commit leaves Helm no way to write to the adopted objects, or to delete them.
func Commit(ctx context.Context, c *kube.Client, commit install.Commit) error {
	if err := commit.Helm.Disarm(ctx, c); err != nil {
		return err
	}
	// The records stay Helm's, with no trace of the edit.
	for _, ref := range commit.Helm.Records {
		if err := fields.Drop(ctx, c, ref); err != nil {
			return err
		}
	}
	for _, ref := range commit.Objects {
		err := kube.Edit(ctx, c, ref, func(o *kube.Meta) error {
			delete(o.Annotations, manifest.AnnotationRelease)
			delete(o.Annotations, manifest.AnnotationReleaseNamespace)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
