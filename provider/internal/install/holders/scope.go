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
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/gatewayapi"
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
	// abandoned says that it is a binding which the controller made for an object, and that no object
	// stands for its load balancer any more.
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

// serves reports whether this controller serves the object, and notes which others do.
func (s Scope) serves(o *Holder, classes []*networkingv1.IngressClass) bool {
	if !slices.ContainsFunc(o.Finalizers, lbc.IsFinalizer) {
		return false
	}
	// A controller serves all in its namespaces, unless the object's class picks one by this flag.
	flag, class := "", ""
	ownIngressClass := cmp.Or(s.IngressClass, lbc.DefaultIngressClass)

	switch o.Ref.Kind {
	case "Ingress":
		annotated, named := o.Annotations[lbc.AnnotationIngressClass], o.Spec.IngressClassName
		i := slices.IndexFunc(classes, func(class *networkingv1.IngressClass) bool { return class.Name == named })
		o.lostClass = annotated == "" && named != "" && i < 0
		switch {
		case cmp.Or(annotated, named, ownIngressClass) == ownIngressClass:
			flag, class = lbc.FlagIngressClass, ownIngressClass
		case annotated != "", !o.lostClass && !s.servesClass(classes[i]):
			return false
		}
	case manifest.KindService:
		flag, class = lbc.FlagLoadBalancerClass, o.Spec.LoadBalancerClass
		if class != "" && class != cmp.Or(s.LoadBalancerClass, lbc.DefaultLoadBalancerClass) {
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
		flags := manifest.PodFlags(other.Spec.Template.Spec)
		watches := flags[lbc.FlagWatchNamespace] == "" || o.Namespace == "" || flags[lbc.FlagWatchNamespace] == o.Namespace
		if watches && (class == "" || class == cmp.Or(flags[flag], lbc.FlagDefaults[flag])) {
			o.sharedWith = append(o.sharedWith, other)
		}
	}
	return true
}

// servesClass holds for each class that names the controller, such as the extra ones that users
// add, unless another install of the chart made it.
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

// carriesOn reports whether another controller will go on managing the object's load balancer. It
// finds one only under the same cluster name.
func (s Scope) carriesOn(o *Holder) bool {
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
