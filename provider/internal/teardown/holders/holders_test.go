package holders

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

func controller(available int32, args ...string) *appsv1.Deployment {
	d := &appsv1.Deployment{Status: appsv1.DeploymentStatus{AvailableReplicas: available}}
	d.Spec.Template.Spec.Containers = []corev1.Container{{Args: append([]string{"--cluster-name=demo"}, args...)}}
	return d
}

func ingressClass(name, controller, release string) *networkingv1.IngressClass {
	labels := map[string]string{manifest.LabelInstance: release, manifest.LabelChart: "aws-load-balancer-controller-3.7.1"}
	return &networkingv1.IngressClass{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       networkingv1.IngressClassSpec{Controller: controller},
	}
}

var classes = []*networkingv1.IngressClass{
	ingressClass("alb", lbc.IngressController, "lbc"),
	ingressClass("internal", lbc.IngressController, ""),
	ingressClass("second", lbc.IngressController, "second"),
	ingressClass("nginx", "k8s.io/ingress-nginx", ""),
}

// held returns an object of that class in the namespace shop, named for its kind.
func held(kind, class string, edits ...func(*Holder)) *Holder {
	o := &Holder{Ref: manifest.Ref{Kind: kind, Name: class}}
	o.Namespace, o.Name, o.Finalizers = "shop", class, []string{"ingress.k8s.aws/resources"}
	o.Spec.IngressClassName, o.Spec.LoadBalancerClass, o.Spec.GatewayClassName = class, class, class
	for _, edit := range edits {
		edit(o)
	}
	return o
}

func annotated(key, value string) func(*Holder) {
	return func(o *Holder) { o.Annotations = map[string]string{key: value} }
}

func finalized(name string) func(*Holder) { return func(o *Holder) { o.Finalizers = []string{name} } }

func going(o *Holder) { o.DeletionTimestamp = &metav1.Time{} }

// fates says what becomes of each object, in the order of the verdict's fields.
func fates(policy string, scope Scope, objects ...*Holder) string {
	scope.ReleaseName = "lbc"
	objects = slices.DeleteFunc(objects, func(o *Holder) bool { return !scope.serves(o, classes) })
	v := Terms{Settings{Policy: policy}, scope}.Judge(objects)
	said := v.Obstacles
	say := func(fate string, refs ...manifest.Ref) {
		for _, ref := range refs {
			said = append(said, fate+" "+ref.Kind)
		}
	}
	say("block", v.Blocking...)
	say("orphan", v.Orphaned...)
	say("share", v.Shared...)
	say("await", v.Awaited...)
	for _, o := range v.Doomed {
		say("delete", o.Ref)
	}
	return strings.Join(said, ", ")
}

func TestWhatTheControllerServes(t *testing.T) {
	alone := Scope{Running: controller(1)}
	for _, o := range []*Holder{
		held("Ingress", "alb"), held("Ingress", "internal"), held("Ingress", "", finalized("group.ingress.k8s.aws/shared")),
		held("Service", ""), held("Service", "service.k8s.aws/nlb"),
		held("TargetGroupBinding", ""), held("Gateway", "any", finalized("gateway.k8s.aws/alb")),
	} {
		assert.Equal(t, "block "+o.Ref.Kind, fates(PolicyFail, alone, o), "%v", o)
	}
	for _, o := range []*Holder{
		held("Ingress", "second"), held("Ingress", "nginx"), held("Ingress", "", annotated(lbc.AnnotationIngressClass, "second")),
		held("Ingress", "alb", finalized("ingress.eks.amazonaws.com/resources")),
		held("Service", "eks.amazonaws.com/nlb"), held("Service", "", finalized("service.kubernetes.io/load-balancer-cleanup")),
		held("TargetGroupBinding", "", func(o *Holder) { o.Labels = map[string]string{"service.k8s.aws/stack-name": "app"} }),
		held("Gateway", "lattice", finalized("gateway.k8s.aws/resources")),
	} {
		assert.Empty(t, fates(PolicyDelete, alone, o), "%v", o)
	}
}

