package risk

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// classification is the controller's answer to "is this Ingress mine?". At most one field is set.
type classification struct {
	// foreign says why it is not. The controller then removes what it made for the Ingress.
	foreign string
	// invalid says why the controller cannot tell. It then leaves the Ingress's whole group alone.
	invalid string
	params  Params
}

func (s stage) classify(ing *ingress, namespace labels.Set) classification {
	own := s.settings[ingressClass]
	if annotation := ing.classAnnotation; annotation != nil {
		if *annotation == own || *annotation == cmp.Or(own, "alb") {
			return classification{}
		}
		return classification{foreign: "its kubernetes.io/ingress.class annotation is not the controller's class"}
	}
	if ing.className != nil {
		return s.classifyAs(*ing.className, namespace)
	}
	switch defaults := s.defaultClasses(); {
	case len(defaults) > 1:
		return classification{invalid: "it names no class, and several are the default"}
	case len(defaults) == 1:
		return s.classifyAs(defaults[0], namespace)
	case own != "":
		return classification{foreign: "it names no class, and none is the default"}
	}
	return classification{}
}

func (s stage) classifyAs(name string, namespace labels.Set) classification {
	switch class, exists := s.classes[name]; {
	case !exists:
		return classification{invalid: "IngressClass " + name + " does not exist"}
	case !class.alb:
		return classification{foreign: "IngressClass " + name + " is another controller's"}
	case class.dangling:
		return classification{invalid: "IngressClass " + name + " names params that do not exist"}
	case !selects(class.params.NamespaceSelector, namespace):
		return classification{invalid: "the namespaceSelector of IngressClass " + name + " leaves its namespace out"}
	default:
		return classification{params: class.params}
	}
}

func selects(selector *metav1.LabelSelector, namespace labels.Set) bool {
	if selector == nil {
		return true
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(namespace)
}
