package holders

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// sortConfigurations keeps a Gateway configuration in found.Held only if nothing but this controller's
// classes, Gateways and routes uses it. It also adds the routes that keep a finalizer on such a configuration.
func (r *Reader) sortConfigurations(ctx context.Context, found Found) (Found, error) {
	isConfiguration := func(o *Holder) bool { return gatewayapi.IsConfiguration(o.Ref.Kind) }
	if !slices.ContainsFunc(found.Held, isConfiguration) {
		return found, nil
	}
	objects, err := r.gatewayObjects(ctx)
	if err != nil {
		return Found{}, err
	}
	for _, o := range found.Held {
		if !isConfiguration(o) && len(o.sharedWith) == 0 && !o.foreignClass {
			r.own[o.UID] = true
		}
	}
	used := gatewayapi.UsedOnlyBy(objects, func(o *gatewayapi.Object) bool { return r.own[o.UID] })
	clear(r.own)
	for _, o := range used {
		r.own[o.UID] = true
	}

	var held []*Holder
	for _, o := range found.Held {
		if !isConfiguration(o) || r.own[o.UID] {
			held = append(held, o)
		} else if len(o.sharedWith) == 0 {
			found.Spare = append(found.Spare, o)
		}
	}
	for _, route := range used {
		holds := func(c *gatewayapi.Object) bool {
			return slices.ContainsFunc(c.Finalizers, lbc.IsFinalizer) && route.Holds(c)
		}
		if slices.ContainsFunc(used, holds) {
			ref := manifest.Ref{APIVersion: route.APIVersion, Kind: route.Kind, Namespace: route.Namespace, Name: route.Name}
			held = append(held, &Holder{ObjectMeta: route.ObjectMeta, Ref: ref})
		}
	}
	found.Held = held
	return found, nil
}

// gatewayObjects returns the configurations of the whole cluster, and all the objects that can use one.
func (r *Reader) gatewayObjects(ctx context.Context) (objects []*gatewayapi.Object, err error) {
	asked := slices.DeleteFunc(slices.Clone(lbc.FinalizedKinds), func(kind metav1.TypeMeta) bool { return !OfGatewayAPI(kind.Kind) })
	for _, kind := range gatewayapi.AttachedKinds {
		asked = append(asked, metav1.TypeMeta{APIVersion: lbc.GatewayGroup + "/v1", Kind: kind})
	}
	kinds, err := served(ctx, r.client, asked)
	if err != nil {
		return nil, err
	}
	for _, kind := range kinds {
		all, err := kube.List[gatewayapi.Object](ctx, r.client, kind, kube.Selector{})
		if err != nil {
			return nil, err
		}
		objects = append(objects, all...)
	}
	return objects, nil
}

// OfGatewayAPI reports whether one of lbc.FinalizedKinds has to do with Gateways.
func OfGatewayAPI(kind string) bool {
	return kind == "Gateway" || kind == manifest.KindGatewayClass || gatewayapi.IsConfiguration(kind)
}
