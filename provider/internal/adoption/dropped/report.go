package dropped

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
)

// Report is what an adoption would lose. The zero Report says that nothing is lost.
type Report struct {
	// Settings has those with an Input first, and then those with a Field.
	Settings []Setting
	// Values are the values from Helm's record that would keep the settings that have an Input.
	Values map[string]any
}

// Setting is one thing that is lost.
type Setting struct {
	// Input names the value from Helm's record that would keep the setting. If the record has
	// no such value, Input is empty, and Field names a field and says what would happen to it.
	Input, Field string
	// Stops says that the loss changes what the controller does or may do.
	Stops bool
}

// Stopping returns the settings that must not be lost unless the user accepts it.
func (r Report) Stopping() []Setting {
	return slices.DeleteFunc(slices.Clone(r.Settings), func(s Setting) bool { return !s.Stops })
}

// String names each setting, and gives the values to paste in a form that TypeScript and YAML both read.
func (r Report) String() string {
	if len(r.Settings) == 0 {
		return ""
	}
	text := "the running install has settings that these inputs would drop:"
	for _, s := range r.Settings {
		text += "\n  " + cmp.Or(s.Input, s.Field)
		if !s.Stops {
			text += ", which changes nothing that the controller does"
		}
	}
	if len(r.Values) > 0 {
		public, secrets := credential.Without(r.Values)
		// The values came from JSON, so they encode.
		encoded, _ := json.Marshal(public)
		text += "\nTo keep the values, which are from Helm's record, add them to the inputs:\n  values: " + string(encoded)
		for _, path := range secrets {
			text += "\nAlso add " + valuecheck.InputAt(path) + " as a secret. It looks like a credential, so it is not shown; `helm get values` has it."
		}
	}
	if r.Settings[len(r.Settings)-1].Field != "" {
		text += "\nTo keep a field as it is, read it with `kubectl get`, and set the chart value that controls it. " +
			"If the chart has none, set the field in a transform and allow the change, since this check does not see transforms."
	}
	return text
}
