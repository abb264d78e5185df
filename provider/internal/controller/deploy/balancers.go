package deploy

import (
	"errors"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// decisive returns the parts of an object that decide what becomes of load balancers.
func decisive(o manifest.Object) any {
	switch o.Text("kind") {
	case manifest.KindDeployment:
		container := o.At("spec", "template", "spec", "containers", 0)
		return []any{prop.At(container, "image"), prop.At(container, "args")}
	case manifest.KindIngressClass, manifest.KindIngressClassParams:
		return []any{o.At("metadata", "name"), o.At("metadata", "annotations"), o.At("spec")}
	}
	return nil
}

// known reports whether the run knows all that a change is judged by.
func (d *Deployment) known() bool { return !d.balancers.Unknown && !prop.Has[prop.Unknown](d.Marks) }

// riskSettings returns the rendered settings that decide what becomes of load balancers.
func (d *Deployment) riskSettings() (settings prop.Value[risk.Settings], err error) {
	container := manifest.Container(prop.Reveal(map[string]any(d.Object(manifest.PhaseDeployment))).(map[string]any))
	var classes, params []any
	for _, child := range d.Children {
		switch child.Ref.Kind {
		case manifest.KindIngressClass:
			classes = append(classes, map[string]any(child.Object))
		case manifest.KindIngressClassParams:
			params = append(params, map[string]any(child.Object))
		}
	}
	settings = prop.Derive(func() risk.Settings {
		var typedClasses []networkingv1.IngressClass
		var typedParams []risk.IngressClassParams
		err = errors.Join(prop.ToJSON(classes, &typedClasses), prop.ToJSON(params, &typedParams))
		return risk.New(container.Text("image"), container.Texts("args"), typedClasses, typedParams)
	}, prop.MarksOf([]any{decisive(d.Object(manifest.PhaseDeployment)), classes, params}))
	return settings, err
}
