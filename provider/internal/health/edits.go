package health

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

// settingsAt says where each kind of object has the controller's settings. The rest of a
// Deployment is open to autoscalers and to `kubectl rollout restart`.
var settingsAt = map[string]string{
	manifest.KindDeployment:         ".spec.template.spec.",
	manifest.KindIngressClassParams: ".spec.",
	manifest.KindIngressClass:       ".spec.",
}

// Edits names each setting of the install's objects that someone else has made and the program does
// not have. A refresh sees only the fields that the program sets, so this goes by who manages each.
// It gives no value, since one may be a credential.
func Edits(in ownership.Install) (edits []string, err error) {
	for _, e := range in.Entries {
		o, prefix := in.Objects[e.Ref], settingsAt[e.Kind]
		if o == nil || prefix == "" {
			continue
		}
		managers, err := manifest.Managers(o.ManagedFields)
		if err != nil {
			return nil, fmt.Errorf("reading who has set the fields of %s: %w", e.Ref, err)
		}
		programmed := &fieldpath.Set{}
		for _, m := range managers {
			if inProgram(m) {
				programmed = programmed.Union(m.Fields)
			}
		}
		for _, m := range managers {
			for _, field := range outermost(m.Fields.Difference(programmed), prefix) {
				edits = append(edits, fmt.Sprintf("%s: %s, set by %s", e.Ref, field, m.Manager))
			}
		}
	}
	return edits, nil
}

// inProgram holds for awslbc, for the provider's creates, and for a Patch resource of the user's.
func inProgram(m manifest.Manager) bool {
	return m.Manager == manifest.FieldManager || strings.HasPrefix(m.Manager, "pulumi-kubernetes")
}

// outermost spells the fields under prefix. An item of a list stands for all that is in it.
func outermost(fields *fieldpath.Set, prefix string) (spelt []string) {
	for path := range fields.Leaves().All() {
		for i, step := range path {
			if step.Key != nil && fields.Has(path[:i+1]) {
				path = path[:i+1]
				break
			}
		}
		if text := path.String(); strings.HasPrefix(text, prefix) {
			spelt = append(spelt, strings.TrimPrefix(text, "."))
		}
	}
	slices.Sort(spelt)
	return slices.Compact(spelt)
}
