// Package risk predicts what the controller will do to existing load balancers when its settings
// change. It follows the controller's own decisions, and does no I/O.
package risk

import (
	"maps"
	"strconv"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// Settings are all that the rules read, and no more: they are kept in state, where any change to
// them runs the check again.
type Settings struct {
	// Version is the controller's. Empty, as for an image named by digest, stands for the newest.
	Version string `json:"version,omitempty"`
	// Flags has the flags and feature gates that are set.
	Flags   map[string]string `json:"flags,omitempty"`
	Classes map[string]Class  `json:"classes,omitempty"`
	Params  map[string]Params `json:"params,omitempty"`
}

// Class is an IngressClass.
type Class struct {
	// ALB is false for a class of another controller.
	ALB     bool   `json:"alb,omitempty"`
	Default bool   `json:"default,omitempty"`
	Params  string `json:"params,omitempty"`
}

// New reads the image and arguments of the controller's container, with the classes and their params.
func New(image string, args []string, classes []networkingv1.IngressClass, params []IngressClassParams) Settings {
	s := Settings{Version: versionOf(image), Flags: flagsOf(args), Classes: map[string]Class{}, Params: map[string]Params{}}
	for _, class := range classes {
		s.Classes[class.Name] = classOf(class)
	}
	for _, p := range params {
		s.Params[p.Name] = p.Spec
	}
	return s
}

// Swap returns what the cluster's settings become when an install changes from old to next. Of old,
// only the names of its classes and params count: those that next lacks are deleted.
func (s Settings) Swap(old, next Settings) Settings {
	next.Classes = swap(s.Classes, old.Classes, next.Classes)
	next.Params = swap(s.Params, old.Params, next.Params)
	return next
}

func swap[T any](all, old, next map[string]T) map[string]T {
	swapped := map[string]T{}
	for name, item := range all {
		if _, own := old[name]; !own {
			swapped[name] = item
		}
	}
	maps.Copy(swapped, next)
	return swapped
}

// versionOf is part of the stored form, in which a tag such as "v2.13" has no version.
func versionOf(image string) string {
	if v := lbc.ParseVersion(lbc.ParseImage(image).Tag); v.Semantic() {
		return v.String()
	}
	return ""
}

func flagsOf(args []string) map[string]string {
	given, kept := lbc.ParseArgs(args), map[string]string{}
	if on, set := given.Gates[lbc.GateOldAccelerators]; set {
		given.Gates[accelerators] = on
	}
	for _, r := range rules {
		if value, set := given.Flags[r.setting]; set {
			kept[r.setting] = normalized(r.setting, value)
		}
		if on, set := given.Gates[r.setting]; set {
			kept[r.setting] = strconv.FormatBool(on)
		}
	}
	return kept
}

// normalized gives a switch one spelling, since the controller also takes such as "0" and "True".
func normalized(name, value string) string {
	flag, _ := lbc.FlagNamed(name)
	if on, err := strconv.ParseBool(value); err == nil && flag.Type == lbc.Boolean {
		return strconv.FormatBool(on)
	}
	return value
}

func classOf(c networkingv1.IngressClass) Class {
	class := Class{
		ALB:     c.Spec.Controller == lbc.IngressController,
		Default: c.Annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true",
	}
	if ref := c.Spec.Parameters; class.ALB && ref != nil {
		class.Params = ref.Name
		if ref.Kind != "IngressClassParams" || ref.APIGroup == nil || *ref.APIGroup != lbc.ELBGroup {
			// No params have such a name, and the controller treats the two faults alike.
			class.Params = ref.Kind + "/" + ref.Name
		}
	}
	return class
}
