package gate

import (
	"context"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Approved is what the preflight gate was given in an `up` that passed. Its JSON form is a stored format.
type Approved struct {
	ID string `json:"id"`
	// Digest is the digest of the complete arguments. Args omits their two long lists to keep the state small, since
	// the checks do not read those lists from an earlier run.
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
		op.ID = last.ID
		op.Previous = &last.Args.Names
		op.former.Settings = last.Settings
		p.previous = &last.Args
		// With unchanged arguments the gate runs no checks. Without the install's record, this may be another cluster,
		// which is for the gate to decide.
		if last.Digest == manifest.Digest(next) || r.Snapshot.Records.ByID(last.ID) == nil {
			return nil
		}
	}
	if _, err := op.judge(ctx, p); isRefusal(err) {
		return err
	}
	return nil
}
