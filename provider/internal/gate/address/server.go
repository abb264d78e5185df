package address

import (
	"context"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// server is the controller that serves an object, whoever has installed it.
type server struct {
	risk.Controller
	// deployment is nil if none was found. The settings are then the defaults, and unseen says why if it is for want of a permission.
	deployment *appsv1.Deployment
	unseen     error
	// stack is what the controller's log calls the object's load balancer.
	stack string
}

// unserved says that the cluster's controllers all pass over an object.
type unserved struct{ error }

// noGatewayClass is the one reason for that which the same `up` may be about to mend.
const noGatewayClass = "its GatewayClass does not exist"

func findServer(ctx context.Context, c *kube.Client, o *Object) (server, error) {
	assumed := server{stack: o.ref().ID(), Controller: risk.Controller{Settings: risk.Settings{
		Classes: map[string]risk.Class{o.Spec.Text("ingressClassName"): {ALB: true, Default: true}},
	}}}
	candidates, err := readControllers(ctx, c)
	if apierrors.IsForbidden(err) {
		assumed.unseen, err = err, nil
	}
	if len(candidates) == 0 || err != nil {
		return assumed, err
	}

	var reasons []string
	for _, s := range candidates {
		why, err := s.passesOver(ctx, c, o)
		if why == "" || err != nil {
			return s, err
		}
		reasons = append(reasons, fmt.Sprintf("\n  %s/%s passes over it, because %s", s.deployment.Namespace, s.deployment.Name, why))
	}
	return server{}, unserved{fmt.Errorf("no AWS Load Balancer Controller serves %s:%s\nGive it a class of that controller, and a namespace "+
		"that its watchNamespace has", o.ref(), strings.Join(reasons, ""))}
}

func readControllers(ctx context.Context, c *kube.Client) (servers []server, err error) {
	deployments, err := install.Controllers(ctx, c, manifest.Ref{})
	if len(deployments) == 0 || err != nil {
		return nil, err
	}
	classes, err := install.ReadClasses(ctx, c)
	if err != nil {
		return nil, err
	}
	for _, d := range deployments {
		outcome := install.OutcomeOf(d)
		outcome.Settings.Classes, outcome.Settings.Params = classes.Classes, classes.Params
		s := server{deployment: d, Controller: risk.Controller{Settings: outcome.Settings, ClusterName: outcome.ClusterName}}
		if s.SelectsNamespaces() {
			if s.Namespaces, err = kube.List[corev1.Namespace](ctx, c, manifest.CoreRef(manifest.KindNamespace, "", ""), kube.Selector{}); err != nil {
				return nil, err
			}
		}
		// One that runs comes before one that is scaled down.
		if d.Status.AvailableReplicas > 0 {
			servers = append([]server{s}, servers...)
		} else {
			servers = append(servers, s)
		}
	}
	return servers, nil
}

// passesOver says why the controller does not serve the object, or returns "" and sets the stack.
func (s *server) passesOver(ctx context.Context, c *kube.Client, o *Object) (why string, err error) {
	s.stack = o.ref().ID()
	switch o.Kind {
	case kindIngress:
		ingress, err := o.ingress()
		s.stack, why = s.Group(ingress)
		return why, err
	case kindService:
		service, err := o.service()
		return s.ServiceUnserved(service), err
	}
	class, err := kube.Get[manifest.Object](ctx, c, manifest.Ref{
		APIVersion: lbc.GatewayGroup + "/v1", Kind: manifest.KindGatewayClass, Name: o.Spec.Text("gatewayClassName"),
	})
	if class == nil {
		return noGatewayClass, err
	}
	return s.GatewayUnserved(o.Namespace, class.Text("spec", "controllerName")), nil
}

// otherIngresses returns all but the object. One who may list only its namespace gets those that are there.
func otherIngresses(ctx context.Context, c *kube.Client, o *Object) (others []*networkingv1.Ingress, err error) {
	keep := func(other *networkingv1.Ingress) {
		if other.UID != o.UID && other.DeletionTimestamp == nil {
			others = append(others, other)
		}
	}
	if err = kube.Each(ctx, c, o.ref().Named("", ""), kube.Selector{}, keep); apierrors.IsForbidden(err) {
		err = kube.Each(ctx, c, o.ref().Named(o.Namespace, ""), kube.Selector{}, keep)
	}
	return others, err
}

func isNamedGroup(stack string) bool { return stack != "" && !strings.Contains(stack, "/") }

// Replaced says why a live object loses its load balancer by becoming the next subject, or returns "".
// A subject has no spec, so this sees a change of the name and of the annotations.
func Replaced(ctx context.Context, c *kube.Client, o *Object, next Subject) (why string, err error) {
	if !o.held() || o.DeletionTimestamp != nil || o.Address().Hostname == "" {
		return "", nil
	}
	s, err := findServer(ctx, c, o)
	if errors.As(err, &unserved{}) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return s.replaced(ctx, c, o, next)
}

func (s server) replaced(ctx context.Context, c *kube.Client, o *Object, next Subject) (why string, err error) {
	renamed := ""
	if o.ref() != next.Ref() {
		renamed = "it gives way to " + next.Ref().String()
	}
	switch {
	case o.Kind == kindService && renamed == "":
		before, beforeErr := o.service()
		after, err := o.edited(next).service()
		return s.ServiceReplaced(before, after), errors.Join(beforeErr, err)
	case o.Kind != kindIngress || next.Kind != kindIngress:
		return renamed, nil
	}

	before, beforeErr := o.ingress()
	after, err := o.edited(next).ingress()
	if err := errors.Join(beforeErr, err); err != nil {
		return "", err
	}
	group, _ := s.Group(after)
	if !isNamedGroup(group) && renamed != "" {
		return renamed, nil
	}
	var others []*networkingv1.Ingress
	if isNamedGroup(group) {
		others, err = otherIngresses(ctx, c, o)
	}
	return s.IngressReplaced(before, after, others), err
}
