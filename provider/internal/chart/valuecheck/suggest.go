package valuecheck

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// paramsKey holds the IngressClassParams. The chart passes its spec on whole, and so names none of its fields.
const paramsKey = "ingressClassParams"

// advise says what to write in place of name, an unread key in parent, which is at path.
func advise(root, parent *key, path prop.Path, name string) string {
	if len(path) == 0 && strings.HasSuffix(fold(name), "loadbalancercontroller") {
		return "the settings in it are nested one level too deep, as in an umbrella chart's values, and none of " +
			"them applies; move them to the top level"
	}
	if form := parent.nestedForm(name); form != "" {
		return "dots and brackets nest keys only in `helm --set`, so write it as " + form
	}
	if len(path) == 1 && path[0] == paramsKey {
		if field, _ := NearestName(name, lbc.ParamFields); field != "" {
			return fmt.Sprintf("did you mean %s.spec.%s?", paramsKey, field)
		}
	}
	nearest, distance := NearestName(name, slices.Sorted(maps.Keys(parent.children)))
	// The right name at the wrong level is likelier than a name that is more than a slip away.
	for _, elsewhere := range [][]string{root.find("", name), root.findByWords(name)} {
		if len(elsewhere) == 1 && (nearest == "" || distance > 2) {
			return fmt.Sprintf("did you mean %s?", elsewhere[0])
		}
	}
	if nearest != "" {
		return fmt.Sprintf("did you mean %s?", path.To(nearest))
	}
	return "remove it, or choose a chart version that has it"
}

// NearestName returns the candidate that is a likely slip for name, or "" when none is.
func NearestName(name string, candidates []string) (nearest string, distance int) {
	name = fold(name)
	for _, candidate := range candidates {
		folded := fold(candidate)
		d := levenshtein.Distance(name, folded, nil)
		// A name is also related to one that it makes up most of, as "replicas" without its s does "replicaCount".
		stem := strings.TrimSuffix(name, "s")
		related := d <= max(1, len(name)/4) || d == 2 && len(name) > 4 || mostOf(stem, folded) || mostOf(folded, name)
		if related && (nearest == "" || d < distance) {
			nearest, distance = candidate, d
		}
	}
	return nearest, distance
}

func mostOf(part, name string) bool {
	return len(part) >= 5 && 2*len(part) > len(name) && strings.Contains(name, part)
}

// find returns the dotted paths of the keys called name. One in k itself hides those further down.
func (k *key) find(prefix, name string) (found []string) {
	for childName, child := range k.children {
		if fold(childName) == fold(name) {
			return []string{prefix + childName}
		}
		found = append(found, child.find(prefix+childName+".", name)...)
	}
	return found
}

// findByWords returns the dotted paths of the keys that name runs together with their parent's, in
// any order, as defaultIngressClass does ingressClassConfig.default.
func (k *key) findByWords(name string) (found []string) {
	for parentName, parent := range k.children {
		for childName := range parent.children {
			rest := strings.TrimSuffix(strings.TrimPrefix(fold(name), fold(childName)), fold(childName))
			if rest != fold(name) && mostOf(rest, fold(parentName)) {
				found = append(found, parentName+"."+childName)
			}
		}
	}
	return found
}

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

func fold(name string) string { return separators.Replace(strings.ToLower(name)) }
