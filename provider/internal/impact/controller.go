package impact

import (
	"cmp"
	"context"
	"maps"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
)

// Controller is what decides how a controller treats the cluster's load balancers.
type Controller struct {
	// Settings have the pods' flags, and all of the cluster's classes and params.
	Settings    risk.Settings
	ClusterName string
	// Lease is the one that its pods compete for. It is empty if they hold no election.
	Lease manifest.Ref
}

// Rendered returns the controller that some inputs give, before any transform. It has only the install's own classes and params.
func Rendered(settings risk.Settings, clusterName, namespace string) Controller {
	return Controller{Settings: settings, ClusterName: clusterName, Lease: manifest.LeaseRef(namespace, lbc.Lease)}
}

// WithPods returns the controller with the pods of a Deployment, or as it is if that is nil.
func (c Controller) WithPods(d *appsv1.Deployment) Controller {
	if d == nil {
		return c
	}
	container := manifest.PodContainer(d.Spec.Template.Spec)
	flags := manifest.Flags(container.Args)
	next := Controller{Settings: risk.New(container.Image, container.Args, nil, nil), ClusterName: flags[lbc.FlagClusterName]}
	if namespace, name, elects := lbc.LeaseOf(flags, d.Namespace); elects {
		next.Lease = manifest.LeaseRef(namespace, name)
	}
	next.Settings.Classes, next.Settings.Params = c.Settings.Classes, c.Settings.Params
	return next
}

// WithClasses returns the controller after the write of some classes and params.
func (c Controller) WithClasses(classes []networkingv1.IngressClass, params []risk.IngressClassParams) Controller {
	written := risk.New("", nil, classes, params)
	c.Settings.Classes, c.Settings.Params = changed(c.Settings.Classes, nil, written.Classes), changed(c.Settings.Params, nil, written.Params)
	return c
}

// Without returns the controller after the deletion of some objects.
func (c Controller) Without(deleted []manifest.Ref) Controller {
	c.Settings.Classes, c.Settings.Params = maps.Clone(c.Settings.Classes), maps.Clone(c.Settings.Params)
	for _, ref := range deleted {
		switch ref.Kind {
		case manifest.KindIngressClass:
			delete(c.Settings.Classes, ref.Name)
		case manifest.KindIngressClassParams:
			delete(c.Settings.Params, ref.Name)
		}
	}
	return c
}

// Updated returns what a live controller becomes when its inputs change from previous to next, before anything is pruned.
// previous is nil if no earlier inputs made the live objects.
//
// A setting that the inputs do not change is taken to stay as it is in the cluster. The user's transforms may have
// put it there, and those show only in each object's own write.
func (c Controller) Updated(previous *Controller, next Controller) Controller {
	old, updated := cmp.Or(previous, &Controller{}).Settings, next
	updated.Settings.Classes = changed(c.Settings.Classes, old.Classes, next.Settings.Classes)
	updated.Settings.Params = changed(c.Settings.Params, old.Params, next.Settings.Params)
	// With no cluster name there is no Deployment.
	if previous == nil || c.ClusterName == "" {
		return updated
	}
	updated.Lease, updated.Settings.Flags = c.Lease, maps.Clone(c.Settings.Flags)
	for name := range changed(old.Flags, nil, next.Settings.Flags) {
		was, wasSet := old.Flags[name]
		if value, set := next.Settings.Flags[name]; !set {
			delete(updated.Settings.Flags, name)
		} else if !wasSet || value != was {
			updated.Settings.Flags[name] = value
		}
	}
	if previous.ClusterName == next.ClusterName {
		updated.ClusterName = c.ClusterName
	}
	if old.Version == next.Settings.Version {
		updated.Settings.Version = c.Settings.Version
	}
	return updated
}

// changed returns a copy of live, overlaid with the entries of next that are missing from live or differ from previous.
func changed[T any](live, previous, next map[string]T) map[string]T {
	result := map[string]T{}
	maps.Copy(result, live)
	for name, item := range next {
		_, exists := live[name]
		if old, had := previous[name]; !exists || !had || !reflect.DeepEqual(old, item) {
			result[name] = item
		}
	}
	return result
}

// ReadClasses returns a controller with the cluster's classes and params, and no pods. It also returns the classes as they are.
func ReadClasses(ctx context.Context, c *kube.Client) (Controller, []networkingv1.IngressClass, error) {
	var classes []networkingv1.IngressClass
	var params []risk.IngressClassParams
	err := parallel.Do(
		func() error {
			return kube.Each(ctx, c, manifest.IngressClasses, kube.Selector{}, func(class *networkingv1.IngressClass) { classes = append(classes, *class) })
		},
		func() error {
			return kube.EachServed(ctx, c, lbc.ELBAPIVersion, manifest.KindIngressClassParams, func(p *risk.IngressClassParams) { params = append(params, *p) })
		})
	return Controller{}.WithClasses(classes, params), classes, err
}
