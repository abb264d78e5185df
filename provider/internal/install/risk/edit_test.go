package risk

import (
	"testing"

	"github.com/stretchr/testify/assert"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

func TestWhichEditsOfAnIngressReplaceItsLoadBalancer(t *testing.T) {
	type pairs = map[string]string
	public, grouped := pairs{lbc.AnnotationScheme: lbc.InternetFacing}, pairs{lbc.AnnotationGroup: "shop"}
	// Each has an internal ALB, whatever its annotations ask for.
	live := func(name, class string, annotations pairs) *networkingv1.Ingress {
		o := &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Annotations: annotations}}
		o.Spec.IngressClassName, o.Finalizers = &class, []string{lbc.FinalizerIngress}
		if group := annotations[lbc.AnnotationGroup]; group != "" {
			o.Finalizers = []string{lbc.FinalizerGroupPrefix + group}
		}
		o.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{Hostname: "internal-web-1.us-west-2.elb.amazonaws.com"}}
		return o
	}
	controller := Controller{Settings: Settings{
		Classes: map[string]Class{"alb": {ALB: true}, "pinned": {ALB: true, Params: "pinned"}},
		Params:  map[string]Params{"pinned": {Scheme: lbc.Internal}},
	}}

	for name, c := range map[string]struct {
		class                 string
		before, after, member pairs
		want                  string
	}{
		"a scheme":                        {after: public, want: "its scheme becomes internet-facing"},
		"the default, spelt out":          {after: pairs{lbc.AnnotationScheme: lbc.Internal}},
		"one that the params overrule":    {class: "pinned", after: public},
		"going back on one that failed":   {before: public},
		"a group":                         {after: grouped, want: "its group changes"},
		"a target type":                   {after: pairs{lbc.AnnotationTargetType: "ip"}},
		"another controller's annotation": {after: pairs{lbc.AnnotationIngressClass: "nginx"}, want: "its kubernetes.io/ingress.class annotation is not the controller's class"},
		"a scheme that the group refuses": {
			before: grouped, after: pairs{lbc.AnnotationGroup: "shop", lbc.AnnotationScheme: lbc.InternetFacing},
			member: pairs{lbc.AnnotationGroup: "shop", lbc.AnnotationScheme: lbc.Internal},
		},
	} {
		if c.class == "" {
			c.class = "alb"
		}
		before := live("web", c.class, c.before)
		after := before.DeepCopy()
		after.Annotations = c.after
		assert.Equal(t, c.want, controller.IngressReplaced(before, after, []*networkingv1.Ingress{live("member", "alb", c.member)}), name)
	}
}
