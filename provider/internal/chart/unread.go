package chart

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// maxUnread keeps another chart's values file from burying the rest of Pulumi's output.
const maxUnread = 20

// Unread returns a warning for each key in values that this chart never reads, with the nearest
// key that it does. Leaves may be of any type.
func (c *Chart) Unread(values map[string]any) problem.List {
	templated := keysReadBy(values)
	var unread [][]string
	var visit func(path []string, given, defaults map[string]any, read *key)
	visit = func(path []string, given, defaults map[string]any, read *key) {
		if read.whole || len(read.children) == 0 {
			return
		}
		for _, name := range slices.Sorted(maps.Keys(given)) {
			here := append(slices.Clip(path), name)
			fallback, declared := defaults[name]
			switch child := read.children[name]; {
			case child != nil:
				inner, _ := given[name].(map[string]any)
				innerDefaults, _ := fallback.(map[string]any)
				visit(here, inner, innerDefaults, child)
			case declared && sameValue(given[name], fallback):
				// People start from a copy of values.yaml, dead keys and all.
			case !templated.reads(here):
				unread = append(unread, here)
			}
		}
	}
	visit(nil, values, c.Defaults(), c.read)

	var warnings problem.List
	for _, path := range unread[:min(len(unread), maxUnread)] {
		warnings.Add(inputPath(path), "chart %s does not read this key, so it has no effect; %s",
			c.Version(), c.advise(path))
	}
	if more := len(unread) - maxUnread; more > 0 {
		warnings.Add("values", "%d more keys have no effect; check that these values are meant for this chart", more)
	}
	return warnings
}

// keysReadBy traces the values that are templates themselves, as in
// clusterName: "{{ .Values.global.cluster }}".
func keysReadBy(values map[string]any) *key {
	t := newTracer()
	var visit func(value any)
	visit = func(value any) {
		switch value := value.(type) {
		case map[string]any:
			for _, item := range value {
				visit(item)
			}
		case []any:
			for _, item := range value {
				visit(item)
			}
		case string:
			if strings.Contains(value, "{{") && strings.Contains(value, ".Values") {
				_ = t.parse("value", value) // Text that is no template reads nothing.
			}
		}
	}
	visit(values)
	if t.templates["value"] != nil {
		t.call("value", refs{t.root})
	}
	return t.values()
}

func sameValue(given, fallback any) bool {
	if integer, ok := given.(int64); ok {
		given = float64(integer)
	}
	return reflect.DeepEqual(given, fallback)
}

var plainKey = regexp.MustCompile(`^[\w-]+$`)

// inputPath spells a path as Pulumi does: values.a["b.c"].
func inputPath(path []string) string {
	var spelled strings.Builder
	spelled.WriteString("values")
	for _, name := range path {
		if plainKey.MatchString(name) {
			spelled.WriteString("." + name)
		} else {
			fmt.Fprintf(&spelled, "[%s]", strconv.Quote(name))
		}
	}
	return spelled.String()
}
