package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// tags applies the rules of Elastic Load Balancing to the tags that the controller is to set, typed
// or among the values. AWS would otherwise refuse every load balancer.
func (m Merged) tags(problems *problem.List) {
	defaults, _ := m.at("defaultTags").(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(defaults)) {
		input := m.Input(prop.Path{"defaultTags", key})
		if strings.Contains(key, "=") {
			problems.Add(input, `is not a tag's key here, since the controller's flag would split at its "="; choose another key`)
		} else if fault := tagFault(prop.Of(key), asText(defaults[key])); fault != "" {
			problems.Add(input, "%s", fault)
		}
	}

	path := split("ingressClassParams.spec.tags")
	ofClass, _ := prop.At(m.Values, path...).([]any)
	for i, tag := range ofClass {
		if fault := tagFault(asText(prop.At(tag, "key")), asText(prop.At(tag, "value"))); fault != "" {
			problems.Add(m.Input(path.To(i)), "%s", fault)
		}
	}
}

// asText returns a value as the chart prints it.
func asText(v any) text {
	if v == nil {
		return text{}
	}
	return prop.Derive(func() string { return fmt.Sprint(prop.Reveal(v)) }, prop.MarksOf(v))
}

func tagFault(key, value text) string {
	forbidden := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.Z, unicode.N) && !strings.ContainsRune("_.:/=+-@", r)
	}
	valid := func(s string, longest int) bool {
		return utf8.RuneCountInString(s) <= longest && !strings.ContainsFunc(s, forbidden)
	}
	// The character may be one that does not show, such as a combining accent.
	culprit := func(t text) string {
		at := strings.IndexFunc(t.V, forbidden)
		if at < 0 || t.Secret {
			return ""
		}
		r, _ := utf8.DecodeRuneInString(t.V[at:])
		return fmt.Sprintf(", since AWS refuses %#U", r)
	}
	switch {
	case strings.HasPrefix(strings.ToLower(key.V), "aws:"):
		return `AWS keeps tags that start with "aws:" for itself; choose another key`
	case !key.Unknown && (key.V == "" || !valid(key.V, 128)):
		return "is not a tag's key" + culprit(key) + "; use 1 to 128 letters, digits, spaces and _ . : / + - @"
	case !valid(value.V, 256):
		return show(value) + " is not a tag's value" + culprit(value) + "; use up to 256 letters, digits, spaces and _ . : / = + - @"
	}
	return ""
}
