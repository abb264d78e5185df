// Package risk predicts which load balancers and target groups the controller will delete, replace or
// stop managing when its settings change. It does no I/O.
//
// It does not predict that the controller will reject an object. A rejected object keeps its load
// balancer, so ignoring rejections can list an object too many, but not one too few.
package risk

import (
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Settings hold only what the rules read, because they are stored in a gate's inputs, and any change
// to them runs the check again.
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

// IngressClassParams is that kind of elbv2.k8s.aws.
type IngressClassParams struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              Params `json:"spec"`
}

// Params is the spec of an IngressClassParams.
type Params struct {
	Group             Named                 `json:"group,omitzero"`
	Scheme            string                `json:"scheme,omitempty"`
	TargetType        string                `json:"targetType,omitempty"`
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// Name is read only to tell a chosen name from a generated one. Changing it renames no load balancer.
	Name string `json:"loadBalancerName,omitempty"`
}

// Named refers to another object, or to a group of Ingresses.
type Named struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
}

// New reads the image and arguments of the controller's container, with the classes and their params.
func New(image string, args []string, classes []networkingv1.IngressClass, params []IngressClassParams) Settings {
	s := Settings{Version: lbc.VersionOfImage(image), Flags: lbc.DecidingFlags(args), Classes: map[string]Class{}, Params: map[string]Params{}}
	for _, class := range classes {
		s.Classes[class.Name] = classOf(class)
	}
	for _, p := range params {
		s.Params[p.Name] = p.Spec
	}
	return s
}

func classOf(c networkingv1.IngressClass) Class {
	class := Class{
		ALB:     c.Spec.Controller == lbc.IngressController,
		Default: c.Annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true",
	}
	if ref := c.Spec.Parameters; class.ALB && ref != nil {
		class.Params = ref.Name
		if ref.Kind != manifest.KindIngressClassParams || ref.APIGroup == nil || *ref.APIGroup != lbc.ELBGroup {
			// The controller treats a reference to another kind like missing params, and no params have this name.
			class.Params = ref.Kind + "/" + ref.Name
		}
	}
	return class
}

// Digest is the same for all settings that treat load balancers alike, whatever their version.
func (s Settings) Digest() string {
	return manifest.Digest(stageOf(s).Config, s.Classes, s.Params)
}
