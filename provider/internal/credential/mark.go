// Package credential keeps keys, passwords and tokens out of diffs, state and messages, whether or
// not anyone marked them secret.
//
// Mark finds them in data, so that Pulumi encrypts them. Learn and Hide remove them from text, at
// the one place where text leaves the plugin.
package credential

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

var (
	// credentialName matches the names that say what they hold, such as AWS_SECRET_ACCESS_KEY or apiKey.
	credentialName = regexp.MustCompile(`(?i)secret|passw(or)?d|passphrase|token|credential|authorization|(api|access|private|license)[-_.]?key`)
	// credentialVariable adds the words that mean a credential only in the name of an environment variable.
	credentialVariable = regexp.MustCompile(`(?i)(^|_)(key|pass|pwd|auth)(_|$)`)
	// referenceName matches the names of what only points to a credential or describes it, such as secretName.
	referenceName = regexp.MustCompile(`(?i)^checksum/|(names?|file|path|dir|ref|arn|ur[il]|type|ttl|expiration|reload)$`)

	// assignment matches a credential inside a longer text, as in a URL's query or in JSON.
	assignment = regexp.MustCompile(`(?i)(passw(or)?d|token|secret|signature|authorization|api[-_]?key)(=|"\s*:\s*")[^\s"&,]`)
	// randomWord matches what may be a generated key. A word before a dot is part of a host's name.
	randomWord = regexp.MustCompile(`([[:alnum:]]{20,}|[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12})([^[:alnum:].]|$)`)
)

// Mark returns a copy of the tree in which all that looks like a credential is secret.
func Mark(tree map[string]any) map[string]any {
	return prop.Map(tree, func(path prop.Path, leaf any) any {
		if fieldAt(tree, path).holdsCredential(leaf) {
			return prop.Conceal(leaf)
		}
		return leaf
	}).(map[string]any)
}

// In names the fields of a live object that must not be shown: those that look like credentials,
// and those that are secret in wanted, which is the object that the inputs describe.
func In(live, wanted map[string]any) (names []string) {
	secret := map[string]bool{}
	prop.Walk(wanted, func(path prop.Path, leaf any) {
		if _, is := leaf.(prop.Secret); is {
			secret[fieldAt(wanted, path).name] = true
		}
	})
	prop.Walk(live, func(path prop.Path, leaf any) {
		if f := fieldAt(live, path); secret[f.name] || f.holdsCredential(leaf) {
			names = append(names, f.name)
		}
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// field is the name that a value is stored under.
type field struct {
	name string
	// variable is true if the name is that of an environment variable.
	variable bool
}

// fieldAt takes a value's name from its key, or from the name beside it in a pair such as
// {name: TOKEN, value: ...}. The items of a list share its key.
func fieldAt(tree map[string]any, path prop.Path) field {
	f := field{variable: slices.Contains(path, any("env")) || slices.Contains(path, any("envFrom"))}
	for _, step := range path {
		if key, ok := step.(string); ok {
			f.name = key
		}
	}
	beside := prop.Leaf[string](prop.At(tree, path[:len(path)-1].To("name")...))
	switch {
	case f.name == "value" && beside.Known():
		f.name = beside.V
	case len(path) < 2 || path[len(path)-2] != "env":
		// The rest of a variable's entry, such as secretKeyRef.key, only refers to its value.
		f.variable = false
	}
	return f
}

func (f field) holdsCredential(leaf any) bool {
	switch leaf.(type) {
	case string, int64, float64:
	default:
		return false
	}
	text := fmt.Sprint(leaf)
	if text == "" || text == "true" || text == "false" {
		return false
	}
	named := credentialName.MatchString(f.name) || f.variable && credentialVariable.MatchString(f.name)
	switch {
	case hideShapes(text) != text, assignment.MatchString(text):
		return true
	case named && !referenceName.MatchString(f.name):
		return true
	}
	return f.variable && looksRandom(text)
}

func looksRandom(text string) bool {
	return !strings.HasPrefix(text, "arn:") && slices.ContainsFunc(randomWord.FindAllString(text, -1), func(word string) bool {
		return strings.ContainsAny(word, "0123456789")
	})
}

// Without returns the part of a tree that a message can show exactly, and the paths of what it leaves
// out: secrets, unknowns, and text that Hide would alter. An item of a list becomes null, so that the others keep their places.
func Without(tree map[string]any) (public map[string]any, leftOut []prop.Path) {
	public = Mark(tree)
	prop.Walk(public, func(path prop.Path, leaf any) {
		text, isText := leaf.(string)
		if prop.Has[prop.Secret](leaf) || leaf == (prop.Unknown{}) || isText && Hide(text) != text {
			leftOut = append(leftOut, slices.Clone(path))
		}
	})
	for _, path := range leftOut {
		last := len(path) - 1
		switch parent := prop.At(public, path[:last]...).(type) {
		case map[string]any:
			delete(parent, path[last].(string))
		case []any:
			parent[path[last].(int)] = nil
		}
	}
	return public, leftOut
}
