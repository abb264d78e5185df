package holders

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

func listed(objects ...*Holder) Found {
	list := listing{scope: Scope{ReleaseName: "lbc", Running: controller(1)}, classes: classes, stacks: map[lbc.Stack]bool{}}
	for _, o := range objects {
		list.add(o)
	}
	return list.finish()
}

func TestABindingIsAbandonedWhenNoObjectStandsForItsLoadBalancer(t *testing.T) {
	bindingOf := func(labels map[string]string) *Holder {
		return held("TargetGroupBinding", "", func(o *Holder) { o.Labels, o.Spec.TargetGroupARN = labels, "the-target-group" })
	}
	of := func(prefix, name string) map[string]string {
		return map[string]string{prefix + "/stack-namespace": "shop", prefix + "/stack-name": name}
	}
	for name, c := range map[string]struct {
		owner  *Holder
		labels map[string]string
		tag    string
	}{
		"an Ingress": {held("Ingress", "alb"), of("ingress.k8s.aws", "alb"), "ingress.k8s.aws/stack=shop/alb"},
		"a group": {
			held("Ingress", "alb", finalized("group.ingress.k8s.aws/shared")), map[string]string{"ingress.k8s.aws/stack": "shared"},
			"ingress.k8s.aws/stack=shared",
		},
		"another install's Ingress": {held("Ingress", "second"), of("ingress.k8s.aws", "second"), "ingress.k8s.aws/stack=shop/second"},
		"a Service":                 {held("Service", "tcp", finalized(lbc.FinalizerService)), of("service.k8s.aws", "tcp"), "service.k8s.aws/stack=shop/tcp"},
		"a Gateway":                 {held("Gateway", "web", finalized(lbc.ALBGatewayController)), of("gateway.k8s.aws.alb", "web"), "gateway.k8s.aws.alb/stack=shop/web"},
	} {
		binding := bindingOf(c.labels)
		assert.NotContains(t, listed(c.owner, binding).Held, binding, name)

		c.owner.Finalizers = nil
		obstacles := Terms{Settings{Policy: PolicyDelete}, Scope{Running: controller(1)}}.Judge(listed(c.owner, binding).Held).Obstacles
		if assert.Len(t, obstacles, 1, name) {
			assert.Contains(t, obstacles[0], "the tag "+c.tag+" and the target group the-target-group", name)
		}
	}
}

func TestAGatewayIsKnownByItsClassAndNotByItsFinalizer(t *testing.T) {
	class := held(manifest.KindGatewayClass, "auto-mode", func(o *Holder) { o.Spec.ControllerName = "eks.amazonaws.com/gateway-alb" })
	gateway := held("Gateway", "auto-mode", finalized(lbc.ALBGatewayController))
	verdict := Terms{Settings{Policy: PolicyDelete}, Scope{Running: controller(1)}}.Judge(listed(class, gateway).Held)
	assert.Equal(t, Verdict{Shared: []manifest.Ref{gateway.Ref}}, verdict)
}

func TestAnOwnClassIsSpareOnceItHasNoGateway(t *testing.T) {
	class := held(manifest.KindGatewayClass, "lbc-alb", annotated(manifest.AnnotationFieldManager, manifest.FieldManager))
	class.Spec.ControllerName = lbc.ALBGatewayController
	assert.Equal(t, []*Holder{class}, listed(class).Spare)
	assert.Empty(t, listed(class, held("Gateway", "lbc-alb")).Spare)
}

func TestATriggerThatAKilledRunLeftStopsNoTeardown(t *testing.T) {
	trigger := held("Ingress", "alb", annotated(manifest.AnnotationFieldManager, manifest.FieldManager))
	trigger.Name = TriggerName
	assert.Equal(t, Found{}, listed(trigger))
}
