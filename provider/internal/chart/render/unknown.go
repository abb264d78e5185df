package render

import (
	"maps"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// alwaysStrings are the inputs that the schema types as strings.
var alwaysStrings = []string{"namespace", "values.clusterName", "values.region", "values.vpcId"}

// StandIn returns a text that is valid as a name, a label and a plain YAML scalar.
func StandIn(role string, path prop.Path) string { return role + "-" + manifest.Digest(path) }

// resolve returns the inputs without marks, and with trial values at some paths. Elsewhere an
// unknown string gets a stand-in, and any other unknown leaves the chart's default in force.
func (r *renderer) resolve(paths []prop.Path, trial func(prop.Path) any) map[string]any {
	return dropUnknowns(prop.Map(r.inputs, func(path prop.Path, leaf any) any {
		switch {
		case among(paths, path):
			return trial(path)
		case among(r.unknownStrings, path):
			return StandIn("unknown", path)
		}
		return prop.Reveal(leaf)
	})).(map[string]any)
}

func among(paths []prop.Path, path prop.Path) bool {
	return slices.ContainsFunc(paths, func(p prop.Path) bool { return slices.Equal(p, path) })
}

func dropUnknowns(v any) any {
	unknown := func(item any) bool { return item == prop.Unknown{} }
	switch node := v.(type) {
	case map[string]any:
		maps.DeleteFunc(node, func(_ string, item any) bool { return unknown(item) })
		for k, item := range node {
			node[k] = dropUnknowns(item)
		}
	case []any:
		node = slices.DeleteFunc(node, unknown)
		for i, item := range node {
			node[i] = dropUnknowns(item)
		}
		return node
	}
	return v
}

// classifyUnknowns decides which unknowns a string can stand in for. An unknown has no type, so the
// chart decides: its default must not be of another type, and it must render the same objects.
func (r *renderer) classifyUnknowns() {
	if r.MoreValues {
		r.unknownOthers = []prop.Path{{"values"}}
	}
	var candidates []prop.Path
	prop.Walk(r.inputs, func(path prop.Path, leaf any) {
		if leaf != (prop.Unknown{}) {
			return
		}
		path = slices.Clone(path)
		_, isString := r.defaultAt(path).(string)
		switch {
		case slices.Contains(alwaysStrings, path.String()):
			r.unknownStrings = append(r.unknownStrings, path)
		case isString || r.defaultAt(path) == nil:
			candidates = append(candidates, path)
		default:
			r.unknownOthers = append(r.unknownOthers, path)
		}
	})
	if len(candidates) == 0 {
		return
	}
	// If this fails, one of the candidates may be required, and any render that works will do. If
	// none does, Render meets the same error and reports it.
	baseline, _ := r.build(r.resolve(nil, nil))
	r.tryStrings(candidates, baseline)
}

// tryStrings halves the candidates until it has found those that do not work as strings.
// The result lists those as approximate.
func (r *renderer) tryStrings(candidates []prop.Path, baseline *rendering) {
	accepted := r.unknownStrings
	r.unknownStrings = slices.Concat(accepted, candidates)
	trial, err := r.build(r.resolve(nil, nil))
	if err == nil && (baseline == nil || slices.Equal(trial.keys(), baseline.keys())) {
		return
	}
	r.unknownStrings = accepted
	if len(candidates) == 1 {
		r.unknownOthers = append(r.unknownOthers, candidates[0])
		return
	}
	r.tryStrings(candidates[:len(candidates)/2], baseline)
	r.tryStrings(candidates[len(candidates)/2:], baseline)
}

func (r *renderer) defaultAt(path prop.Path) any { return prop.At(r.Chart.Defaults(), path[1:]...) }

// markUnknowns makes unknown all that an unknown input reaches. It also adds the objects that an
// unknown switch could turn on, since leaving out one that exists would plan its deletion. It
// returns the inputs whose trial render failed.
func (r *renderer) markUnknowns(base, marked *rendering) (untried []prop.Path) {
	unknown := func(any) any { return prop.Unknown{} }
	if len(r.unknownStrings) > 0 {
		other, err := r.build(r.resolve(r.unknownStrings, func(path prop.Path) any { return StandIn("another", path) }))
		if err != nil {
			untried = r.unknownStrings
		} else {
			markDifferences(marked, base, other, unknown)
		}
	}
	if len(r.unknownOthers) == 0 {
		return untried
	}

	inputs := r.resolve(r.unknownOthers, func(path prop.Path) any {
		switch fallback := r.defaultAt(path).(type) {
		case map[string]any:
			return switchOn(fallback)
		case bool, int64, float64:
			return another(fallback, "")
		}
		return prop.Unknown{}
	})
	if given, ok := inputs["values"].(map[string]any); ok && r.MoreValues {
		inputs["values"] = values.Merge(switchOn(r.Chart.Defaults()), given)
	}
	other, err := r.build(inputs)
	if err != nil {
		return slices.Concat(untried, r.unknownOthers)
	}
	markDifferences(marked, base, other, unknown)
	for key, child := range other.children {
		if _, listed := marked.children[key]; !listed {
			markContent(child, unknown)
			if r.Namespace == (prop.Unknown{}) && child.Ref.Namespace == base.install.Namespace {
				child.Object.Set(prop.Unknown{}, "metadata", "namespace")
			}
			marked.children[key] = child
		}
	}
	return untried
}

// switchOn returns the defaults with every switch on and every empty map filled.
func switchOn(defaults map[string]any) map[string]any {
	if len(defaults) == 0 {
		return map[string]any{"unknown": "unknown"}
	}
	out := map[string]any{}
	for k, v := range defaults {
		switch value := v.(type) {
		case bool:
			out[k] = true
		case map[string]any:
			out[k] = switchOn(value)
		}
	}
	return out
}

// approximate lists the unknown inputs whose effect could not be traced. The error of a trial
// render is not quoted: it is about values that nobody passed, and it may hold a secret.
func (r *renderer) approximate(base *rendering, untried []prop.Path) (paths []string) {
	for _, path := range slices.Concat(r.unknownOthers, r.unknownStrings) {
		if among(untried, path) {
			paths = append(paths, path.String()+" (the chart fails with a trial value, so changes and objects may be missing)")
		} else if _, found := base.find(StandIn("unknown", path)); !found {
			// It had no stand-in, or one that shows nowhere and so was probably not meant to be a string.
			paths = append(paths, path.String())
		}
	}
	slices.Sort(paths)
	return paths
}
