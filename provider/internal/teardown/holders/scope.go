// Package holders finds the objects that hold one of the controller's finalizers, and says what a
// teardown policy makes of them.
package holders

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Holder is an object that a controller must still release.
type Holder struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		IngressClassName, LoadBalancerClass, GatewayClassName string
		ControllerName, TargetGroupARN                        string
		LoadBalancerAttributes                                []struct{ Key, Value string }
	}
	Ref manifest.Ref `json:"-"`

	// sharedWith lists the other controllers that serve it too.
	sharedWith []*appsv1.Deployment
	// lostClass says that it is an Ingress whose IngressClass has been deleted.
	lostClass bool
	// foreignClass says that it is a Gateway whose class names another kind of controller.
	foreignClass bool
	// abandoned says that it is a binding whose Ingress, Service or Gateway is gone or has lost its finalizer.
	abandoned bool
}

// TriggerName names the Ingress with which a teardown has the controller delete its shared security group.
const TriggerName = "awslbc-teardown"

// IsTrigger reports whether the object is that Ingress, which a run that was killed can leave behind.
func IsTrigger(o metav1.Object) bool { return o.GetName() == TriggerName && manifest.Ours(o) }

// Scope tells this controller's objects from those of another, which uses the same finalizers.
type Scope struct {
	manifest.Scope
	ReleaseName string
	// Running is this controller's Deployment, or nil, and Others are those of the cluster's other controllers.
	Running *appsv1.Deployment
	Others  []*appsv1.Deployment
}

// serves reports whether this controller serves the object, and records in the object which other controllers do.
func (s Scope) serves(o *Holder, classes []*networkingv1.IngressClass) bool {
	if !slices.ContainsFunc(o.Finalizers, lbc.IsFinalizer) {
		return false
	}
	// Every controller that watches the object's namespace serves it, unless the request has a class.
	var request lbc.Request
	ownIngressClass := cmp.Or(s.IngressClass, lbc.DefaultIngressClass)

	switch o.Ref.Kind {
	case "Ingress":
		annotated, named := o.Annotations[lbc.AnnotationIngressClass], o.Spec.IngressClassName
		i := slices.IndexFunc(classes, func(class *networkingv1.IngressClass) bool { return class.Name == named })
		o.lostClass = annotated == "" && named != "" && i < 0
		switch {
		case cmp.Or(annotated, named, ownIngressClass) == ownIngressClass:
			// The class that this install is configured with is shared only with a controller that is configured with it too.
			request = lbc.Request{Class: ownIngressClass, Annotated: true}
		case annotated != "", !o.lostClass && !s.servesClass(classes[i]):
			return false
		}
	case manifest.KindService:
		request = lbc.Request{Kind: o.Ref.Kind, Class: o.Spec.LoadBalancerClass}
		if own := (lbc.Config{lbc.FlagLoadBalancerClass: cmp.Or(s.LoadBalancerClass, lbc.DefaultLoadBalancerClass)}); !own.HasClass(request) {
			return false
		}
	case "Gateway":
		if s.isOwnClassName(o.Spec.GatewayClassName) {
			return true
		}
	case manifest.KindGatewayClass:
		if manifest.Ours(o) {
			return s.isOwnClass(o)
		}
	case "TargetGroupBinding":
		// The controller deletes a binding that it has made along with its object.
		if _, generated := lbc.StackOf(o.Labels); generated && !o.abandoned {
			return false
		}
	}

	for _, other := range s.Others {
		// Feature gates are ignored: an object may belong to a controller that has its kind switched off for now.
		config := lbc.NewConfig(manifest.PodFlags(other.Spec.Template.Spec), lbc.Version{})
		if config.Watches(o.Namespace) && config.HasClass(request) {
			o.sharedWith = append(o.sharedWith, other)
		}
	}
	return true
}

// servesClass reports whether an IngressClass names the controller and was not made by another install
// of the chart. That includes the extra classes that users add.
func (s Scope) servesClass(class *networkingv1.IngressClass) bool {
	ofAnotherInstall := cmp.Or(class.Labels[manifest.LabelInstance], s.ReleaseName) != s.ReleaseName &&
		chart.Labelled(class.Labels[manifest.LabelChart])
	return class.Spec.Controller == lbc.IngressController && !ofAnotherInstall
}

// isOwnClass reports whether the object is one of the GatewayClasses that the install made.
func (s Scope) isOwnClass(o *Holder) bool {
	return o.Ref.Kind == manifest.KindGatewayClass && manifest.Ours(o) && s.isOwnClassName(o.Name)
}

func (s Scope) isOwnClassName(name string) bool {
	alb, nlb := gatewayapi.ClassNames(s.ReleaseName)
	return name == alb || name == nlb
}

// anotherManages reports whether another controller will go on managing the object's load balancer. The
// other controller finds the load balancer only if it has the same cluster name.
func (s Scope) anotherManages(o *Holder) bool {
	return o.foreignClass || slices.ContainsFunc(o.sharedWith, func(other *appsv1.Deployment) bool {
		sameName := s.Running == nil || ClusterNameOf(other) == ClusterNameOf(s.Running)
		return sameName && other.Status.AvailableReplicas > 0
	})
}

// ClusterNameOf returns the name by which a controller finds what it has made in AWS.
func ClusterNameOf(d *appsv1.Deployment) string {
	return manifest.PodFlags(d.Spec.Template.Spec)[lbc.FlagClusterName]
}

// HasReadyPod reports whether the controller can release anything now.
func (s Scope) HasReadyPod() bool { return s.Running != nil && s.Running.Status.AvailableReplicas > 0 }
