package chart

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// advise says what to write in place of the unread key at path.
func (c *Chart) advise(path []string) string {
	parent, name := path[:len(path)-1], path[len(path)-1]
	if nested := slices.Concat(parent, strings.Split(name, ".")); len(nested) > len(path) && c.Reads(nested...) {
		return "dots nest keys only in `helm --set`, so write " + strings.Join(nested, ".") + " as nested maps"
	}
	siblings := c.read
	for _, step := range parent {
		siblings = siblings.children[step]
	}
	nearest, distance := nearestName(name, slices.Sorted(maps.Keys(siblings.children)))
	// The right name at the wrong level is likelier than a name that is more than a slip away.
	if elsewhere := c.read.find(name); len(elsewhere) == 1 && (nearest == "" || distance > 2) {
		return fmt.Sprintf("did you mean %s?", elsewhere[0])
	}
	if nearest != "" {
		return fmt.Sprintf("did you mean %s?", strings.Join(append(slices.Clip(parent), nearest), "."))
	}
	return "remove it, or choose a chart version that has it"
}

// nearestName returns the candidate that is a likely slip for name, or "" when none is.
func nearestName(name string, candidates []string) (nearest string, distance int) {
	name = fold(name)
	for _, candidate := range candidates {
		folded := fold(candidate)
		if len(name) > 4*len(folded) {
			continue
		}
		d := levenshtein.Distance(name, folded, nil)
		// Less a plural's s, replicas is part of replicaCount.
		stem := strings.TrimSuffix(name, "s")
		related := d <= max(1, len(name)/4) || d == 2 && len(name) > 4 ||
			len(stem) >= 5 && strings.Contains(folded, stem) || len(folded) >= 5 && strings.HasPrefix(name, folded)
		if related && (nearest == "" || d < distance) {
			nearest, distance = candidate, d
		}
	}
	return nearest, distance
}

// find returns the dotted paths of the shallowest keys called name.
func (k *key) find(name string) []string {
	name = fold(name)
	for level := map[string]*key{"": k}; len(level) > 0; {
		var found []string
		next := map[string]*key{}
		for prefix, parent := range level {
			for childName, child := range parent.children {
				if fold(childName) == name {
					found = append(found, prefix+childName)
				}
				next[prefix+childName+"."] = child
			}
		}
		if len(found) > 0 {
			return found
		}
		level = next
	}
	return nil
}

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

func fold(name string) string { return separators.Replace(strings.ToLower(name)) }
