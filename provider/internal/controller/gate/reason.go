package gate

import (
	"maps"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// A diff hides what a gate works with, and shows one line in its place. The engine can print only an
// input, so a gate has a constant one for each reason to run, and its Diff names the one that holds.
const (
	// onChange is for new inputs, onRename for a new URN of the component, and onDrift for the cluster's state.
	onChange = "onChange"
	onRename = "onRename"
	onDrift  = "onDrift"
)

// reasons says what a gate does for each reason that it has.
type reasons map[string]any

// Reason names the input that says why the gate runs.
func (k Kind[A]) Reason(call Call) string {
	old, now, err := decodeBoth[A](call)
	switch {
	case call.Old[keyDrifted] != nil || call.New[keyDrifted] != nil:
		return keyDrifted
	case err == nil && k.compareInputs(call, old.Shared, now.Shared) == Same:
		return onDrift
	case k.reasons[onRename] != nil && call.Old.withOwnerOf(call.New).sameArgs(call.New) && !call.Old.sameArgs(call.New):
		return onRename
	}
	return onChange
}

// withOwnerOf returns the inputs as they would be if the component had had the other's URN.
func (s Stored) withOwnerOf(other Stored) Stored {
	args, _ := prop.Reveal(s.part(partArgs)).(map[string]any)
	if args == nil {
		return s
	}
	args["owner"] = prop.At(other.part(partArgs), "owner")
	renamed := maps.Clone(s)
	renamed[s.key(partArgs)] = args
	return renamed
}
