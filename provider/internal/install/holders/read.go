package holders

import (
	"context"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Kinds returns the kinds to look through, at the versions that the cluster serves.
func Kinds(ctx context.Context, c *kube.Client) ([]manifest.Ref, error) {
	var kinds []manifest.Ref
	for _, asked := range lbc.FinalizedKinds {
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

// Read returns the objects that this controller must still release.
func Read(ctx context.Context, c *kube.Client, scope Scope, kinds []manifest.Ref) (held []*Holder, err error) {
	classes, err := kube.List[networkingv1.IngressClass](ctx, c, manifest.IngressClasses, kube.Selector{})
	if err != nil {
		return nil, err
	}
	for _, kind := range kinds {
		if kind.Kind != manifest.KindGatewayClass {
			kind.Namespace = scope.WatchNamespace
		}
		err := kube.Each(ctx, c, kind, kube.Selector{}, func(o *Holder) {
			o.Ref = kind.Named(o.Namespace, o.Name)
			if scope.serves(o, classes) {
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

// WithLoadBalancers returns the Ingresses, Services and Gateways that have a load balancer of this controller's.
func WithLoadBalancers(ctx context.Context, c *kube.Client, scope Scope) (refs []manifest.Ref, err error) {
	kinds, err := Kinds(ctx, c)
	if err != nil {
		return nil, err
	}
	held, err := Read(ctx, c, scope, slices.DeleteFunc(kinds, func(kind manifest.Ref) bool { return !lbc.HasLoadBalancer(kind.Kind) }))
	for _, o := range held {
		refs = append(refs, o.Ref)
	}
	return refs, err
}

// holdingRoutes returns the routes for whose sake the controller keeps a configuration's finalizer.
func holdingRoutes(ctx context.Context, c *kube.Client, held []*Holder) (routes []*Holder, err error) {
	var refs []manifest.Ref
	for _, o := range held {
		if strings.HasPrefix(o.Ref.APIVersion, lbc.GatewayAWSGroup) && len(o.sharedWith) == 0 {
			refs = append(refs, o.Ref)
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
						routes = append(routes, &Holder{ObjectMeta: route.ObjectMeta, Ref: ref.Named(route.Namespace, route.Name)})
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
