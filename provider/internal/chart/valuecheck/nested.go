package valuecheck

import (
	"slices"
	"strings"
)

// nestedForm spells in YAML what `helm --set` makes of name, or returns "" if that is no key below
// k either. The value is left out, for it may be secret.
func (k *key) nestedForm(name string) string {
	// An escaped dot is part of a key.
	steps := strings.Split(strings.ReplaceAll(name, `\.`, "\x00"), ".")
	var path []string
	for i, at := 0, k; i < len(steps); i++ {
		// So are the dots in an annotation's or a label's key, which people forget to escape.
		rest := strings.Join(steps[i:], ".")
		if at != nil && at.whole && strings.Contains(rest, "/") {
			steps = append(steps[:i], rest)
		}
		step, _, _ := strings.Cut(steps[i], "[")
		path = append(path, strings.ReplaceAll(step, "\x00", "."))
		if at != nil {
			at = at.children[step]
		}
	}
	if !k.reads(path) {
		return ""
	}
	form := "..."
	for i, step := range slices.Backward(path) {
		if strings.HasSuffix(steps[i], "]") {
			form = "[" + form + "]"
		}
		form = "{" + step + ": " + form + "}"
	}
	return form[1 : len(form)-1]
}
