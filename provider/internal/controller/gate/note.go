package gate

import (
	"context"
)

// note is a resource that does nothing, and needs no cluster. Unlike a component, it can take the
// place of another provider's resource by an alias, which protect allows.
type note struct{}

// Diff asks for an update only to drop the inputs of the resource whose place it has taken.
func (note) Diff(_ context.Context, call Call) (Verdict, error) {
	if len(call.Old) > 0 {
		return Update, nil
	}
	return Same, nil
}

// Reason has no input to name, so only the note's row in a summary shows it.
func (note) Reason(Call) string { return "takesThePlaceOfAnotherResource" }

func (note) Pass(context.Context, Call) (*Outputs, error) { return &Outputs{}, nil }

func (note) Read(context.Context, Call) (Refreshed, error) { return Refreshed{}, nil }

func (note) Delete(context.Context, Call) error { return nil }
