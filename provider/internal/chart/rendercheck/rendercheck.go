// Package rendercheck finds, with no cluster, the values that the API server or the controller
// would refuse. It does no I/O and renders nothing.
package rendercheck

import (
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Values are what the chart is rendered with.
type Values struct {
	// Given is a prop tree, without the chart's Defaults.
	Given, Defaults map[string]any
	// Input names the input that a chart value came from.
	Input func(prop.Path) string
}

// Objects checks rendered objects, which may hold marks and slots, against the Kubernetes types,
// and the controller's flags against what it accepts.
func Objects(objects []manifest.Object, v Values) (warnings, problems problem.List) {
	r := report{Values: v}
	for _, o := range objects {
		r.checkTypes(o)
		if o.Text("kind") == manifest.KindDeployment {
			r.checkFlags(o)
		}
	}
	return r.warnings, r.problems
}

type report struct {
	Values
	warnings, problems problem.List
}

func (r *report) refuse(input, format string, args ...any) { addOnce(&r.problems, input, format, args) }

func (r *report) warn(input, format string, args ...any) { addOnce(&r.warnings, input, format, args) }

// addOnce reports each input only once, since one label can reach every object. The input "values" stands for any value.
func addOnce(list *problem.List, input, format string, args []any) {
	if input == "values" || !mentions(*list, input) {
		list.Add(input, format, args...)
	}
}

func mentions(list problem.List, input string) bool {
	return slices.ContainsFunc(list, func(p problem.Problem) bool { return p.Path == input })
}
