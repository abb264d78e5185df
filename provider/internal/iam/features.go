package iam

import (
	"fmt"
	"strconv"
)

// Features are the parts of the controller that need permissions beyond its base policy.
type Features struct {
	CertificateManagement bool
	GlobalAccelerator     bool
}

// FeaturesOf reads the controller's feature gates from chart values. Both are off by default.
func FeaturesOf(values map[string]any) Features {
	config, _ := values["controllerConfig"].(map[string]any)
	gates, _ := config["featureGates"].(map[string]any)
	return Features{
		CertificateManagement: gateIsOn(gates["EnableCertificateManagement"]),
		GlobalAccelerator:     gateIsOn(gates["GlobalAcceleratorController"]),
	}
}

// gateIsOn follows the value's way: the chart prints it into a flag, and the controller parses
// that. An unknown counts as on, so that a preview never plans to delete a policy that stays.
func gateIsOn(value any) bool {
	text := fmt.Sprint(value)
	on, _ := strconv.ParseBool(text)
	return on || !known(text)
}
