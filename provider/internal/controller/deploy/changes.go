package deploy

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// The state keeps the live Deployment encrypted, since anyone can put a credential in it; see secretOutputs.
// Pulumi takes a diff's old values from there, and prints each as [secret]. So the component prints
// the changes too, from what the engine gives the Deployment's hook. The option hideDiffs would not help:
// with every change hidden, the CLI prints the whole old object as if it stayed the same.

// describeChanges lists the fields that an update changes. old and next are the Deployment's inputs. After a refresh, old has the live values.
func describeChanges(old, next manifest.Object) string {
	before, after := fieldsOf(old), fieldsOf(next)
	all := maps.Clone(before)
	maps.Copy(all, after)
	// An import has the API server's defaults, which no update removes. The adoption's own report names what it drops.
	imported := old.Annotation(manifest.AnnotationFieldManager) == ""
	text := "old and new values of " + next.Ref().String() + ":"
	for _, field := range slices.Sorted(maps.Keys(all)) {
		from, to := before[field], after[field]
		if reflect.DeepEqual(prop.Reveal(from), prop.Reveal(to)) || imported && to == nil {
			continue
		}
		if from != nil && strings.Contains(field, ".env") {
			// Someone may have set a credential by hand, under any name.
			from = prop.Secret{}
		}
		if to == nil && strings.HasPrefix(field, "--") && prop.Has[prop.Unknown](decisive(next)) {
			to = prop.Unknown{}
		}
		text += fmt.Sprintf("\n  %s: %s => %s", field, spell(from), spell(to))
	}
	return text
}

// flagName matches the start of an argument that is a flag with a value.
var flagName = regexp.MustCompile(`^--[\w-]+=`)

// fieldsOf returns the leaves of a Deployment by their paths. A flag goes by its name, since a new flag moves all that follow it.
func fieldsOf(o manifest.Object) map[string]any {
	fields := map[string]any{}
	prop.Walk(prop.KeyByName(credential.Mark(o)), func(path prop.Path, leaf any) {
		field, text := strings.TrimPrefix(path.String(), "spec.template.spec."), prop.Leaf[string](leaf)
		if name := flagName.FindString(text.V); name != "" && strings.Contains(field, ".args[") {
			field, text.V = strings.TrimSuffix(name, "="), strings.TrimPrefix(text.V, name)
			leaf = text.Tree()
		}
		fields[field] = leaf
	})
	return fields
}

func spell(leaf any) string {
	switch leaf.(type) {
	case nil:
		return "(none)"
	case prop.Unknown:
		return "[unknown]"
	case string:
		return fmt.Sprintf("%q", leaf)
	}
	return fmt.Sprint(leaf)
}

// warnOfRewrittenImage compares the Deployment as it was sent with the spec that the cluster has made of it.
func (d *Deployment) warnOfRewrittenImage(sent manifest.Object, spec map[string]any) {
	path := []any{"template", "spec", "containers", 0, "image"}
	wanted, admitted := sent.Map("spec").Text(path...), manifest.Object(spec).Text(path...)
	if repository := lbc.ParseImage(admitted).Repository; wanted != "" && admitted != "" && repository != lbc.ParseImage(wanted).Repository {
		d.Log.Warn(fmt.Sprintf("an admission policy rewrites the image %s to %s, so every run shows an update of the Deployment. "+
			"Set image.repository to %q", wanted, admitted, repository))
	}
}
