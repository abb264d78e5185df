package rendercheck

import (
	"maps"
	"slices"
	"text/template"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// pairValues are the maps that the chart writes out as pairs, each with an example. Given a list, the chart takes the indexes for keys.
var pairValues = []struct{ path, example string }{
	{"defaultTags", `{team: "web"}`},
	{"vpcTags", `{Name: "main"}`},
	{"env", `{HTTPS_PROXY: "http://proxy:3128"}`},
	{"controllerConfig.featureGates", "{EnableRGTAPI: true}"},
}

// Shapes checks the values before the render. With a value of the wrong
// shape, the render either fails with an obscure error or ignores the value.
func Shapes(v Values) (warnings, problems problem.List) {
	r := report{Values: v}
	for _, m := range pairValues {
		path := valuecheck.Path(m.path)
		if given := prop.At(v.Given, path...); isTruthy(given) && !isMap(given) {
			r.refuse(v.Input(path), "is %s, but the chart wants a map of names to values, such as %s", prop.Describe(given), m.example)
		}
	}
	for _, f := range lbc.Flags {
		switch given := r.givenFor(f.Name); {
		case !isTruthy(given):
		case f.Type == lbc.Boolean && !isBool(given):
			r.refuseFlag(f.Name, "is %s, which the chart ignores here; pass true or false, without quotes", prop.Describe(given))
		case f.Type == lbc.Text && (isMap(given) || isList(given)):
			r.refuseFlag(f.Name, "is %s, which the chart turns into text that means nothing; pass one string", prop.Describe(given))
		}
	}
	r.compareShapes(nil, v.Given, v.Defaults)
	return r.warnings, r.problems
}

// compareShapes compares the given values with the chart's defaults. A map or a list
// in the wrong place is only a warning, since the chart may not read it with these settings.
func (r *report) compareShapes(path prop.Path, given, defaults map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(given)) {
		input, value, fallback := r.Input(path.To(key)), given[key], defaults[key]
		switch {
		case !isTruthy(value) || mentions(r.problems, input):
		case isMap(value) && isMap(fallback):
			r.compareShapes(path.To(key), value.(map[string]any), fallback.(map[string]any))
		case isBool(fallback) && prop.Reveal(value) == "false":
			r.refuse(input, `is the text "false", which the chart takes for true; pass false, without quotes`)
		case key == "topologySpreadConstraints" && isList(value):
			// Older charts give this list the default {}.
		case isMap(fallback):
			r.warn(input, "is %s, but the chart wants a map here", prop.Describe(value))
		case isList(fallback) && isMap(value):
			r.warn(input, "is a map, but the chart wants a list here")
		}
	}
}

// isTruthy reports whether a value is known, and a template's `if` takes it for true.
func isTruthy(v any) bool {
	truth, _ := template.IsTrue(prop.Reveal(v))
	return truth && v != prop.Unknown{}
}

func isBool(v any) bool { _, is := prop.Reveal(v).(bool); return is }

func isMap(v any) bool { _, is := v.(map[string]any); return is }

func isList(v any) bool { _, is := v.([]any); return is }
