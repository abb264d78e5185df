package dropped

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Report is what an adoption would lose. The zero Report is nothing.
type Report struct {
	Settings []Setting
	// Values would keep all of them that the chart can set.
	Values map[string]any
}

// Setting is one thing that is lost.
type Setting struct {
	// Input would keep it, or is empty if no value of the chart does. Where names its objects, or else its field.
	Input, Where string
	// Stops says that its loss changes what the controller does or may do.
	Stops bool
}

func (s Setting) String() string {
	if s.Input == "" {
		return s.Where + " (no value of the chart sets this; a transform can)"
	}
	return s.Input + " (" + s.Where + ")"
}

func inputAt(path prop.Path) string { return slices.Concat(prop.Path{"values"}, path).String() }

// add notes a value that the running install has, and the places in which it shows.
func (r *Report) add(g guess, places []place) {
	var objects []string
	for _, p := range sorted(places) {
		objects = append(objects, p.whole().String())
	}
	slices.Sort(objects)
	r.Values = values.Merge(r.Values, g.tree())
	r.Settings = append(r.Settings, Setting{
		Input: inputAt(g.path),
		Where: strings.Join(slices.Compact(objects), ", "),
		Stops: slices.ContainsFunc(places, func(p place) bool { return !p.harmless() }),
	})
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
		text += "\n  " + s.String()
		if !s.Stops {
			text += ", which changes nothing that the controller does"
		}
	}
	if len(r.Values) == 0 {
		return text
	}

	public, leftOut := credential.Without(r.Values)
	// A tree with no marks is JSON.
	encoded, _ := json.Marshal(public)
	text += "\nTo keep them, add these to the inputs:\n  values: " + string(encoded)
	if len(leftOut) > 0 {
		text += "\nThese look like secrets, so they are not shown. Add them as secret values:"
	}
	for _, path := range leftOut {
		text += "\n  " + inputAt(path)
	}
	return text
}
