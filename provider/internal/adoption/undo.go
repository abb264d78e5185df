package adoption

import (
	"context"
	"slices"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown"
)

// Undo gives an install back to its old owner.
type Undo struct {
	in ownership.Install
	// first goes before the pods roll back: webhooks that only the new pods serve, and a role that only they are to have.
	// last has the other objects that the adoption has added.
	first, last []ownership.Removal
	final       bool
}

// PlanUndo says how to give an install back. An undo that is not final follows a failed step: it keeps the record, the saved
// objects and the new certificate, which the stack's state still has. The final undo is the delete of the preflight gate.
func PlanUndo(in ownership.Install, final bool) Undo {
	added, _ := in.Removals(slices.DeleteFunc(teardown.Inventory(in), func(e ownership.Entry) bool {
		return e.UID != "" || !final && e.Kind == manifest.KindSecret
	}))
	undo := Undo{in: in, final: final}
	for _, r := range added {
		if r.Shared || r.Phase() == manifest.PhaseWebhooks {
			undo.first = append(undo.first, r)
		} else {
			undo.last = append(undo.last, r)
		}
	}
	return undo
}

// Apply carries the undo out. It can be run again after any failure.
func (undo Undo) Apply(ctx context.Context, c *kube.Client, timeout time.Duration) error {
	record := undo.in.Record
	originals, err := savedOriginals(ctx, c, record)
	if err != nil {
		return err
	}
	if err := teardown.Remove(ctx, c, undo.first, teardown.PodWait{}); err != nil {
		return err
	}
	// By the time of the final undo, Pulumi has deleted the Pod Identity association that the adoption made.
	err = restorer{c, undo.in.Manifest(), originals, timeout}.restoreInOrder(ctx, undo.final && record.Associates)
	if err == nil && isAlone(undo.in) {
		err = disownCRDs(ctx, c)
	}
	if err == nil {
		err = teardown.Remove(ctx, c, undo.last, teardown.PodWait{Timeout: teardown.StopTimeout})
	}
	if err != nil || !undo.final {
		return err
	}
	if err := record.Delete(ctx, c); err != nil {
		return err
	}
	c.Log.Warn("the adoption is undone, and the controller is its old owner's")
	return nil
}
