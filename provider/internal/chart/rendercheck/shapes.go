package rendercheck

import (
	"maps"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// ranged are the maps that the chart writes out as pairs. Given a list, it takes the indexes for keys.
var ranged = []struct {
	path    prop.Path
	example string
}{
	{prop.Path{"defaultTags"}, `{team: "web"}`},
	{prop.Path{"vpcTags"}, `{Name: "main"}`},
	{prop.Path{"env"}, `{HTTPS_PROXY: "http://proxy:3128"}`},
	{prop.Path{"controllerConfig", "featureGates"}, "{EnableRGTAPI: true}"},
}

// Shapes checks the values before the render, which a wrong shape either fails obscurely or
// survives in silence.
func Shapes(v Values) (warnings, problems problem.List) {
	r := report{Values: v}
	for _, m := range ranged {
		if given := prop.At(v.Given, m.path...); says(given) && !isMap(given) {
			add(&r.problems, v.Input(m.path), "is %s, but the chart wants a map of names to values, such as %s", prop.Describe(given), m.example)
		}
	}
	for _, f := range lbc.Flags {
		given := prop.At(v.Given, ValueBehind(f.Name)...)
		if f.Type == lbc.Boolean && says(given) && !isBool(given) {
			add(&r.problems, v.Input(ValueBehind(f.Name)), "is %s, which the chart ignores here; pass true or false, without quotes", prop.Describe(given))
		}
		if f.Type == lbc.Text && says(given) && (isMap(given) || isList(given)) {
			add(&r.problems, v.Input(ValueBehind(f.Name)), "is %s, which the chart turns into text that means nothing; pass one string", prop.Describe(given))
		}
	}
	r.compareShapes(nil, v.Given, v.Defaults)
	return r.warnings, r.problems
}

// compareShapes only warns of a map or a list, since the chart may not read the value with these settings.
func (r *report) compareShapes(path prop.Path, given, defaults map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(given)) {
		at, value, fallback := path.To(key), given[key], defaults[key]
		switch {
		case !says(value) || slices.ContainsFunc(r.problems, func(p problem.Problem) bool { return p.Path == r.Input(at) }):
		case isMap(value) && isMap(fallback):
			r.compareShapes(at, value.(map[string]any), fallback.(map[string]any))
		case isBool(fallback) && prop.Reveal(value) == "false":
			add(&r.problems, r.Input(at), `is the text "false", which the chart takes for true; pass false, without quotes`)
		// Older charts give this list the default {}.
		case key == "topologySpreadConstraints" && isList(value):
		case isMap(fallback):
			add(&r.warnings, r.Input(at), "is %s, but the chart wants a map here", prop.Describe(value))
		case isList(fallback) && isMap(value):
			add(&r.warnings, r.Input(at), "is a map, but the chart wants a list here")
		}
	}
}

// says reports whether a value is known, and is one that a template's `if` takes for true.
func says(v any) bool {
	switch v := v.(type) {
	case prop.Secret:
		return says(v.Value)
	case map[string]any:
		return len(v) > 0
	case []any:
		return len(v) > 0
	}
	return v != nil && v != "" && v != false && v != int64(0) && v != prop.Unknown{}
}

func isBool(v any) bool { _, is := prop.Reveal(v).(bool); return is }

func isMap(v any) bool { _, is := v.(map[string]any); return is }

func isList(v any) bool { _, is := v.([]any); return is }
