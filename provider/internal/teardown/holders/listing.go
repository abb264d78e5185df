package holders

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// listing builds a Found from objects, which must be added in the order of lbc.FinalizedKinds.
type listing struct {
	Found
	scope   Scope
	classes []*networkingv1.IngressClass
	// stacks are the load balancers for which an object still has a finalizer.
	stacks map[lbc.Stack]bool
	// foreignClasses are the GatewayClasses of other kinds of controller.
	foreignClasses []string
}

func (l *listing) add(o *Holder) {
	if o.Ref.Kind == manifest.KindGatewayClass && !lbc.IsGatewayController(o.Spec.ControllerName) {
		l.foreignClasses = append(l.foreignClasses, o.Name)
		return
	}
	if IsTrigger(o) && l.scope.Running != nil {
		return
	}
	o.foreignClass = o.Ref.Kind == "Gateway" && slices.Contains(l.foreignClasses, o.Spec.GatewayClassName)

	stacks := lbc.StacksHeldBy(o.Ref.Kind, o.Namespace, o.Name, o.Finalizers)
	for _, stack := range stacks {
		l.stacks[stack] = true
	}
	if stack, generated := lbc.StackOf(o.Labels); generated && o.Ref.Kind == "TargetGroupBinding" {
		o.abandoned = !l.stacks[stack]
	}
	if len(stacks) > 0 || o.abandoned {
		l.InAWS = append(l.InAWS, o.Ref)
	}
	if l.scope.serves(o, l.classes) {
		l.Held = append(l.Held, o)
	}
}

// finish adds the install's own GatewayClasses that have no Gateway to the spare objects.
func (l *listing) finish() Found {
	for _, class := range l.Held {
		usesClass := func(o *Holder) bool { return o.Ref.Kind == "Gateway" && o.Spec.GatewayClassName == class.Name }
		if l.scope.isOwnClass(class) && !slices.ContainsFunc(l.Held, usesClass) {
			l.Spare = append(l.Spare, class)
		}
	}
	return l.Found
}
