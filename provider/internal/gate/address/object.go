// Package address follows an Ingress, a Service or a Gateway to the address of its load balancer, or
// to the reason why it has none. It only reads.
package address

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// The kinds that have a load balancer.
const kindIngress, kindService, kindGateway = "Ingress", "Service", "Gateway"

// Kinds lists them.
var Kinds = []string{kindIngress, kindService, kindGateway}

var apiVersions = map[string]string{kindIngress: "networking.k8s.io/v1", kindService: "v1", kindGateway: lbc.GatewayGroup + "/v1"}

// Subject is an object as the program has it. At a preview that is as it will be. Its JSON form is a stored format.
type Subject struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Generation follows the spec, but for that of a Service. Annotations has only the controller's.
	Generation  int64             `json:"generation,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Ref identifies the object.
func (s Subject) Ref() manifest.Ref {
	return manifest.Ref{APIVersion: apiVersions[s.Kind], Kind: s.Kind, Namespace: s.Namespace, Name: s.Name}
}

// Matters reports whether an annotation is one by which a user tells the controller something.
func Matters(annotation string) bool {
	return lbc.IsMeantForIt(annotation) && annotation != lbc.AnnotationPlan
}

// Address is that of a load balancer. Its JSON form is a stored format.
type Address struct {
	Hostname string `json:"hostname"`
	ZoneID   string `json:"zoneId"`
	Name     string `json:"name"`
	// Of is a digest of the object that it was found for.
	Of string `json:"of"`
}

// Object is a live object of any of the three kinds.
type Object struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	Spec              manifest.Object `json:"spec"`
	Status            status          `json:"status"`
}

type status struct {
	LoadBalancer struct {
		Ingress []struct {
			Hostname string `json:"hostname"`
		} `json:"ingress"`
	} `json:"loadBalancer"`
	Addresses  []struct{ Value string }
	Conditions []metav1.Condition
	Listeners  []struct {
		Name       string
		Conditions []metav1.Condition
	}
}

// Read returns the subject's live object, or nil.
func Read(ctx context.Context, c *kube.Client, s Subject) (*Object, error) {
	return kube.Get[Object](ctx, c, s.Ref())
}

func (o *Object) ref() manifest.Ref { return o.Subject().Ref() }

// Subject returns the object as a program that is up to date has it.
func (o *Object) Subject() Subject {
	annotations := maps.Clone(o.Annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool { return !Matters(key) })
	return Subject{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, Generation: o.Generation, Annotations: annotations}
}

// Is reports whether two subjects are one object in one state.
func (s Subject) Is(other Subject) bool { return manifest.Digest(s) == manifest.Digest(other) }

// Address returns what the object's status shows now, which may be an older spec's. Of an ALB and
// its frontend NLB it takes the first, as other readers of the status do.
func (o *Object) Address() Address {
	a := Address{Of: manifest.Digest(o.UID, o.Subject(), o.Spec)}
	if points := o.Status.LoadBalancer.Ingress; len(points) > 0 {
		a.Hostname = points[0].Hostname
	} else if len(o.Status.Addresses) > 0 {
		a.Hostname = o.Status.Addresses[0].Value
	}
	parsed := lbc.ParseAddress(a.Hostname)
	a.ZoneID, a.Name = parsed.Zone, parsed.Name
	// The status has the host's name in lower case.
	if chosen := cmp.Or(o.Annotations[lbc.AnnotationName], o.Annotations[lbc.AnnotationNLBName]); strings.EqualFold(chosen, a.Name) {
		a.Name = chosen
	}
	return a
}

// held reports whether the controller has taken the object on.
func (o *Object) held() bool { return slices.ContainsFunc(o.Finalizers, lbc.IsFinalizer) }

// written returns the second in which a manager of the spec or the annotations last changed anything, or the zero time.
func (o *Object) written() (last time.Time) {
	managers, _ := manifest.Managers(o.ManagedFields)
	for _, m := range managers {
		matters := func(path fieldpath.Path) bool {
			annotation, isAnnotation := strings.CutPrefix(path.String(), ".metadata.annotations.")
			return *path[0].FieldName == "spec" || isAnnotation && Matters(annotation)
		}
		if m.Time != nil && m.Time.After(last) && anyField(m.Fields, matters) {
			last = m.Time.Time
		}
	}
	return last
}

func anyField(fields *fieldpath.Set, matches func(fieldpath.Path) bool) (found bool) {
	fields.Iterate(func(path fieldpath.Path) { found = found || matches(path) })
	return found
}

// Unknown stands for the value of an annotation that a preview does not know.
const Unknown = "<unknown>"

// After returns what the live object becomes when the program goes from one subject to the next. was is
// nil at first. The program's metadata may lack what others have set, so only its changes count.
func (o *Object) After(was *Subject, next Subject) Subject {
	live := o.Subject()
	switch {
	case was == nil && len(next.Annotations) == 0:
		// The program may only name an object that something else makes.
		return live
	case was == nil || was.Ref() != next.Ref():
		was = &live
	}
	after := next
	after.Annotations = maps.Collect(maps.All(live.Annotations))
	maps.DeleteFunc(after.Annotations, func(key, _ string) bool { return was.Annotations[key] != "" && next.Annotations[key] == "" })
	for key, value := range next.Annotations {
		if value != was.Annotations[key] && value != Unknown {
			after.Annotations[key] = value
		}
	}
	return after
}

// edited returns the object as it will be once it has a subject's name and annotations.
func (o *Object) edited(next Subject) *Object {
	edited := *o
	edited.Namespace, edited.Name, edited.Annotations = next.Namespace, next.Name, next.Annotations
	return &edited
}

func (o *Object) ingress() (*networkingv1.Ingress, error) { return typed[networkingv1.Ingress](o) }

func (o *Object) service() (*corev1.Service, error) { return typed[corev1.Service](o) }

func typed[T any](o *Object) (*T, error) {
	var into T
	return &into, prop.ToJSON(o, &into)
}
