package loadbalancer

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

func TestWhatAPlannedObjectAsksFor(t *testing.T) {
	type tree = map[string]any
	params := func(name string) tree {
		return tree{"controller": lbc.IngressController, "parameters": tree{"apiGroup": lbc.ELBGroup, "name": name}}
	}
	gateway := func(class string) tree {
		return tree{"gatewayClassName": class, "infrastructure": tree{"parametersRef": tree{"name": "own"}}}
	}
	gatewayClass := func(configuration string) tree {
		return tree{"controllerName": lbc.ALBGatewayController, "parametersRef": tree{"namespace": "shop", "name": configuration}}
	}
	// The resolver has no client, so each object comes from the program.
	r := newResolver(nil)
	for name, spec := range map[string]any{
		"IngressClass pinned":                    params("pinned"),
		"IngressClassParams pinned":              tree{"scheme": lbc.Internal, "group": tree{"name": "all"}},
		"IngressClass pending":                   params("pending"),
		"IngressClassParams pending":             tree{"group": unknown},
		"IngressClass vague":                     tree{"controller": lbc.IngressController, "parameters": unknown},
		"GatewayClass strict":                    gatewayClass("strict"),
		"GatewayClass lenient":                   gatewayClass("lenient"),
		"LoadBalancerConfiguration shop/strict":  tree{"scheme": lbc.Internal},
		"LoadBalancerConfiguration shop/lenient": tree{"scheme": lbc.Internal, "mergingMode": "prefer-gateway"},
		"LoadBalancerConfiguration shop/own":     tree{"scheme": lbc.InternetFacing},
	} {
		r.objects[name] = manifest.Object{"spec": spec}
	}

	for name, c := range map[string]struct {
		kind, annotation, value string
		spec                    tree
		want                    string
	}{
		"params win over an annotation": {kindIngress, lbc.AnnotationScheme, lbc.InternetFacing, tree{"ingressClassName": "pinned"}, "all internal"},
		"so an unknown one is harmless": {kindIngress, lbc.AnnotationScheme, unknown, tree{"ingressClassName": "pinned"}, "all internal"},
		"the class annotation":          {kindIngress, lbc.AnnotationIngressClass, "alb", tree{"ingressClassName": "pinned"}, "shop/web "},
		"an unknown class":              {kindIngress, "", "", tree{"ingressClassName": unknown}, unknown},
		"an unknown block of params":    {kindIngress, "", "", tree{"ingressClassName": "pending"}, unknown},
		"an unknown block of a class":   {kindIngress, "", "", tree{"ingressClassName": "vague"}, unknown},
		"a class's configuration wins":  {kindGateway, "", "", gateway("strict"), "shop/web internal"},
		"unless it says otherwise":      {kindGateway, "", "", gateway("lenient"), "shop/web internet-facing"},
		"an unknown infrastructure":     {kindGateway, "", "", tree{"gatewayClassName": "lenient", "infrastructure": unknown}, unknown},
		"a Service's older annotation":  {kindService, lbc.AnnotationNLBInternal, "false", nil, "shop/web internet-facing"},
	} {
		o := &object{Spec: c.spec}
		o.Kind, o.Namespace, o.Name, o.Annotations = c.kind, "shop", "web", map[string]string{c.annotation: c.value}
		if p, err := r.request(t.Context(), o); c.want == unknown {
			assert.ErrorIs(t, err, errUnknown, name)
		} else if assert.NoError(t, err, name) {
			assert.Equal(t, c.want, p.stack.ID()+" "+p.scheme, name)
		}
	}
}

func TestWhyAServiceGetsNoAddress(t *testing.T) {
	for name, c := range map[string]struct{ serviceType, class, nlbType, targetType, want string }{
		"by its class":         {"LoadBalancer", lbc.DefaultLoadBalancerClass, "", "", "^$"},
		"by the type nlb-ip":   {"LoadBalancer", "", "nlb-ip", "", "^$"},
		"by the type external": {"LoadBalancer", "", "external", "ip", "^$"},
		"with no target type":  {"LoadBalancer", "", "external", "", "no target type"},
		"of the in-tree type":  {"LoadBalancer", "", "nlb", "ip", "no class"},
		"of another class":     {"LoadBalancer", "example.com/lb", "nlb-ip", "", "another controller's"},
		"of the type NodePort": {"NodePort", "", "nlb-ip", "", "not LoadBalancer"},
	} {
		o := &object{Spec: manifest.Object{"type": c.serviceType}}
		o.Kind, o.Annotations = kindService, map[string]string{lbc.AnnotationNLBType: c.nlbType, lbc.AnnotationNLBTargetType: c.targetType}
		assert.Regexp(t, c.want, whySkipped(nil, o, placement{class: c.class}), name)
	}
}
