package gate

import (
	"context"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Approved is what the preflight gate was given in an `up` that passed. Its JSON form is a stored format.
type Approved struct {
	ID string `json:"id"`
	// Digest is that of all the arguments. Args lacks their two long lists, which the checks do not need of an earlier run.
	Digest   string        `json:"digest"`
	Args     PreflightArgs `json:"args"`
	Settings Settings      `json:"settings"`
}

// Rehearse returns the refusal that the preflight gate is going to give, or nil. last is nil for a new install.
// It changes nothing, and leaves every other failure for the gate to report.
func (r *Run) Rehearse(ctx context.Context, inputs Shared, next PreflightArgs, last *Approved, log kube.Logger) error {
	op, err := r.connect(inputs, false, true, log)
	if err != nil {
		return nil
	}
	p := proposal{next: next}
	op.Previous, op.former = nil, Shared{}
	if last != nil {
		op.ID, op.Previous, op.former.Settings, p.previous = last.ID, &last.Args.Names, last.Settings, &last.Args
		// The gate judges nothing if its arguments are the same, and another matter if the cluster is not the same.
		if last.Digest == manifest.Digest(next) || r.Snapshot.Records.ByID(last.ID) == nil {
			return nil
		}
	}
	if _, err := op.judge(ctx, p); isRefusal(err) {
		return err
	}
	return nil
}
