package rollout

import (
	"maps"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// creatorManager is the field manager under which the Kubernetes provider creates an object.
const creatorManager = "pulumi-kubernetes"

// TemplateDigest returns a digest of the pod template of a Deployment that the provider has returned. It leaves
// out the labels and annotations that only other tools have set, as Reloader does to restart the pods.
func TemplateDigest(deployment manifest.Object) string {
	// A Deployment that a preview has only planned has no managers, so all of its fields count.
	managers, _ := deployment.Managers()
	ours, theirs := &fieldpath.Set{}, &fieldpath.Set{}
	for _, m := range managers {
		if m.Manager == manifest.FieldManager || m.Manager == creatorManager {
			ours = ours.Union(m.Fields)
		} else {
			theirs = theirs.Union(m.Fields)
		}
	}
	template := deployment.Map("spec", "template")
	setByProgram := func(field string) manifest.Object {
		entries := maps.Clone(template.Map("metadata", field))
		maps.DeleteFunc(entries, func(key string, _ any) bool {
			path := fieldpath.MakePathOrDie("spec", "template", "metadata", field, key)
			return key == AnnotationRestart || theirs.Has(path) && !ours.Has(path)
		})
		if len(entries) == 0 {
			return nil
		}
		return entries
	}
	return manifest.Digest(template["spec"], setByProgram("labels"), setByProgram("annotations"))
}
