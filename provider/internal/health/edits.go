package health

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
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
// read returns a whole object, for the values.
func Edits(in ownership.Install, read func(manifest.Ref) (*map[string]any, error)) (edits []string, err error) {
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
		// The whole object is read only if it has an edit, and then once for all its edits.
		readOnce := sync.OnceValues(func() (*map[string]any, error) { return read(e.Ref) })
		for _, m := range managers {
			for _, path := range outermost(m.Fields.Difference(programmed), prefix) {
				live, err := readOnce()
				if live == nil {
					return edits, err
				}
				edits = append(edits, fmt.Sprintf("%s: %s%s, set by %s", e.Ref, path.String()[1:], valueClause(*live, path), m.Manager))
			}
		}
	}
	return edits, nil
}

// inProgram holds for awslbc, for the provider's creates, and for a Patch resource of the user's.
func inProgram(m manifest.Manager) bool {
	return m.Manager == manifest.FieldManager || strings.HasPrefix(m.Manager, "pulumi-kubernetes")
}

// outermost returns the fields under prefix. An item of a list stands for all that is in it.
func outermost(fields *fieldpath.Set, prefix string) (paths []fieldpath.Path) {
	for path := range fields.Leaves().All() {
		for i, step := range path {
			if step.Key != nil && fields.Has(path[:i+1]) {
				path = path[:i+1]
				break
			}
		}
		if strings.HasPrefix(path.String(), prefix) && !slices.ContainsFunc(paths, path.Equals) {
			paths = append(paths, path.Copy())
		}
	}
	return paths
}

// valueClause returns " is <value>" for a field, or "" if its value is not to be shown. It never shows the value of an
// environment variable, since someone may have set a credential under any name.
func valueClause(live map[string]any, path fieldpath.Path) string {
	value := prop.KeyByName(credential.Mark(live))
	for _, step := range path {
		switch {
		case step.FieldName != nil && *step.FieldName != "env":
			value = prop.At(value, *step.FieldName)
		case step.Key != nil:
			value = prop.At(value, (*step.Key)[0].Value.Unstructured())
		default:
			return ""
		}
	}
	if _, isItem := value.(map[string]any); isItem || value == nil {
		return ""
	}
	return fmt.Sprint(" is ", value)
}
