package risk

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// ingress is what is kept of an Ingress.
type ingress struct {
	key
	// address has all its host names, and host that of the ALB.
	address, host string
	// heldBy is the group whose finalizer it has.
	heldBy string
	// classAnnotation wins over className, even when it is empty.
	classAnnotation, className *string
	group, scheme, targetType  string
	frontend                   bool
	frontendScheme             string
	routing
	// annotations has those that keptAnnotation names.
	annotations map[string]string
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
		routing:        routingOf(o),
		annotations:    map[string]string{},
	}
	for name, value := range o.Annotations {
		if keptAnnotation(name) {
			ing.annotations[name] = value
		}
	}
	c.seen.addChosenName(o.Annotations[lbc.AnnotationName])
	ing.frontend = isTrue(o.Annotations[lbc.AnnotationFrontendNLB])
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
	if ing.heldBy != "" && len(o.Status.LoadBalancer.Ingress) > 0 {
		var names []string
		for _, point := range o.Status.LoadBalancer.Ingress {
			names = append(names, point.Hostname)
		}
		ing.address, ing.host = strings.Join(names, ", "), names[0]
	}
	c.ingresses = append(c.ingresses, ing)
}

var keptAnnotations = []string{
	lbc.AnnotationAddressType, lbc.AnnotationAttributes, lbc.AnnotationCapacity, lbc.AnnotationCertificates,
	lbc.AnnotationCreateCertificate, lbc.AnnotationInboundCIDRs, lbc.AnnotationIPAMPool, lbc.AnnotationListenPorts,
	lbc.AnnotationManageRules, lbc.AnnotationName, lbc.AnnotationPrefixLists, lbc.AnnotationSecurityGroups,
	lbc.AnnotationSSLPolicy, lbc.AnnotationSSLRedirect, lbc.AnnotationSubnets, lbc.AnnotationTags,
	lbc.AnnotationWebACLARN, lbc.AnnotationWebACLName,
}

// keptAnnotation reports whether a rule reads an annotation. Others can be large, and are let go.
func keptAnnotation(name string) bool {
	return slices.Contains(keptAnnotations, name) || strings.HasPrefix(name, lbc.AnnotationListenerPrefix)
}

// subject returns the Ingress as the owner of its group's load balancer.
func (ing *ingress) subject() subject {
	stack := lbc.Stack{Kind: kindIngress.Kind, Name: ing.heldBy}
	if ing.heldBy == ing.String() {
		stack.Namespace, stack.Name = ing.namespace, ing.name
	}
	return subject{kind: kindIngress, key: ing.key, address: ing.address, host: ing.host, stack: stack, group: ing.heldBy}
}
