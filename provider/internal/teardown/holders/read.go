package holders

import (
	"context"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
)

// Found is what a Reader has found in the namespaces that the controller watches.
type Found struct {
	// Held are the objects that this controller must still release.
	Held []*Holder
	// Spare have a finalizer that guards nothing of this controller's: the configurations that others
	// use or nobody does, and those of the install's own GatewayClasses that have no Gateway.
	Spare []*Holder
	// InAWS are the objects that show a load balancer to exist, whichever controller has made it.
	InAWS []manifest.Ref
}

// A Reader finds the objects with the controller's finalizers, as often as it is asked.
type Reader struct {
	client *kube.Client
	scope  Scope
	kinds  []manifest.Ref
	// own has the Gateway API's objects that any read has found to be this controller's. A configuration
	// stays in it after the Gateway that used the configuration has been deleted.
	own map[types.UID]bool
}

// NewReader returns a Reader of those kinds that are wanted, or of all if wanted is nil.
func NewReader(ctx context.Context, c *kube.Client, scope Scope, wanted func(kind string) bool) (*Reader, error) {
	asked := slices.DeleteFunc(slices.Clone(lbc.FinalizedKinds), func(kind metav1.TypeMeta) bool { return wanted != nil && !wanted(kind.Kind) })
	kinds, err := served(ctx, c, asked)
	return &Reader{client: c, scope: scope, kinds: kinds, own: map[types.UID]bool{}}, err
}

// served returns those of the kinds that the cluster has, in the same order, at versions that it serves.
func served(ctx context.Context, c *kube.Client, asked []metav1.TypeMeta) ([]manifest.Ref, error) {
	kinds, err := parallel.Map(asked, func(kind metav1.TypeMeta) (manifest.Ref, error) {
		ref, isServed, err := c.Served(ctx, kind.APIVersion, kind.Kind)
		if !isServed {
			return manifest.Ref{}, err
		}
		return ref, err
	})
	return slices.DeleteFunc(kinds, func(kind manifest.Ref) bool { return kind == manifest.Ref{} }), err
}

// Read lists the objects as they are now.
func (r *Reader) Read(ctx context.Context) (Found, error) {
	classes, err := kube.List[networkingv1.IngressClass](ctx, r.client, manifest.IngressClasses, kube.Selector{})
	if err != nil {
		return Found{}, err
	}
	list := listing{scope: r.scope, classes: classes, stacks: map[lbc.Stack]bool{}}
	for _, kind := range r.kinds {
		if kind.Kind != manifest.KindGatewayClass {
			kind.Namespace = r.scope.WatchNamespace
		}
		err := kube.Each(ctx, r.client, kind, kube.Selector{}, func(o *Holder) {
			o.Ref = kind.Named(o.Namespace, o.Name)
			list.add(o)
		})
		if err != nil {
			return Found{}, err
		}
	}
	return r.sortConfigurations(ctx, list.finish())
}

// WithLoadBalancers returns the Ingresses, Services and Gateways that have a load balancer of this controller's.
func WithLoadBalancers(ctx context.Context, c *kube.Client, scope Scope) (refs []manifest.Ref, err error) {
	reader, err := NewReader(ctx, c, scope, lbc.HasLoadBalancer)
	if err != nil {
		return nil, err
	}
	found, err := reader.Read(ctx)
	for _, o := range found.Held {
		refs = append(refs, o.Ref)
	}
	return refs, err
}
