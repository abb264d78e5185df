package risk

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// ingress is what is kept of an Ingress.
type ingress struct {
	key
	address string
	// heldBy is the group whose finalizer it has.
	heldBy string
	// classAnnotation wins over className, even when it is empty.
	classAnnotation, className *string
	group, scheme, targetType  string
	frontend                   bool
	frontendScheme             string
	backends                   []string
}

// Namespace adds a namespace, whose labels decide which classes it may use.
func (c *Change) Namespace(namespace *corev1.Namespace) {
	c.namespaces[namespace.Name] = namespace.Labels
}

// Ingress adds an Ingress. One with no load balancer counts too: it may join a group and set its scheme.
func (c *Change) Ingress(o *networkingv1.Ingress) {
	if o.DeletionTimestamp != nil {
		return
	}
	ing := ingress{
		key:            keyOf(o.ObjectMeta),
		className:      o.Spec.IngressClassName,
		group:          o.Annotations[lbc.AnnotationGroup],
		scheme:         o.Annotations[lbc.AnnotationScheme],
		targetType:     o.Annotations[lbc.AnnotationTargetType],
		frontendScheme: o.Annotations[lbc.AnnotationFrontendNLBScheme],
		backends:       backendsOf(o),
	}
	ing.frontend, _ = strconv.ParseBool(o.Annotations[lbc.AnnotationFrontendNLB])
	if class, ok := o.Annotations[lbc.AnnotationIngressClass]; ok {
		ing.classAnnotation = &class
	}
	for _, finalizer := range o.Finalizers {
		if group, ok := strings.CutPrefix(finalizer, lbc.FinalizerGroupPrefix); ok {
			ing.heldBy = group
		} else if finalizer == lbc.FinalizerIngress {
			ing.heldBy = ing.String()
		}
	}
	if ing.heldBy != "" {
		var names []string
		for _, point := range o.Status.LoadBalancer.Ingress {
			names = append(names, point.Hostname)
		}
		ing.address = strings.Join(names, ", ")
	}
	c.ingresses = append(c.ingresses, ing)
}

// backendsOf returns the Services that get a target group.
func backendsOf(o *networkingv1.Ingress) (names []string) {
	add := func(backend *networkingv1.IngressBackend) {
		switch {
		case backend == nil || backend.Service == nil:
		case backend.Service.Port.Name == lbc.ActionPort:
			names = append(names, forwardedTo(o.Annotations[lbc.AnnotationActionPrefix+backend.Service.Name])...)
		default:
			names = append(names, backend.Service.Name)
		}
	}
	add(o.Spec.DefaultBackend)
	for _, r := range o.Spec.Rules {
		if r.HTTP != nil {
			for _, path := range r.HTTP.Paths {
				add(&path.Backend)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func forwardedTo(annotation string) (names []string) {
	var action struct {
		ForwardConfig struct {
			TargetGroups []struct{ ServiceName string }
		}
	}
	// The controller makes no target group for an action that it cannot read either.
	_ = json.Unmarshal([]byte(annotation), &action)
	for _, group := range action.ForwardConfig.TargetGroups {
		names = append(names, group.ServiceName)
	}
	return names
}
