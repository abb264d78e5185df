package loadbalancer

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// unknown stands for a value that a preview does not know.
const unknown = "<unknown>"

// decidingFields are those of a spec that decide which load balancer an object has.
var decidingFields = []string{"ingressClassName", "loadBalancerClass", "type", "gatewayClassName", "infrastructure"}

// readKinds matches the kinds that the controller reads in order to build a load balancer.
var readKinds = regexp.MustCompile(`^(Ingress(Class(Params)?)?|Service|Gateway(Class)?|[A-Z]+Route|(LoadBalancer|TargetGroup|ListenerRule)Configuration)$`)

// subject is the object as the program has it. Its JSON form is a stored format.
type subject struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Generation follows the spec, except on a Service. Annotations has only those that are meant for the controller.
	Generation  int64             `json:"generation,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	// Spec has the decidingFields, and is nil unless the program makes the object. Manager is the field manager that writes it.
	Spec    manifest.Object `json:"spec,omitempty"`
	Manager string          `json:"manager,omitempty"`
	// Dependencies has the spec and the annotations of the other objects that the component waits for, by kind and name.
	Dependencies map[string]manifest.Object `json:"dependencies,omitempty"`
}

func (s subject) ref() manifest.Ref { return kinds[s.Kind].Named(s.Namespace, s.Name) }

// describeSubject returns a subject as a prop tree, and warns of annotations that have no effect.
func describeSubject(req Request, args Args) any {
	name, namespace := nameIn(args.Metadata)
	generation := prop.Leaf[int64](prop.At(args.Metadata, "generation"))
	if generation.Unknown {
		generation.V = -1
	}
	dependencies, annotations := map[string]any{}, prop.At(args.Metadata, "annotations")
	described := map[string]any{
		"kind": args.Kind.Tree(), "name": name, "namespace": namespace, "generation": generation.V, "dependencies": dependencies,
	}

	for _, urn := range req.Dependencies {
		token := resource.URN(urn).Type()
		kind := token.Name().String()
		if token.Package() != "kubernetes" || !readKinds.MatchString(kind) {
			continue
		}
		state, err := req.StateOf(urn)
		if err != nil {
			req.Log.Warn(fmt.Sprintf("a change of %s is not checked, because the engine does not give its state: %v", urn, err))
			continue
		}
		// The outputs of a dry run can keep a field that the program has removed, so the provider's copy of the inputs comes first.
		written := state
		if prop.At(state, "__inputs", "metadata") != nil {
			written = prop.At(state, "__inputs")
		}
		text := func(path ...any) string { return prop.Leaf[string](prop.At(state, path...)).V }
		itsName, itsNamespace := nameIn(prop.At(state, "metadata"))
		// One unknown annotation makes all of the metadata unknown, and then only its source says which object is meant.
		isSource := name == (prop.Unknown{}) && slices.Contains(req.Sources, urn)
		if kind != args.Kind.V || !isSource && (itsName != name || itsNamespace != namespace) {
			ref := manifest.Ref{Kind: kind, Namespace: text("metadata", "namespace"), Name: text("metadata", "name")}
			dependencies[ref.String()] = markUnknowns(map[string]any{
				"spec": prop.At(written, "spec"), "annotations": prop.At(written, "metadata", "annotations"),
			})
			continue
		}
		spec := map[string]any{}
		for _, field := range decidingFields {
			spec[field] = markUnknowns(prop.At(written, "spec", field))
		}
		maps.Copy(described, map[string]any{"name": itsName, "namespace": itsNamespace, "spec": spec, "manager": text("__fieldManager")})
		annotations = prop.At(written, "metadata", "annotations")
	}

	described["annotations"] = describeAnnotations(req, args, annotations)
	described = credential.Mark(described)
	// The controller's errors quote annotations.
	credential.Learn(described["annotations"])
	return described
}

// nameIn returns an object's name and namespace, each a string or unknown. They are no secrets, since every message needs them.
func nameIn(metadata any) (name, namespace any) {
	field := func(key string) prop.Value[string] { return prop.Leaf[string](prop.Reveal(prop.At(metadata, key))) }
	return field("name").Tree(), field("namespace").Or("default").Tree()
}

func describeAnnotations(req Request, args Args, all any) any {
	given, known := all.(map[string]any)
	if !known {
		return all
	}
	kept := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if !isSetting(key) {
			continue
		}
		// A YAML program hands a secret over as an empty map.
		kept[key] = unknown
		if prop.Leaf[string](given[key]).Known() {
			kept[key] = given[key]
		}
		if warning := unreadAnnotation(args.Kind.V, key); warning != "" && args.Kind.Known() {
			req.Log.Warn(warning)
		}
	}
	return kept
}

// markUnknowns keeps one unknown value from hiding all of the subject.
func markUnknowns(tree any) any {
	return prop.Map(tree, func(_ prop.Path, leaf any) any {
		if leaf == (prop.Unknown{}) {
			return unknown
		}
		return leaf
	})
}

// textAt is Text for a planned object, in which a whole block can be unknown.
func textAt(o manifest.Object, path ...any) string {
	for i := range path {
		if o.Text(path[:i]...) == unknown {
			return unknown
		}
	}
	return o.Text(path...)
}

// appliedTo returns what the live object becomes when the program writes the subject. A field that the
// program does not have stays as it is, unless the program is its owner and so removes it.
func (s subject) appliedTo(live *object, manager string) *object {
	owned := &fieldpath.Set{}
	managers, _ := manifest.Managers(live.ManagedFields)
	for _, m := range managers {
		// The provider creates an object under its plain name, whichever manager it uses afterwards.
		if s.Spec != nil && (m.Manager == manager || m.Manager == "pulumi-kubernetes") {
			owned = owned.Union(m.Fields)
		}
	}
	planned := *live
	planned.Annotations, planned.Spec = map[string]string{}, manifest.Object{}
	for key, value := range live.Annotations {
		if !isSetting(key) || !owned.Has(fieldpath.MakePathOrDie("metadata", "annotations", key)) {
			planned.Annotations[key] = value
		}
	}
	maps.Copy(planned.Annotations, s.Annotations)
	maps.Copy(planned.Spec, live.Spec)
	ownedSpec := owned.WithPrefix(fieldpath.FieldNameElement("spec"))
	for field, value := range s.Spec {
		if value != nil {
			planned.Spec[field] = value
		} else if element := fieldpath.FieldNameElement(field); ownedSpec.Members.Has(element) || !ownedSpec.WithPrefix(element).Empty() {
			delete(planned.Spec, field)
		}
	}
	return &planned
}
