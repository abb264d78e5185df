package iam

import (
	"fmt"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// features are the parts of the controller that need permissions beyond its base policy.
type features struct{ certificates, accelerator, taggingAPI bool }

// featuresOf reads the chart's values, a prop tree. An unknown gate counts as on, so that a preview
// never plans to delete a policy that stays.
func featuresOf(values any) features {
	on := func(name string) bool {
		g := featureGate(values, name)
		return g.V || g.Unknown
	}
	return features{on(lbc.GateCertificates), on(lbc.GateAccelerators), on(lbc.GateTaggingAPI)}
}

// featureGate follows the value's way: the chart prints it into a flag, and the controller parses that.
func featureGate(values any, name string) prop.Value[bool] {
	value := prop.Reveal(prop.At(values, "controllerConfig", "featureGates", name))
	gates, _ := lbc.ParseGates(fmt.Sprint(name, "=", value))
	if on, set := gates[name]; set {
		return prop.Of(on)
	}
	return prop.Leaf[bool](value)
}
