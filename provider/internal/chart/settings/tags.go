package settings

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// checkTags applies the rules of Elastic Load Balancing to the tags that the controller is to set,
// whether they are typed or among the values. With a bad tag, AWS would refuse every load balancer.
func (m Merged) checkTags(problems *problem.List) {
	check := func(path prop.Path, key, value any) {
		if fault := tagFault(asText(key), asText(value)); fault != "" {
			problems.Add(m.Input(path), "%s", fault)
		}
	}
	defaults, _ := m.Values["defaultTags"].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(defaults)) {
		if path := (prop.Path{"defaultTags", key}); strings.Contains(key, "=") {
			problems.Add(m.Input(path), `is not a tag's key here, since the controller's flag would split at its "="; choose another key`)
		} else {
			check(path, key, defaults[key])
		}
	}
	path := prop.Path{"ingressClassParams", "spec", "tags"}
	ofClass, _ := prop.At(m.Values, path...).([]any)
	for i, tag := range ofClass {
		check(path.To(i), prop.At(tag, "key"), prop.At(tag, "value"))
	}
}

// asText returns a value as the chart prints it.
func asText(v any) text {
	if v == nil {
		return text{}
	}
	return prop.Derive(func() string { return fmt.Sprint(prop.Reveal(v)) }, prop.MarksOf(v))
}

const tagCharacters = `\pL\pZ\pN_.:/=+@-`

var (
	tagKey           = regexp.MustCompile(`^[` + tagCharacters + `]{1,128}$`)
	tagValue         = regexp.MustCompile(`^[` + tagCharacters + `]{0,256}$`)
	notAllowedInTags = regexp.MustCompile(`[^` + tagCharacters + `]`)
)

func tagFault(key, value text) string {
	switch {
	case strings.HasPrefix(strings.ToLower(key.V), "aws:"):
		return `AWS keeps tags that start with "aws:" for itself; choose another key`
	case !key.Unknown && !tagKey.MatchString(key.V):
		return "is not a tag's key" + refusedCharacter(key) + "; use 1 to 128 letters, digits, spaces and _ . : / + - @"
	case !tagValue.MatchString(value.V):
		return valuecheck.Quote(value) + " is not a tag's value" + refusedCharacter(value) + "; use up to 256 letters, digits, spaces and _ . : / = + - @"
	}
	return ""
}

// refusedCharacter names the character that AWS refuses, since it may be one that does not show, such as a combining accent.
func refusedCharacter(t text) string {
	if found := notAllowedInTags.FindString(t.V); found != "" && !t.Secret {
		return fmt.Sprintf(", since AWS refuses %#U", []rune(found)[0])
	}
	return ""
}
