package render

import (
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// markSecrets conceals every field that a secret input reaches, and more when in doubt. It
// refuses a secret that becomes part of a name, since Pulumi never encrypts a URN or an ID.
func (r *renderer) markSecrets(base, marked *rendering) error {
	var secrets []prop.Path
	prop.Walk(r.inputs, func(path prop.Path, leaf any) {
		if prop.Has[prop.Secret](leaf) {
			secrets = append(secrets, slices.Clone(path))
		}
	})
	if len(secrets) == 0 {
		return nil
	}
	revealed := prop.Reveal(r.inputs)
	other, err := r.build(r.resolve(secrets, func(path prop.Path) any { return another(prop.At(revealed, path...), StandIn("secret", path)) }))
	if err != nil {
		// The chart takes only certain values here, so nothing can be compared and all is concealed.
		other = &rendering{}
	}
	markDifferences(marked, base, other, prop.Conceal)

	// names collects the names and namespaces that depend on a secret.
	var names string
	for key, child := range base.children {
		twin, found := other.children[key]
		if !found {
			markContent(marked.children[key], prop.Conceal)
		}
		if twin.Ref.Name != child.Ref.Name {
			names += child.Ref.Name + "\n"
		}
		if found && twin.Ref.Namespace != child.Ref.Namespace {
			names += child.Ref.Namespace + "\n"
		}
	}
	var problems problem.List
	for _, path := range secrets {
		if text, _ := prop.At(revealed, path...).(string); text != "" && strings.Contains(names, text) {
			problems.Add(path.String(), "is secret but becomes part of an object's name, which Pulumi stores in "+
				"plain text; pass it as an ordinary value, and mark only the sensitive values secret")
		}
	}
	return problems.Err()
}
