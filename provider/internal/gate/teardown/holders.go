package teardown

import (
	"cmp"
	"context"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// finalized are the kinds that the controller puts finalizers on.
var finalized = []manifest.Ref{
	manifest.Ingresses, manifest.Services,
	{APIVersion: "aga.k8s.aws/v1beta1", Kind: "GlobalAccelerator"},
	{APIVersion: "elbv2.k8s.aws/v1beta1", Kind: "TargetGroupBinding"},
	{APIVersion: lbc.GatewayGroup + "/v1", Kind: "Gateway"},
	{APIVersion: lbc.GatewayGroup + "/v1", Kind: manifest.KindGatewayClass},
	{APIVersion: lbc.GatewayAWSGroup + "/v1", Kind: "LoadBalancerConfiguration"},
	{APIVersion: lbc.GatewayAWSGroup + "/v1", Kind: "TargetGroupConfiguration"},
	{APIVersion: lbc.GatewayAWSGroup + "/v1", Kind: "ListenerRuleConfiguration"},
}

// A holder is an object that may hold one of the controller's finalizers.
type holder struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct{ IngressClassName, LoadBalancerClass string }
	ref               manifest.Ref
}

func isFinalizer(name string) bool {
	domain, rest, _ := strings.Cut(name, "/")
	return domain == "group.ingress.k8s.aws" || domain == lbc.GatewayAWSGroup ||
		rest == "resources" && slices.Contains([]string{"ingress.k8s.aws", "service.k8s.aws", "elbv2.k8s.aws", "aga.k8s.aws"}, domain)
}

// heldKinds returns the kinds to look through, at the versions that the cluster serves.
func heldKinds(ctx context.Context, c *kube.Client) ([]manifest.Ref, error) {
	var kinds []manifest.Ref
	for _, asked := range finalized {
		kind, served, err := c.Served(ctx, asked.APIVersion, asked.Kind)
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
		if kind.Kind != manifest.KindGatewayClass {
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
	routes, err := holdingRoutes(ctx, c, held)
	return append(held, routes...), err
}

// Held returns the Ingresses, Services and Gateways that have a load balancer of this controller's.
func Held(ctx context.Context, c *kube.Client, in manifest.Install) (refs []manifest.Ref, err error) {
	kinds, err := heldKinds(ctx, c)
	if err != nil {
		return nil, err
	}
	held, err := holders(ctx, c, in, slices.DeleteFunc(kinds, func(kind manifest.Ref) bool {
		return !slices.Contains([]string{"Ingress", manifest.KindService, "Gateway"}, kind.Kind)
	}))
	for _, o := range held {
		refs = append(refs, o.ref)
	}
	return refs, err
}

// holdingRoutes returns the routes for whose sake the controller keeps a configuration's finalizer.
func holdingRoutes(ctx context.Context, c *kube.Client, held []*holder) (routes []*holder, err error) {
	var refs []manifest.Ref
	for _, o := range held {
		if strings.HasPrefix(o.ref.APIVersion, lbc.GatewayAWSGroup) {
			refs = append(refs, o.ref)
		}
	}
	configurations, err := kube.GetAll[gatewayapi.Configuration](ctx, c, refs)
	if err != nil || len(configurations) == 0 {
		return nil, err
	}
	for _, kind := range gatewayapi.RouteKinds("") {
		ref, served, err := c.Served(ctx, kind.APIVersion, kind.Kind)
		if served {
			err = kube.Each(ctx, c, ref, kube.Selector{}, func(route *gatewayapi.Route) {
				for _, configuration := range configurations {
					if route.Holds(*configuration) {
						routes = append(routes, &holder{ObjectMeta: route.ObjectMeta, ref: ref.Named(route.Namespace, route.Name)})
						return
					}
				}
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return routes, nil
}

// ownClass reports whether the object is one of the GatewayClasses that the install made.
func (o *holder) ownClass(in manifest.Install) bool {
	alb, nlb := gatewayapi.ClassNames(in.ReleaseName)
	return o.ref.Kind == manifest.KindGatewayClass && manifest.Ours(o) && (o.Name == alb || o.Name == nlb)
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
				chart.Labelled(class.Labels[manifest.LabelChart])
			return class.Name == name && class.Spec.Controller == lbc.IngressController && !ofAnotherInstall
		})
	case manifest.KindService:
		class := o.Spec.LoadBalancerClass
		return class == "" || class == cmp.Or(in.LoadBalancerClass, lbc.DefaultLoadBalancerClass)
	case manifest.KindGatewayClass:
		return !manifest.Ours(o) || o.ownClass(in)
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
