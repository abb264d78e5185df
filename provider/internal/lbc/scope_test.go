package lbc

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhichObjectsAControllerSkips(t *testing.T) {
	annotated := func(class string) Request { return Request{Kind: "Ingress", Class: class, Annotated: true} }
	nlbGateway := Request{Kind: "Gateway", Class: NLBGatewayController}
	for name, c := range map[string]struct {
		args, version string
		request       Request
		reason        string
		otherClass    bool
	}{
		"any IngressClass that names it":       {args: "--ingress-class=edge", request: Request{Kind: "Ingress", Class: IngressController}},
		"another controller's IngressClass":    {request: Request{Kind: "Ingress", Class: "k8s.io/nginx"}, reason: "(k8s.io/nginx)", otherClass: true},
		"its class in the annotation":          {request: annotated("alb")},
		"another class in the annotation":      {args: "--ingress-class=edge", request: annotated("alb"), reason: "(alb)", otherClass: true},
		"an Ingress with no class":             {request: annotated(""), reason: "no class", otherClass: true},
		"an empty flag serves those with none": {args: "--ingress-class=", request: annotated("")},
		"an empty flag serves alb too":         {args: "--ingress-class=", request: annotated("alb")},
		"a Service with no class":              {args: "--load-balancer-class=x", request: Request{Kind: "Service"}},
		"a Service of another class":           {request: Request{Kind: "Service", Class: "x"}, reason: "(x)", otherClass: true},
		"a gate comes before the class": {
			args: "--feature-gates=EnableServiceController=0", request: Request{Kind: "Service", Class: "x"}, reason: GateServiceController,
		},
		"a namespace comes before the class": {
			args: "--watch-namespace=blog", request: Request{Kind: "Service", Namespace: "shop", Class: "x"}, reason: "not watched",
		},
		"an object with no namespace":        {args: "--watch-namespace=blog", request: Request{Kind: "GatewayClass"}},
		"the gate of the other Gateways":     {args: "--feature-gates=ALBGatewayAPI=false", request: nlbGateway},
		"a release with Gateways off":        {version: "3.1.0", request: nlbGateway, reason: GateNLBGateways},
		"another controller's Gateway":       {request: Request{Kind: "Gateway", Class: "istio"}, reason: "(istio)", otherClass: true},
		"accelerators are off by default":    {request: Request{Kind: "GlobalAccelerator"}, reason: GateAccelerators},
		"the older name of their gate works": {args: "--feature-gates=AGAController=true", request: Request{Kind: "GlobalAccelerator"}},
	} {
		reason, otherClass := NewConfig(DecidingFlags(strings.Fields(c.args)), ParseVersion(c.version)).Skips(c.request)
		assert.Equal(t, c.reason == "", reason == "", "%s: %s", name, reason)
		assert.Contains(t, reason, c.reason, name)
		assert.Equal(t, c.otherClass, otherClass, name)
	}
}
