package loadbalancer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

var configurations = manifest.Ref{APIVersion: lbc.ConfigurationAPIVersion, Kind: "LoadBalancerConfiguration"}

// paramsVersions has the API version of IngressClassParams in each group that has that kind.
var paramsVersions = map[string]string{lbc.ELBGroup: lbc.ELBAPIVersion, lbc.AutoModeGroup: lbc.AutoModeGroup + "/v1", unknown: unknown}

var (
	// errMissing is for something that the same `up` may be about to create.
	errMissing = errors.New("does not exist")
	// errUnserved is for an object that belongs to another controller, or to none.
	errUnserved = errors.New("no AWS Load Balancer Controller serves")
	errUnknown  = errors.New("is not known until `up`")
)

// Two ways to ask for a controller that name no class object.
const byClassAnnotation, byTypeAnnotation = "the annotation " + lbc.AnnotationIngressClass + ": ", "the annotation " + lbc.AnnotationNLBType

// placement says which load balancer an object asks for.
type placement struct {
	// class is the name of the controller that the object asks for, or the annotation by which it asks.
	class string
	stack lbc.Stack
	// scheme is empty if neither the object nor its class sets one.
	scheme string
	// overruled lists the annotations over which the class's params win.
	overruled []string
	// deployment is the controller's. It is nil under EKS Auto Mode, and if unreadable says that the user may not read it.
	deployment *appsv1.Deployment
	flags      map[string]string
	unreadable error
}

func (p placement) autoMode() bool { return strings.HasPrefix(p.class, lbc.AutoModeGroup+"/") }

// resolver follows objects to their classes and controllers. It reads each of those once.
type resolver struct {
	*kube.Client
	// objects has those that were read, and to begin with those that the program plans.
	objects map[string]manifest.Object
}

func newResolver(c *kube.Client) resolver { return resolver{c, map[string]manifest.Object{}} }

// spec returns nil for a reference that has no name.
func (r resolver) spec(ctx context.Context, ref manifest.Ref) (manifest.Object, error) {
	known := r.objects[ref.String()]
	if known.Text("spec") == unknown || strings.Contains(ref.APIVersion+ref.ID(), unknown) {
		return nil, fmt.Errorf("%s %w", ref, errUnknown)
	}
	if known != nil || ref.Name == "" {
		return known.Map("spec"), nil
	}
	o, err := kube.Get[manifest.Object](ctx, r.Client, ref)
	if o == nil {
		return nil, cmp.Or(err, fmt.Errorf("%s %w", ref, errMissing))
	}
	r.objects[ref.String()] = *o
	return o.Map("spec"), nil
}

// place returns what an object asks for, and the controller that serves it.
func (r resolver) place(ctx context.Context, o *object) (placement, error) {
	p, err := r.request(ctx, o)
	if err != nil || p.autoMode() {
		return p, err
	}
	deployments, err := r.Controllers(ctx, manifest.Ref{})
	if apierrors.IsForbidden(err) {
		p.unreadable = err
		return p, nil
	}
	if len(deployments) == 0 {
		return p, cmp.Or(err, fmt.Errorf("an AWS Load Balancer Controller %w in the cluster. If this program installs it, "+
			"use its ingressClassName output or dependsOn", errMissing))
	}
	// One that runs comes before one that is scaled down.
	slices.SortStableFunc(deployments, func(a, b *appsv1.Deployment) int { return int(b.Status.AvailableReplicas - a.Status.AvailableReplicas) })
	reasons := ""
	for _, d := range deployments {
		args := lbc.ParseArgs(manifest.PodContainer(d.Spec.Template.Spec).Args)
		why := passesOver(args, o, p.class)
		if why == "" {
			p.deployment, p.flags = d, args.Flags
			return p, nil
		}
		reasons += fmt.Sprintf("\n  %s/%s passes over it, because %s", d.Namespace, d.Name, why)
	}
	return p, fmt.Errorf("%w %s:%s", errUnserved, o.ref(), reasons)
}

// passesOver says why a controller does not serve an object and what to do about that, or returns "".
func passesOver(args lbc.Args, o *object, class string) string {
	flag := func(name string) string {
		if value, set := args.Flags[name]; set {
			return value
		}
		return lbc.FlagDefaults[name]
	}
	// Each class that the controller serves, with the feature gate that can switch it off.
	gate, serves := map[string]string{
		lbc.IngressController: "", byClassAnnotation + flag(lbc.FlagIngressClass): "",
		byClassAnnotation + cmp.Or(flag(lbc.FlagIngressClass), lbc.DefaultIngressClass): "",
		flag(lbc.FlagLoadBalancerClass): lbc.GateServiceController, byTypeAnnotation: lbc.GateServiceController,
		lbc.ALBGatewayController: lbc.GateALBGateways, lbc.NLBGatewayController: lbc.GateNLBGateways,
	}[class]
	on, set := args.Gates[gate]

	switch watched := flag(lbc.FlagWatchNamespace); {
	case watched != "" && watched != o.Namespace:
		return "its namespace is not watched; move it to " + watched + ", or change watchNamespace"
	case o.Kind == kindService && o.Spec.Text("type") != "LoadBalancer":
		return "its type is not LoadBalancer, so it has no address"
	case class == "" && o.Annotations[lbc.AnnotationNLBType] == "external":
		return "it has no target type; set the annotation " + lbc.AnnotationNLBTargetType + " to ip or instance"
	case class == "" || class == byClassAnnotation && !serves:
		return "it has no class; give it one of this controller's"
	case !serves:
		return "its class is another controller's (" + class + "); give it one of this controller's"
	case set && !on:
		return "the feature gate " + gate + " is switched off"
	}
	return ""
}

