package gate

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

var (
	finalizer = regexp.MustCompile(`^((ingress|service|elbv2|aga)\.k8s\.aws/resources$|(group\.ingress|gateway)\.k8s\.aws/)`)
	// stackLabel marks a TargetGroupBinding that the controller made, and deletes with its owner.
	stackLabel = regexp.MustCompile(`\.k8s\.aws[^/]*/stack`)

	// heldKinds are the kinds that the controller puts finalizers on.
	heldKinds = []manifest.Ref{
		{APIVersion: "aga.k8s.aws/v1beta1", Kind: "GlobalAccelerator"},
		{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"},
		{APIVersion: "v1", Kind: manifest.KindService},
		{APIVersion: "elbv2.k8s.aws/v1beta1", Kind: "TargetGroupBinding"},
		{APIVersion: "gateway.networking.k8s.io/v1", Kind: "Gateway"},
		{APIVersion: "gateway.networking.k8s.io/v1", Kind: "GatewayClass"},
		{APIVersion: "gateway.k8s.aws/v1beta1", Kind: "LoadBalancerConfiguration"},
		{APIVersion: "gateway.k8s.aws/v1beta1", Kind: "TargetGroupConfiguration"},
		{APIVersion: "gateway.k8s.aws/v1beta1", Kind: "ListenerRuleConfiguration"},
	}
)

// holders returns the objects that this controller, and no other, must still release.
func (c *cluster) holders(ctx context.Context, in manifest.Install) ([]manifest.Object, error) {
	classes := map[string]manifest.Object{}
	err := c.list(ctx, manifest.Ref{APIVersion: "networking.k8s.io/v1", Kind: manifest.KindIngressClass}, "",
		func(class manifest.Object) { classes[class.Ref().Name] = class })
	if err != nil {
		return nil, err
	}

	var held []manifest.Object
	for _, kind := range heldKinds {
		if kind.Kind != "GatewayClass" {
			kind.Namespace = in.WatchNamespace
		}
		err := c.list(ctx, kind, "", func(o manifest.Object) {
			if slices.ContainsFunc(o.Texts("metadata", "finalizers"), finalizer.MatchString) && belongs(o, in, classes) {
				held = append(held, o)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return held, nil
}

// belongs tells this controller's objects from those of a second install, which uses the same finalizers.
func belongs(o manifest.Object, in manifest.Install, classes map[string]manifest.Object) bool {
	switch o.Ref().Kind {
	case "Ingress":
		own := cmp.Or(in.IngressClass, "alb")
		if class := o.Annotation("kubernetes.io/ingress.class"); class != "" {
			return class == own
		}
		name := cmp.Or(o.Text("spec", "ingressClassName"), own)
		// The controller serves every class that names it, such as the extra ones that users add.
		release := cmp.Or(classes[name].Text("metadata", "labels", labelInstance), in.ReleaseName)
		ofAnotherInstall := release != in.ReleaseName &&
			classes[name].Text("metadata", "labels", "app.kubernetes.io/name") == "aws-load-balancer-controller"
		return name == own || classes[name].Text("spec", "controller") == "ingress.k8s.aws/alb" && !ofAnotherInstall
	case manifest.KindService:
		class := o.Text("spec", "loadBalancerClass")
		return class == "" || class == cmp.Or(in.LoadBalancerClass, "service.k8s.aws/nlb")
	case "TargetGroupBinding":
		for label := range o.Map("metadata", "labels") {
			if stackLabel.MatchString(label) {
				return false
			}
		}
	}
	return true
}
