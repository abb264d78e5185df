package iam

import (
	"fmt"
	"strconv"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Features are the parts of the controller that need permissions beyond its base policy.
type Features struct{ CertificateManagement, GlobalAccelerator bool }

// FeaturesOf reads the controller's feature gates from the chart's values, a prop tree. An unknown
// gate counts as on, so that a preview never plans to delete a policy that stays.
func FeaturesOf(values any) Features {
	on := func(name string) bool {
		gate := prop.Reveal(prop.At(values, "controllerConfig", "featureGates", name))
		// This is the value's own way: the chart prints it into a flag, and the controller parses that.
		on, _ := strconv.ParseBool(fmt.Sprint(gate))
		return on || gate == prop.Unknown{}
	}
	return Features{on("EnableCertificateManagement"), on("GlobalAcceleratorController")}
}
