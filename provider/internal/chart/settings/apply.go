package settings

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Merged is the typed inputs laid over the user's values.
type Merged struct {
	// Values is a prop tree.
	Values map[string]any

	settings []Setting
}

// Apply validates the settings and lays them over the given values, with any others that the
// component has. A setting may be given both ways, but not with different values.
func (a Args) Apply(given map[string]any, others ...Setting) (Merged, problem.List) {
	m := Merged{Values: values.Copy(given)}
	problems := a.validate()
	for _, s := range slices.Concat(a.settings(), others) {
		m.set(s, &problems)
	}
	if a.Image.V.Regional.Unknown || a.Image.V.Regional.V {
		m.set(a.regionalImage(prop.Leaf[string](m.Values["region"]), &problems), &problems)
	}
	least, most := prop.Path{"podDisruptionBudget", "minAvailable"}, prop.Path{"podDisruptionBudget", "maxUnavailable"}
	if a.PodDisruptionBudget.Set && prop.At(m.Values, least...) != nil && prop.At(m.Values, most...) != nil {
		problems.Add(m.Input(least), "cannot be set together with %s; keep one", m.Input(most))
	}
	m.checkTags(&problems)
	return m, problems
}

func (m *Merged) set(s Setting, problems *problem.List) {
	m.settings = append(m.settings, s)
	if s.Value == nil {
		return
	}
	typed := s.Value
	for _, key := range slices.Backward(valuecheck.Path(s.Chart)) {
		typed = map[string]any{key.(string): typed}
	}
	m.Values = overlay(nil, m.Values, typed, func(path prop.Path) {
		problems.Add(valuecheck.InputAt(path), "contradicts the input %s; remove it from the values", s.inputAt(path))
	}).(map[string]any)
}

// overlay returns typed laid over given, and reports the paths at which they disagree.
func overlay(path prop.Path, given, typed any, contradiction func(prop.Path)) any {
	below, belowIsMap := given.(map[string]any)
	above, aboveIsMap := typed.(map[string]any)
	switch {
	case belowIsMap && aboveIsMap:
		for _, key := range slices.Sorted(maps.Keys(above)) {
			below[key] = overlay(path.To(key), below[key], above[key], contradiction)
		}
		return below
	case IsBlank(given):
	case belowIsMap && typed == prop.Unknown{}:
		// The given keys will still apply at `up`, and one of them may be an object's name.
		return given
	case !agree(given, typed):
		contradiction(path)
	case prop.Has[prop.Secret](given):
		return prop.Conceal(typed)
	}
	return typed
}

// IsBlank reports whether a value is one of the placeholders that a copy of values.yaml is full of.
func IsBlank(v any) bool {
	switch v := prop.Reveal(v).(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	default:
		return v == nil || v == ""
	}
}

// agree compares as text, since YAML reads an account's ID or `cpu: 1` as a number. What is unknown
// is compared at `up`.
func agree(a, b any) bool {
	return prop.Has[prop.Unknown]([]any{a, b}) || fmt.Sprint(prop.Reveal(a)) == fmt.Sprint(prop.Reveal(b))
}