func (r resolver) request(ctx context.Context, o *object) (p placement, err error) {
	p.stack = lbc.Stack{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
	switch o.Kind {
	case kindIngress:
		err = r.ingressRequest(ctx, o, &p)
	case kindGateway:
		err = r.gatewayRequest(ctx, o, &p)
	default:
		serviceRequest(o, &p)
	}
	for field, value := range map[string]string{"class": p.class, "group": p.stack.Name, "scheme": p.scheme} {
		if strings.Contains(value, unknown) {
			return p, fmt.Errorf("the %s of %s %w", field, o.ref(), errUnknown)
		}
	}
	return p, err
}

func (r resolver) ingressRequest(ctx context.Context, o *object, p *placement) error {
	annotation, annotated := o.Annotations[lbc.AnnotationIngressClass]
	p.class = byClassAnnotation + annotation
	var params manifest.Object
	if !annotated {
		class, err := r.ingressClass(ctx, o.Spec.Text("ingressClassName"))
		if p.class = cmp.Or(class.Text("controller"), p.class); err != nil {
			return err
		}
		if apiVersion := paramsVersions[textAt(class, "parameters", "apiGroup")]; apiVersion != "" {
			params, err = r.spec(ctx, manifest.Ref{APIVersion: apiVersion, Kind: manifest.KindIngressClassParams, Name: textAt(class, "parameters", "name")})
		}
		if err != nil {
			return err
		}
	}
	setting := func(annotation, ofClass string) string {
		if own := o.Annotations[annotation]; ofClass != "" && own != "" && own != ofClass {
			p.overruled = append(p.overruled, annotation)
		}
		return cmp.Or(ofClass, o.Annotations[annotation])
	}
	p.scheme = setting(lbc.AnnotationScheme, params.Text("scheme"))
	if group := setting(lbc.AnnotationGroup, textAt(params, "group", "name")); group != "" {
		p.stack = lbc.Stack{Kind: kindIngress, Name: group}
	}
	return nil
}

// ingressClass returns the spec of the class with this name, or with no name that of the default class.
func (r resolver) ingressClass(ctx context.Context, name string) (spec manifest.Object, err error) {
	if name != "" {
		return r.spec(ctx, manifest.IngressClasses.Named("", name))
	}
	err = kube.Each(ctx, r.Client, manifest.IngressClasses, kube.Selector{}, func(class *object) {
		if class.Annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true" {
			spec = class.Spec
		}
	})
	return spec, err
}

func (r resolver) gatewayRequest(ctx context.Context, o *object, p *placement) error {
	class, err := r.spec(ctx, manifest.Ref{APIVersion: gatewayAPI, Kind: manifest.KindGatewayClass, Name: o.Spec.Text("gatewayClassName")})
	if p.class = class.Text("controllerName"); !lbc.IsGatewayController(p.class) && !p.autoMode() {
		return err
	}
	own, ownErr := r.spec(ctx, o.configurationRef())
	ofClass, err := r.spec(ctx, configurations.Named(textAt(class, "parametersRef", "namespace"), textAt(class, "parametersRef", "name")))
	if p.scheme = cmp.Or(ofClass.Text("scheme"), own.Text("scheme")); ofClass.Text("mergingMode") == "prefer-gateway" {
		p.scheme = cmp.Or(own.Text("scheme"), p.scheme)
	}
	return cmp.Or(ownErr, err)
}

func serviceRequest(o *object, p *placement) {
	p.scheme = cmp.Or(o.Annotations[lbc.AnnotationNLBScheme],
		map[string]string{"true": lbc.Internal, "false": lbc.InternetFacing, unknown: unknown}[o.Annotations[lbc.AnnotationNLBInternal]])
	kind, targetType := o.Annotations[lbc.AnnotationNLBType], o.Annotations[lbc.AnnotationNLBTargetType]
	switch p.class = o.Spec.Text("loadBalancerClass"); {
	case o.Spec.Text("type") == unknown || p.class == "" && kind == unknown:
		p.class = unknown
	case p.class == "" && (kind == "nlb-ip" || kind == "external" && targetType != ""):
		p.class = byTypeAnnotation
	}
}
