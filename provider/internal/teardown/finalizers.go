package teardown

import (
	"context"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown/holders"
)

// freeSpareObjects removes the controller's finalizers from the objects that holders.Found calls spare,
// since nobody could delete those once the controller has stopped. It also deletes the install's own
// GatewayClasses that have no Gateway.
func freeSpareObjects(ctx context.Context, c *kube.Client, scope holders.Scope) error {
	reader, err := holders.NewReader(ctx, c, scope, holders.OfGatewayAPI)
	if err != nil {
		return err
	}
	found, err := reader.Read(ctx)
	if err != nil {
		return err
	}
	for _, o := range found.Spare {
		if o.Ref.Kind == manifest.KindGatewayClass {
			if err := c.Delete(ctx, o.Ref, o.UID); err != nil {
				return err
			}
		}
		if err := dropFinalizers(ctx, c, o.Ref); err != nil {
			return err
		}
	}
	return nil
}

func dropFinalizers(ctx context.Context, c *kube.Client, ref manifest.Ref) error {
	return kube.Edit(ctx, c, ref, func(o *kube.Meta) error {
		o.Finalizers = slices.DeleteFunc(o.Finalizers, lbc.IsFinalizer)
		return nil
	})
}
