package risk

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

const (
	kindNamespace      = "Namespace"
	kindService        = "Service"
	kindIngress        = "Ingress"
	kindBinding        = "TargetGroupBinding"
	kindAccelerator    = "GlobalAccelerator"
	kindGateway        = "Gateway"
	kindGatewayClass   = "GatewayClass"
	kindListenerSet    = "ListenerSet"
	kindBalancerConfig = "LoadBalancerConfiguration"
	kindTargetConfig   = "TargetGroupConfiguration"

	gatewayAPI = lbc.GatewayGroup + "/v1"
)

// Kind is a kind to list, in all namespaces. A kind that the cluster does not serve has no objects.
type Kind struct{ APIVersion, Kind string }

// listedFor has each kind that the rules read, with the affected kinds for whose sake it is listed.
var listedFor = map[Kind]kindSet{
	{"v1", kindNamespace}:                             ingresses,
	{"v1", kindService}:                               ingresses | services,
	{"networking.k8s.io/v1", kindIngress}:             ingresses,
	{lbc.ELBAPIVersion, kindBinding}:                  balancers | bindings,
	{lbc.AcceleratorAPIVersion, kindAccelerator}:      accelerators,
	{gatewayAPI, kindGateway}:                         gateways,
	{gatewayAPI, kindGatewayClass}:                    gateways,
	{gatewayAPI, kindListenerSet}:                     gateways,
	{lbc.ConfigurationAPIVersion, kindBalancerConfig}: gateways,
	{lbc.ConfigurationAPIVersion, kindTargetConfig}:   gateways,
}

// Listing is a kind whose objects the prediction needs.
type Listing struct {
	Kind
	// Add takes one object, which decode fills as json.Unmarshal would. It is not safe for concurrent use.
	Add func(decode func(into any) error) error
}

// Listings returns what must be listed before Report.
func (c *Change) Listings() (needed []Listing) {
	for kind, affected := range listedFor {
		switch {
		case c.affects&affected == 0,
			kind.Kind == kindNamespace && !slices.ContainsFunc(c.stages, stage.selectsNamespaces),
			kind.Kind == kindListenerSet && c.last.On(lbc.GateListenerSets) && c.last.Config[lbc.FlagWatchNamespace] == "":
			continue
		}
		needed = append(needed, Listing{kind, func(decode func(into any) error) error {
			o := &object{kind: kind.Kind}
			if err := decode(o); err != nil {
				return err
			}
			c.add(o)
			return nil
		}})
	}
	return needed
}

type key struct{ kind, namespace, name string }

// object has the fields that the rules read, of all the listed kinds. The custom resources' own types
// would bring the controller's module, and the AWS SDK's largest clients, into the plugin. Before adding a
// field, check that no other listed kind has a field of that name with another type.
type object struct {
	kind string
	// stack names the load balancer for which the object has a finalizer. It is zero if there is none.
	stack lbc.Stack

	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		// Ingress
		IngressClassName *string
		DefaultBackend   *networkingv1.IngressBackend
		Rules            []networkingv1.IngressRule
		// Service
		Type, LoadBalancerClass string
		Ports                   []corev1.ServicePort
		// TargetGroupBinding
		ServiceRef                                         Named
		TargetGroupARN, TargetGroupName, TargetType, VPCID string
		// Gateway
		GatewayClassName string
		Infrastructure   struct{ ParametersRef Named }
		// GatewayClass
		ParametersRef Named
		// ListenerSet
		ParentRef Named
		// LoadBalancerConfiguration
		LoadBalancerName, MergingMode, Scheme string
		DefaultTargetGroupConfiguration       Named
		// TargetGroupConfiguration
		TargetReference      struct{ Kind, Name string }
		DefaultConfiguration struct{ TargetType string }
		RouteConfigurations  []struct{ TargetGroupProps struct{ TargetType string } }
	}
	Status struct {
		// Ingress and Service
		LoadBalancer corev1.LoadBalancerStatus
		// Gateway
		Addresses []struct{ Value string }
		// ListenerSet
		Conditions []metav1.Condition
		// GlobalAccelerator
		DNSName string
	}
}

func (o *object) id() string { return o.Namespace + "/" + o.Name }

// hosts returns the object's DNS names. The first is that of its load balancer, and an Ingress may
// also have that of a frontend NLB.
func (o *object) hosts() (names []string) {
	for _, point := range o.Status.LoadBalancer.Ingress {
		names = append(names, point.Hostname)
	}
	for _, address := range o.Status.Addresses {
		names = append(names, address.Value)
	}
	return names
}

func (c *Change) add(o *object) {
	// These can be large, and a cluster can have thousands of objects.
	o.ManagedFields = nil
	delete(o.Annotations, corev1.LastAppliedConfigAnnotation)

	c.chosenNames[cmp.Or(o.Spec.LoadBalancerName, o.Annotations[lbc.AnnotationNLBName], o.Annotations[lbc.AnnotationName])] = true
	for _, stack := range lbc.StacksHeldBy(o.kind, o.Namespace, o.Name, o.Finalizers) {
		o.stack = stack
	}
	if target := o.Spec.TargetReference; o.kind == kindTargetConfig && cmp.Or(target.Kind, kindService) == kindService {
		c.targetConfigs[key{kindService, o.Namespace, target.Name}] = o
	}
	// A binding that the controller made shares its owner's fate, so it is only evidence about the owner.
	if stack, generated := lbc.StackOf(o.Labels); o.kind != kindBinding || !generated {
		c.objects[key{o.kind, o.Namespace, o.Name}] = o
	} else if o.DeletionTimestamp == nil {
		c.bindings[stack] = append(c.bindings[stack], o)
		c.vpcs[o.Spec.VPCID] = true
	}
}

// addressOf returns what the report shows for an object, or "" if the object has nothing to lose.
func (c *Change) addressOf(o *object) string {
	switch {
	case o.DeletionTimestamp != nil:
		return ""
	case o.kind == kindListenerSet:
		if gateway := c.gatewayOf(o); gateway != nil && meta.IsStatusConditionTrue(o.Status.Conditions, "Accepted") {
			return c.addressOf(gateway)
		}
		return ""
	case !slices.ContainsFunc(o.Finalizers, lbc.IsFinalizer):
		return ""
	case o.kind == kindService && o.Spec.Type != typeLoadBalancer:
		// The API server lets only a Service of type LoadBalancer show its address.
		return "no address"
	}
	return cmp.Or(strings.Join(o.hosts(), ", "), o.Status.DNSName, o.Spec.TargetGroupARN, o.Spec.TargetGroupName)
}
