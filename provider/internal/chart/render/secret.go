package render

import (
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// markSecrets conceals all that a secret input reaches. When in doubt it conceals more.
func (r *renderer) markSecrets(base, marked *rendering) error {
	if !prop.Has[prop.Secret](r.inputs) {
		return nil
	}
	other, err := r.build(r.resolve(func(path prop.Path, leaf any) any {
		if secret, ok := leaf.(prop.Secret); ok {
			return another(secret.Value, StandIn("secret", path))
		}
		return leaf
	}))
	if err != nil {
		// The chart takes only certain values here, so nothing can be compared and all is concealed.
		other = &rendering{}
	}
	markDifferences(marked, base, other, prop.Conceal)

	var exposed []string
	for key, child := range base.children {
		twin, found := other.children[key]
		if !found {
			markContent(marked.children[key], prop.Conceal)
		}
		if twin.Ref.Name != child.Ref.Name {
			exposed = append(exposed, child.Ref.Name)
		}
		if found && twin.Ref.Namespace != child.Ref.Namespace {
			exposed = append(exposed, child.Ref.Namespace)
		}
	}
	return r.refuseSecretNames(strings.Join(exposed, "\n"))
}

// refuseSecretNames reports the secrets that occur in names: Pulumi never encrypts a URN or an ID.
func (r *renderer) refuseSecretNames(names string) error {
	var problems problem.List
	prop.Walk(r.inputs, func(path prop.Path, leaf any) {
		secret, _ := leaf.(prop.Secret)
		if text, _ := secret.Value.(string); text != "" && strings.Contains(names, text) {
			problems.Add(path.String(), "is secret but becomes part of an object's name, which Pulumi stores in "+
				"plain text; pass it as an ordinary value, and mark only the sensitive values secret")
		}
	})
	return problems.Err()
}