func TestWhatASecondControllerMayServeIsNeverDeleted(t *testing.T) {
	const apart = "--ingress-class=second"
	for name, c := range map[string]struct {
		other *appsv1.Deployment
		o     *Holder
		want  string
	}{
		"of the install's own class":      {controller(1, apart), held("Ingress", "alb"), "delete Ingress"},
		"of its own GatewayClass":         {controller(1, apart), held("Gateway", "lbc-alb"), "delete Gateway"},
		"outside the other's namespace":   {controller(1, "--watch-namespace=blog"), held("Ingress", "internal"), "delete Ingress"},
		"of a class that both serve":      {controller(1, apart), held("Ingress", "internal"), "share Ingress"},
		"of a class that both are given":  {controller(1), held("Ingress", "alb"), "share Ingress"},
		"a Service of the default class":  {controller(1, apart), held("Service", "service.k8s.aws/nlb"), "share Service"},
		"a binding":                       {controller(1, "--watch-namespace=shop"), held("TargetGroupBinding", ""), "share TargetGroupBinding"},
		"the other has no pods":           {controller(0), held("Service", ""), "it may be that of the controller"},
		"the other would not find its LB": {controller(1, "--cluster-name=other"), held("Service", ""), "it may be that of the controller"},
	} {
		got := fates(PolicyDelete, Scope{Running: controller(1), Others: []*appsv1.Deployment{c.other}}, c.o)
		assert.Contains(t, got, c.want, name)
		assert.Equal(t, strings.HasPrefix(c.want, "delete"), strings.Contains(got, ", delete "), name)
	}
}

func TestWhatEachPolicyMakesOfHeldObjects(t *testing.T) {
	ownClass := held("GatewayClass", "lbc-alb", annotated(manifest.AnnotationFieldManager, manifest.FieldManager))
	protected := annotated("alb.ingress.kubernetes.io/load-balancer-attributes", "idle_timeout.timeout_seconds=9, deletion_protection.enabled=true")
	protectedConfiguration := held("LoadBalancerConfiguration", "", func(o *Holder) {
		o.Spec.LoadBalancerAttributes = []struct{ Key, Value string }{{lbc.DeletionProtection, "true"}}
	})
	for name, c := range map[string]struct {
		policy string
		held   []*Holder
		want   string
	}{
		"a live object stops it":         {PolicyFail, []*Holder{held("Gateway", ""), ownClass}, "^block Gateway$"},
		"one that is going is awaited":   {PolicyOrphan, []*Holder{held("Ingress", "alb", going), held("Gateway", "")}, "^orphan Gateway, await Ingress$"},
		"a configuration does not":       {PolicyFail, []*Holder{held("Gateway", "", going), held("LoadBalancerConfiguration", "")}, "^await Gateway$"},
		"its own class is no obstacle":   {PolicyFail, []*Holder{ownClass}, "^await GatewayClass, delete GatewayClass$"},
		"Gateways go before their parts": {PolicyDelete, []*Holder{held("TargetGroupConfiguration", ""), held("Gateway", "")}, "await Gateway, delete Gateway$"},
		"load balancers go together":     {PolicyDelete, []*Holder{held("Ingress", "alb"), held("Service", "")}, "delete Ingress, delete Service$"},
		"a lost class":                   {PolicyFail, []*Holder{held("Ingress", "team")}, `IngressClass "team" is gone`},
		"protection":                     {PolicyDelete, []*Holder{held("Ingress", "alb", protected)}, "asks for deletion protection"},
		"protection of what is going":    {PolicyFail, []*Holder{held("Ingress", "alb", protected, going)}, "asks for deletion protection"},
		"which orphan does not wait for": {PolicyOrphan, []*Holder{held("Ingress", "alb", protected, going)}, "^orphan Ingress$"},
		"protection of a Gateway":        {PolicyDelete, []*Holder{protectedConfiguration}, "ask for deletion protection"},
	} {
		assert.Regexp(t, c.want, fates(c.policy, Scope{Running: controller(1)}, c.held...), name)
	}
	assert.Regexp(t, "^Ingress alb: no pod of the controller is ready", fates(PolicyDelete, Scope{Running: controller(0)}, held("Ingress", "alb")))
	assert.Regexp(t, "^Ingress alb: the controller's Deployment is gone[^,]*$", fates(PolicyDelete, Scope{}, held("Ingress", "alb")))
}
