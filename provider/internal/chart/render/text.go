package render

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// The chart pastes many strings into its YAML unescaped, where a quote ends one early, " #" cuts it
// short and a line break adds to the document. So each character that YAML could take for syntax
// goes through the templates disguised as one of Unicode's private characters, and is put back in
// the objects that come out.

// yamlSyntax matches what can change a plain or a quoted scalar. "{{" is left for the chart's `tpl`.
var yamlSyntax = regexp.MustCompile(
	`["'\\#\p{Cc}\x{2028}\x{2029}\x{FEFF}\x{FFFE}\x{FFFF}]` + // anywhere
		`|:( |$)| +$` + // the end of a key, and space at the end
		"|^ +|^[][}&*!|>%@`,]|^\\{([^{]|$)|^[-?]( |$)" + // at the start
		`|^(~|null|Null|NULL)$` + // as a whole
		`|<no value>`) // which Helm removes from what a template prints

// privateCharacter matches the characters that the disguises use.
var privateCharacter = regexp.MustCompile(`[\x{F0000}-\x{10FFFF}]`)

// A disguise is the start of one of the two planes of private characters. Each has room for all of
// the basic plane, in which the syntax lies.
type disguise rune

const (
	firstDisguise, secondDisguise disguise = 0xF0000, 0x100000
	planeSize                              = 0x10000
)

func (d disguise) put(text string) string {
	return yamlSyntax.ReplaceAllStringFunc(text, func(syntax string) string {
		return strings.Map(func(r rune) rune {
			if r >= planeSize {
				return r
			}
			return r + rune(d)
		}, syntax)
	})
}

func (d disguise) remove(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= rune(d) && r < rune(d)+planeSize {
			return r - rune(d)
		}
		return r
	}, text)
}

// renderText renders the chart so that each string arrives as it was written.
func renderText(c *chart.Chart, release chart.Release, given map[string]any) ([]any, error) {
	render := func(change, undo func(string) string) (objects []any, err error) {
		rendered, err := c.Render(release, mapText(given, change).(map[string]any))
		for _, o := range rendered {
			objects = append(objects, mapText(o, undo))
		}
		return objects, err
	}
	asWritten := func(text string) string { return text }
	unsafeTexts := problemsWith(given, yamlSyntax, "has quotes, line breaks or other YAML syntax. The chart computes with one such text and may "+
		"paste another unescaped, so it is not sure to arrive as written; remove them")
	if len(unsafeTexts) == 0 {
		return render(asWritten, asWritten)
	}
	if problems := problemsWith(given, privateCharacter, "has one of Unicode's private characters from U+F0000 up, which awslbc needs in order "+
		"to carry quotes and line breaks through the chart; remove it"); len(problems) > 0 {
		return nil, problems
	}

	first, firstErr := render(firstDisguise.put, firstDisguise.remove)
	second, secondErr := render(secondDisguise.put, secondDisguise.remove)
	disguised := firstErr == nil && secondErr == nil
	if disguised && reflect.DeepEqual(first, second) {
		return first, nil
	}
	// A template has computed something from a disguised text, as with b64enc, or has failed. Only the text
	// itself gives the right result, and an error in which a secret can be found and hidden.
	plain, err := render(asWritten, asWritten)
	if !disguised && err != nil {
		return nil, err
	}
	if !disguised || err != nil || !sameShape(first, plain) {
		return nil, unsafeTexts
	}
	return prop.Map(first, func(path prop.Path, leaf any) any {
		if leaf != prop.At(second, path...) {
			return prop.At(plain, path...)
		}
		return leaf
	}).([]any), nil
}

// mapText returns a copy of a tree with each string changed, the keys too.
func mapText(v any, change func(string) string) any {
	switch node := v.(type) {
	case string:
		return change(node)
	case map[string]any:
		out := make(map[string]any, len(node))
		for key, item := range node {
			out[change(key)] = mapText(item, change)
		}
		return out
	case []any:
		out := make([]any, len(node))
		for i, item := range node {
			out[i] = mapText(item, change)
		}
		return out
	}
	return v
}

// problemsWith gives the reason for each value whose text, or one of whose keys, matches the pattern.
func problemsWith(given map[string]any, pattern *regexp.Regexp, reason string) (problems problem.List) {
	matches := func(v any) bool {
		text, _ := v.(string)
		return pattern.MatchString(text)
	}
	prop.Walk(map[string]any{"values": given}, func(path prop.Path, leaf any) {
		if matches(leaf) || slices.ContainsFunc(path, matches) {
			problems.Add(path.String(), "%s", reason)
		}
	})
	return problems
}

// sameShape reports whether two renders have the same objects, fields and list lengths.
func sameShape(a, b []any) bool {
	blank := func(prop.Path, any) any { return nil }
	return reflect.DeepEqual(prop.Map(a, blank), prop.Map(b, blank))
}
