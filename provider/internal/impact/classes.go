package impact

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

// CheckDefaultClass refuses a second default IngressClass. If the cluster has two already, that does harm
// only when new pods start, so it stops only a write that starts some.
func (change Change) CheckDefaultClass(startsPods bool) error {
	own, others := change.defaultClasses(change.After)
	if len(own) == 0 || len(others) == 0 {
		return nil
	}
	if wasOwn, _ := change.defaultClasses(change.Before); len(wasOwn) > 0 && change.Install.Running != nil && !startsPods {
		return nil
	}
	return fmt.Errorf("values.ingressClassConfig.default: the cluster's default IngressClass is %s. With two defaults, "+
		"one Ingress that names no class stops a newly started controller from serving any. Remove that value, or first run "+
		"`kubectl annotate ingressclass %s %s-`", strings.Join(others, " and "), strings.Join(others, " "), networkingv1.AnnotationIsDefaultIngressClass)
}

// defaultClasses sorts the default IngressClasses into the install's own and the others.
func (change Change) defaultClasses(c Controller) (own, others []string) {
	for _, name := range slices.Sorted(maps.Keys(c.Settings.Classes)) {
		switch {
		case !c.Settings.Classes[name].Default:
		case change.Install.Wants(manifest.IngressClasses.Named("", name)):
			own = append(own, name)
		default:
			others = append(others, name)
		}
	}
	return own, others
}

// CheckClassOwner refuses to write over an IngressClass of another kind of controller.
func CheckClassOwner(in ownership.Install, classes []networkingv1.IngressClass) error {
	for _, class := range classes {
		if in.Claimed()[manifest.IngressClasses.Named("", class.Name)] != nil && class.Spec.Controller != lbc.IngressController {
			return fmt.Errorf("the cluster's IngressClass %q belongs to another controller, %s, as it does under EKS Auto Mode; "+
				"pick another ingressClass", class.Name, class.Spec.Controller)
		}
	}
	return nil
}

// MissingClass warns if the class of the output ingressClassName will not exist once an `up` has pruned. That is
// no refusal, since the program may make the class after the component.
func MissingClass(in ownership.Install, pruned []manifest.Ref) []string {
	class := in.IngressClassRef()
	if class.Name == "" || in.Wants(class) || in.Objects[class] != nil && !slices.Contains(pruned, class) {
		return nil
	}
	return []string{fmt.Sprintf("values.createIngressClassResource: is false, and the cluster has no IngressClass %q, so an Ingress "+
		"that uses the output ingressClassName gets no load balancer. Create that class with the controller %s, or remove the value",
		class.Name, lbc.IngressController)}
}
