package prop

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// shortestRedacted is the length below which a secret is not redacted. Replacing every "1" or "on" would make a
// message unreadable.
const shortestRedacted = 4

// Redactor returns a function that removes the tree's secrets from a message. It is for text that a library wrote,
// such as a template error that quotes a value.
func Redactor(tree any) func(string) string {
	var texts []string
	Walk(tree, func(_ Path, leaf any) {
		if secret, ok := leaf.(Secret); ok {
			text := fmt.Sprint(secret.Value)
			quoted := strconv.Quote(text)
			texts = append(append(texts, text, quoted[1:len(quoted)-1]), strings.Split(text, "\n")...)
		}
	})
	slices.SortFunc(texts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, text := range texts {
		if len(text) >= shortestRedacted {
			pairs = append(pairs, text, Secret{}.String())
		}
	}
	return strings.NewReplacer(pairs...).Replace
}
