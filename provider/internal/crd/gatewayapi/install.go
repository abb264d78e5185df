package gatewayapi

import (
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// podAnnotation rolls the pods when the CRDs are installed or change, because the controller looks for them only when
// it starts.
const podAnnotation = "awslbc.pulumi.com/gateway-api"

// Values returns the chart values that Gateways need. The user's own values override them.
func (s Source) Values(controller string) map[string]any {
	values := map[string]any{"podAnnotations": map[string]any{podAnnotation: "sha256:" + s.Digest}}
	if !lbc.OnByDefault(lbc.GateALBGateways, lbc.ParseVersion(controller)) {
		values["controllerConfig"] = map[string]any{"featureGates": map[string]any{lbc.GateALBGateways: true, lbc.GateNLBGateways: true}}
	}
	return values
}

// ClassNames returns the names of the two GatewayClasses. They include the release's name, because classes are
// cluster-wide and a cluster can have two installs.
func ClassNames(releaseName string) (alb, nlb string) {
	return releaseName + "-alb", releaseName + "-nlb"
}

// Classes returns the GatewayClass for ALBs and the one for NLBs.
func Classes(releaseName string) []map[string]any {
	class := func(name, controller string) map[string]any {
		return map[string]any{
			"apiVersion": group + "/v1",
			"kind":       "GatewayClass",
			"metadata":   map[string]any{"name": name},
			"spec":       map[string]any{"controllerName": controller},
		}
	}
	alb, nlb := ClassNames(releaseName)
	return []map[string]any{class(alb, lbc.ALBGatewayController), class(nlb, lbc.NLBGatewayController)}
}
