package deploy

import (
	"errors"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// riskSettings returns the rendered settings that decide what becomes of load balancers.
func (d *Deployment) riskSettings() (settings prop.Value[risk.Settings], err error) {
	container := manifest.Container(prop.Reveal(map[string]any(d.Object(manifest.PhaseDeployment))).(map[string]any))
	marked := d.Object(manifest.PhaseDeployment).At("spec", "template", "spec", "containers", 0)
	sources := []any{prop.At(marked, "image"), prop.At(marked, "args")}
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
	}, prop.MarksOf(append(sources, classes, params)))
	return settings, err
}
