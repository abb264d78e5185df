package loadbalancer

import (
	"cmp"
	"context"
	"maps"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// The kinds that have a load balancer.
const kindIngress, kindService, kindGateway = "Ingress", "Service", "Gateway"

const gatewayAPI = lbc.GatewayGroup + "/v1"

var kinds = map[string]manifest.Ref{
	kindIngress: {APIVersion: "networking.k8s.io/v1", Kind: kindIngress},
	kindService: {APIVersion: "v1", Kind: kindService},
	kindGateway: {APIVersion: gatewayAPI, Kind: kindGateway},
}

// Address is the gate's output. Its JSON form is a stored format.
type Address struct {
	Hostname string `json:"hostname"`
	ZoneID   string `json:"zoneId"`
	Name     string `json:"name"`
	// Of is a digest of the object that the address was found for, and Configuration one of a Gateway's own configuration.
	Of            string `json:"of"`
	Configuration string `json:"configuration,omitempty"`
	// Stack is the controller's name for the load balancer at Hostname.
	Stack string `json:"stack,omitempty"`
	// Unconfirmed is set by a run that failed. It is the time of the change that the controller has yet to confirm, or "none".
	Unconfirmed string `json:"unconfirmed,omitempty"`
}

// object is a live object of any kind that this package reads.
type object struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	Spec              manifest.Object `json:"spec"`
	Status            struct {
		LoadBalancer       struct{ Ingress []struct{ Hostname string } }
		Addresses          []struct{ Value string }
		Conditions         []metav1.Condition
		ObservedGeneration int64
		// A Gateway has listeners, and a route has parents.
		Listeners, Parents []struct {
			Name       string
			ParentRef  struct{ Namespace, Name string }
			Conditions []metav1.Condition
		}
	}
	// configuration is the LoadBalancerConfiguration that a Gateway names, if it exists.
	configuration *object
}

// readObject returns nil if the object does not exist.
func readObject(ctx context.Context, c *kube.Client, ref manifest.Ref) (*object, error) {
	o, err := kube.Get[object](ctx, c, ref)
	if o != nil && o.configurationRef().Name != "" {
		// A user who may not read the configuration cannot have changed it either.
		if o.configuration, err = kube.Get[object](ctx, c, o.configurationRef()); apierrors.IsForbidden(err) {
			err = nil
		}
	}
	return o, err
}

// listObjects lists a kind in all namespaces, or in one if the user may do no more.
func listObjects(ctx context.Context, c *kube.Client, kind manifest.Ref, namespace string) ([]*object, error) {
	all, err := kube.List[object](ctx, c, kind, kube.Selector{})
	if apierrors.IsForbidden(err) {
		return kube.List[object](ctx, c, kind.Named(namespace, ""), kube.Selector{})
	}
	return all, err
}

// isSetting reports whether an annotation is one by which a user tells the controller something.
func isSetting(annotation string) bool {
	return lbc.IsMeantForIt(annotation) && annotation != lbc.AnnotationPlan
}

func (o *object) ref() manifest.Ref { return kinds[o.Kind].Named(o.Namespace, o.Name) }

func (o *object) configurationRef() manifest.Ref {
	return configurations.Named(o.Namespace, textAt(o.Spec, "infrastructure", "parametersRef", "name"))
}

// digest covers all of the object that the controller reads. It is a stored format.
func (o *object) digest() string {
	settings := maps.Clone(o.Annotations)
	maps.DeleteFunc(settings, func(key, _ string) bool { return !isSetting(key) })
	return manifest.Digest(o.UID, subject{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, Generation: o.Generation, Annotations: settings}, o.Spec)
}

// hostname is what the status shows now, which may be an older spec's. Of an ALB and its frontend NLB it
// takes the first, as other readers of the status do.
func (o *object) hostname() string {
	if points := o.Status.LoadBalancer.Ingress; len(points) > 0 {
		return points[0].Hostname
	}
	if len(o.Status.Addresses) > 0 {
		return o.Status.Addresses[0].Value
	}
	return ""
}

// chosenName is the name that the user has given to the load balancer, if any.
func (o *object) chosenName() string {
	return cmp.Or(o.Annotations[lbc.AnnotationName], o.Annotations[lbc.AnnotationNLBName])
}

func (o *object) address() Address {
	parsed := lbc.ParseAddress(o.hostname())
	a := Address{Hostname: o.hostname(), ZoneID: parsed.Zone, Name: parsed.Name, Of: o.digest()}
	// The status has the name in lower case.
	if strings.EqualFold(o.chosenName(), a.Name) {
		a.Name = o.chosenName()
	}
	if o.configuration != nil {
		a.Configuration = manifest.Digest(o.configuration.Spec)
	}
	return a
}

// lastWrites returns the seconds in which the object's settings and its status were last written. The first
// can be too late, since it also moves when the owner of a setting changes a label.
func (o *object) lastWrites() (settings, status time.Time) {
	managers, _ := manifest.Managers(o.ManagedFields)
	for _, m := range managers {
		for path := range m.Fields.All() {
			annotation, isAnnotation := strings.CutPrefix(path.String(), ".metadata.annotations.")
			switch {
			case m.Time == nil:
			case m.Subresource == "status":
				status = later(status, m.Time.Time)
			case *path[0].FieldName == "spec" || isAnnotation && isSetting(annotation):
				settings = later(settings, m.Time.Time)
			}
		}
	}
	return settings, status
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
