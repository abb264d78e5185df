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

// placement says which load balancer an object asks for.
type placement struct {
	// class and annotated are as in lbc.Request.
	class     string
	annotated bool
	stack     lbc.Stack
	// scheme is empty if neither the object nor its class sets one.
	scheme string
	// overruled lists the annotations over which the class's params win.
	overruled []string
	// deployment is the controller's. It is nil under EKS Auto Mode, and if unreadable says that the user may not read it.
	deployment *appsv1.Deployment
	flags      map[string]string
	unreadable error
}

func (p placement) autoMode() bool {
	return !p.annotated && strings.HasPrefix(p.class, lbc.AutoModeGroup+"/")
}

// resolver follows objects to their classes and controllers. It reads each of those once.
type resolver struct {
	*kube.Client
	// objects starts with the objects that the program plans, and caches those read from the cluster.
	objects map[string]manifest.Object
}

func newResolver(c *kube.Client) resolver { return resolver{c, map[string]manifest.Object{}} }

// spec returns an object's spec, or nil for a reference that has no name.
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
	// Prefer a controller that runs to one that is scaled down.
	slices.SortStableFunc(deployments, func(a, b *appsv1.Deployment) int { return int(b.Status.AvailableReplicas - a.Status.AvailableReplicas) })
	reasons := ""
	for _, d := range deployments {
		why := whySkipped(manifest.PodContainer(d.Spec.Template.Spec).Args, o, p)
		if why == "" {
			p.deployment, p.flags = d, manifest.PodFlags(d.Spec.Template.Spec)
			return p, nil
		}
		reasons += fmt.Sprintf("\n  %s/%s skips it, because %s", d.Namespace, d.Name, why)
	}
	return p, fmt.Errorf("%w %s:%s", errUnserved, o.ref(), reasons)
}

// whySkipped says why a controller with these arguments gives an object no address, or returns "".
func whySkipped(args []string, o *object, p placement) string {
	config := lbc.NewConfig(lbc.DecidingFlags(args), lbc.Version{})
	reason, otherClass := config.Skips(lbc.Request{Kind: o.Kind, Namespace: o.Namespace, Class: p.class, Annotated: p.annotated})
	switch nlbType := o.Annotations[lbc.AnnotationNLBType]; {
	case otherClass:
		return reason + "; give it one of this controller's classes"
	case reason != "" || o.Kind != kindService:
		return reason
	case o.Spec.Text("type") != "LoadBalancer":
		return "its type is not LoadBalancer, so it has no address"
	case p.class != "" || nlbType == "nlb-ip":
		return ""
	case nlbType != "external":
		return "it has no class; give it one of this controller's classes"
	case o.Annotations[lbc.AnnotationNLBTargetType] == "":
		return "it has no target type; set the annotation " + lbc.AnnotationNLBTargetType + " to ip or instance"
	}
	return ""
}

// request returns what an object asks for. It fails with errUnknown if a preview cannot know that yet.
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
	p.class, p.annotated = o.Annotations[lbc.AnnotationIngressClass]
	var params manifest.Object
	if !p.annotated {
		class, err := r.ingressClass(ctx, o.Spec.Text("ingressClassName"))
		if err != nil {
			return err
		}
		p.class, p.annotated = class.Text("controller"), class == nil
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
	p.class, p.scheme = o.Spec.Text("loadBalancerClass"), lbc.ServiceScheme(o.Annotations)
	if p.scheme == "" && o.Annotations[lbc.AnnotationNLBInternal] == unknown {
		p.scheme = unknown
	}
	if o.Spec.Text("type") == unknown || p.class == "" && o.Annotations[lbc.AnnotationNLBType] == unknown {
		p.class = unknown
	}
}
