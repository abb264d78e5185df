package install

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// checkDefaultClass refuses a second default IngressClass. One that the cluster has already does its
// harm when pods start, so it stops only a step that starts some.
func (s situation) checkDefaultClass() error {
	own, others := s.defaultClasses(s.outcome())
	if len(own) == 0 || len(others) == 0 {
		return nil
	}
	if wasOwn, _ := s.defaultClasses(s.present()); len(wasOwn) > 0 && s.cluster.Running != nil && !s.step().Rolls {
		return nil
	}
	return fmt.Errorf("values.ingressClassConfig.default: the cluster's default IngressClass is %s. With two defaults, "+
		"one Ingress that names no class stops a newly started controller from serving any. Remove that value, or first run "+
		"`kubectl annotate ingressclass %s %s-`", strings.Join(others, " and "), strings.Join(others, " "), networkingv1.AnnotationIsDefaultIngressClass)
}

// defaultClasses sorts the default IngressClasses into the install's own and the others.
func (s situation) defaultClasses(out Outcome) (own, others []string) {
	for _, name := range slices.Sorted(maps.Keys(out.Settings.Classes)) {
		switch {
		case !out.Settings.Classes[name].Default:
		case s.wants(manifest.IngressClasses.Named("", name)):
			own = append(own, name)
		default:
			others = append(others, name)
		}
	}
	return own, others
}

// ingressClassRef is the class that the output ingressClassName names. It has no name if the controller has none.
func (change Change) ingressClassRef() manifest.Ref {
	return manifest.IngressClasses.Named("", change.Install.IngressClass)
}

// missingClass warns if neither the install nor the cluster has that class, once the `up` has deleted
// what is pruned. It is no refusal, since the program may make the class after the component.
func (s situation) missingClass(pruned []manifest.Ref) []string {
	class := s.ingressClassRef()
	if class.Name == "" || s.wants(class) || s.cluster.Objects[class] != nil && !slices.Contains(pruned, class) {
		return nil
	}
	return []string{fmt.Sprintf("values.createIngressClassResource: is false, and the cluster has no IngressClass %q, so an Ingress "+
		"that uses the output ingressClassName gets no load balancer. Create that class with the controller %s, or remove the value",
		class.Name, lbc.IngressController)}
}
