package dropped

import (
	"maps"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/rendercheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// A guess is a chart value that the running install may have been given.
type guess struct {
	path  prop.Path
	value any
}

func (g guess) tree() map[string]any {
	tree := g.value
	for _, key := range slices.Backward(g.path) {
		tree = map[string]any{key.(string): tree}
	}
	return tree.(map[string]any)
}

// notGuessed are the values of the certificate, which the input certificates decides.
var notGuessed = []string{"certManager", "enableCertManager", "keepTLSSecret", "webhookTLS"}

// entriesOf takes a value apart, as far as Helm would merge it.
func entriesOf(path prop.Path, v any) (guesses []guess) {
	entries, isMap := v.(map[string]any)
	if !isMap {
		return []guess{{path, v}}
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if len(path) > 0 || !slices.Contains(notGuessed, key) {
			guesses = append(guesses, entriesOf(path.To(key), entries[key])...)
		}
	}
	return guesses
}

// switches turns each of the chart's booleans the other way. One with no default may be a boolean too.
func switches(defaults map[string]any) (guesses []guess) {
	for _, g := range entriesOf(nil, defaults) {
		if on, isSwitch := g.value.(bool); isSwitch || g.value == nil && !setsAFlag(g.path) {
			guesses = append(guesses, guess{g.path, !on})
		}
	}
	return guesses
}

// fromFlags reads the values that the chart builds the controller's command from.
func (c *comparison) fromFlags() (guesses []guess) {
	for _, o := range c.Live {
		container := manifest.Container(o)
		if container == nil {
			continue
		}
		guesses = append(guesses, guess{prop.Path{"image", "repository"}, rendercheck.Command(o).Repository})
		all := flags(container.Texts("args"))
		for _, name := range slices.Sorted(maps.Keys(all)) {
			flag, known := lbc.FlagNamed(name)
			if !known {
				continue
			}
			path := rendercheck.ValueBehind(name)
			text, _ := all[name].(string)
			if _, wantsList := prop.At(c.Defaults, path...).([]any); wantsList || flag.Type == lbc.Throttle {
				all[name] = prop.FromJSON(strings.Split(text, ","))
			}
			for _, g := range entriesOf(path, all[name]) {
				if flag.Type == lbc.Switches {
					g.value = g.value == "true"
				}
				guesses = append(guesses, g)
			}
		}
		for _, variable := range container.Items("env") {
			if variable["value"] != nil {
				guesses = append(guesses, guess{prop.Path{"env", variable.Text("name")}, variable["value"]})
			}
		}
	}
	return guesses
}

// probed lists the values that may be copied into an object: each of the chart's, and those that its
// templates read without declaring them.
func probed(defaults map[string]any) []prop.Path {
	paths := []prop.Path{{"annotations"}, {"envFrom"}, {"envSecretName"}}
	var visit func(prop.Path, map[string]any)
	visit = func(path prop.Path, entries map[string]any) {
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			_, isSwitch := entries[key].(bool)
			if isSwitch || slices.Contains(notGuessed, key) || setsAFlag(path.To(key)) {
				continue
			}
			paths = append(paths, path.To(key))
			below, _ := entries[key].(map[string]any)
			visit(path.To(key), below)
		}
	}
	visit(nil, defaults)
	return paths
}

func setsAFlag(path prop.Path) bool {
	return slices.ContainsFunc(lbc.Flags, func(flag lbc.Flag) bool { return flag.Value == path.String() })
}

// marker is a text that no chart has, and that YAML and Kubernetes take anywhere.
const marker = "awslbc-marker"

// probe renders a marker as one value, and guesses that the live objects have the real one where the marker shows.
func (c *comparison) probe(path prop.Path) (guesses []guess) {
	if len(c.open) == 0 {
		return nil
	}
	for _, shape := range shapesFor(prop.At(c.Defaults, path...)) {
		objects, _ := c.Render(values.Merge(c.with(c.taken...), guess{path, shape}.tree()))
		extendsAList := false
		for _, o := range objects {
			prop.Walk(map[string]any(o), func(at prop.Path, leaf any) {
				if leaf == marker {
					guesses = append(guesses, c.guessAt(path, shape, o, at)...)
					index, _ := at[max(0, len(at)-2)].(int)
					extendsAList = extendsAList || index > 0 && at[len(at)-1] == "name"
				}
			})
		}
		// In that place a map would be valid YAML too, and could set any field beside the list.
		if extendsAList {
			break
		}
	}
	return slices.DeleteFunc(guesses, func(g guess) bool { return blank(g.value) })
}

// shapesFor returns a marker in each form that a value with this default may take.
func shapesFor(v any) []any {
	asMap, asList := map[string]any{marker: marker}, []any{map[string]any{"name": marker}}
	switch v.(type) {
	case nil:
		return []any{asList, marker, asMap}
	case map[string]any:
		return []any{asMap}
	case []any:
		return []any{asList}
	}
	return []any{marker}
}

// guessAt returns what the live twin of a rendered object has where a marker of that shape has shown.
func (c *comparison) guessAt(path prop.Path, shape any, rendered manifest.Object, at prop.Path) []guess {
	live, now := find(c.Live, rendered.Ref()), find(c.objects, rendered.Ref())
	switch shape.(type) {
	case map[string]any:
		at = at[:len(at)-1]
		entries, _ := twin(rendered, live, at).(map[string]any)
		return slices.DeleteFunc(entriesOf(path, entries), func(g guess) bool {
			return same(g.value, prop.At(twin(rendered, now, at), g.path[len(path):]...))
		})
	case []any:
		if at = at[:max(0, len(at)-2)]; len(at) == 0 {
			return nil
		}
		// The chart may put items of its own in the same list.
		items, _ := twin(rendered, live, at).([]any)
		own, _ := rendered.At(at...).([]any)
		return []guess{{path, slices.DeleteFunc(slices.Clone(items), func(item any) bool {
			return slices.ContainsFunc(own, func(other any) bool { return sameItem(item, other) })
		})}}
	}
	return entriesOf(path, twin(rendered, live, at))
}

// twin follows a path of one object through another, whose lists may have another order.
func twin(o, other manifest.Object, path prop.Path) any {
	var here, there any = map[string]any(o), map[string]any(other)
	for _, step := range path {
		here = prop.At(here, step)
		items, _ := there.([]any)
		if i := slices.IndexFunc(items, func(item any) bool { return sameItem(item, here) }); i >= 0 {
			step = i
		}
		there = prop.At(there, step)
	}
	return there
}

func sameItem(a, b any) bool {
	return same(a, b) || prop.At(a, "name") != nil && same(prop.At(a, "name"), prop.At(b, "name"))
}

func blank(v any) bool {
	switch v := v.(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return v == nil || v == ""
}
