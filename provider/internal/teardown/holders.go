package teardown

import (
	"cmp"
	"context"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// customKinds are the CRDs that the controller puts finalizers on, by group.
var customKinds = []metav1.GroupKind{
	{Group: "aga.k8s.aws", Kind: "GlobalAccelerator"},
	{Group: "elbv2.k8s.aws", Kind: "TargetGroupBinding"},
	{Group: "gateway.networking.k8s.io", Kind: "Gateway"},
	{Group: "gateway.networking.k8s.io", Kind: "GatewayClass"},
	{Group: "gateway.k8s.aws", Kind: "LoadBalancerConfiguration"},
	{Group: "gateway.k8s.aws", Kind: "TargetGroupConfiguration"},
	{Group: "gateway.k8s.aws", Kind: "ListenerRuleConfiguration"},
}

// A holder is an object that may hold one of the controller's finalizers.
type holder struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct{ IngressClassName, LoadBalancerClass string }
	ref               manifest.Ref
}

func isFinalizer(name string) bool {
	domain, rest, _ := strings.Cut(name, "/")
	return domain == "group.ingress.k8s.aws" || domain == "gateway.k8s.aws" ||
		rest == "resources" && slices.Contains([]string{"ingress.k8s.aws", "service.k8s.aws", "elbv2.k8s.aws", "aga.k8s.aws"}, domain)
}

// heldKinds returns the kinds to look through, at the versions that the cluster serves.
func heldKinds(ctx context.Context, c *kube.Client) ([]manifest.Ref, error) {
	kinds := []manifest.Ref{manifest.Ingresses, manifest.Services}
	for _, custom := range customKinds {
		kind, served, err := c.Served(ctx, custom.Group, custom.Kind)
		if err != nil {
			return nil, err
		}
		if served {
			kinds = append(kinds, kind)
		}
	}
	return kinds, nil
}

// holders returns the objects that this controller, and no other, must still release.
func holders(ctx context.Context, c *kube.Client, in manifest.Install, kinds []manifest.Ref) (held []*holder, err error) {
	classes, err := kube.List[networkingv1.IngressClass](ctx, c, manifest.IngressClasses, kube.Selector{})
	if err != nil {
		return nil, err
	}
	for _, kind := range kinds {
		if kind.Kind != "GatewayClass" {
			kind.Namespace = in.WatchNamespace
		}
		err := kube.Each(ctx, c, kind, kube.Selector{}, func(o *holder) {
			if o.ref = kind.Named(o.Namespace, o.Name); slices.ContainsFunc(o.Finalizers, isFinalizer) && o.belongs(in, classes) {
				held = append(held, o)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return held, nil
}

// belongs tells this controller's objects from those of a second install, which uses the same finalizers.
func (o *holder) belongs(in manifest.Install, classes []*networkingv1.IngressClass) bool {
	switch o.ref.Kind {
	case "Ingress":
		own := cmp.Or(in.IngressClass, "alb")
		if class := o.Annotations["kubernetes.io/ingress.class"]; class != "" {
			return class == own
		}
		name := cmp.Or(o.Spec.IngressClassName, own)
		// The controller serves every class that names it, such as the extra ones that users add.
		return name == own || slices.ContainsFunc(classes, func(class *networkingv1.IngressClass) bool {
			ofAnotherInstall := cmp.Or(class.Labels[manifest.LabelInstance], in.ReleaseName) != in.ReleaseName &&
				strings.HasPrefix(class.Labels["helm.sh/chart"], "aws-load-balancer-controller-")
			return class.Name == name && class.Spec.Controller == manifest.IngressController && !ofAnotherInstall
		})
	case manifest.KindService:
		class := o.Spec.LoadBalancerClass
		return class == "" || class == cmp.Or(in.LoadBalancerClass, manifest.DefaultLoadBalancerClass)
	case "TargetGroupBinding":
		// The controller deletes those that it made, with their owners.
		for label := range o.Labels {
			if domain, name, _ := strings.Cut(label, "/"); strings.Contains(domain, ".k8s.aws") && strings.HasPrefix(name, "stack") {
				return false
			}
		}
	}
	return true
}
