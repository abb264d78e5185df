package lbc

import (
	"cmp"
	"strconv"
)

// Config has a value for each of FlagDefaults and GateDefaults. A feature gate is "true" or "false".
type Config map[string]string

// DecidingFlags returns those of FlagDefaults and GateDefaults that a container's arguments set.
func DecidingFlags(args []string) map[string]string {
	given, kept := ParseArgs(args), map[string]string{}
	if on, set := given.Gates[GateOldAccelerators]; set {
		given.Gates[GateAccelerators] = on
	}
	for name := range FlagDefaults {
		if value, set := given.Flags[name]; set {
			kept[name] = value
		}
	}
	for name := range GateDefaults {
		if on, set := given.Gates[name]; set {
			kept[name] = strconv.FormatBool(on)
		}
	}
	return kept
}

// NewConfig completes the result of DecidingFlags with the defaults of a release. It ignores other flags.
func NewConfig(flags map[string]string, v Version) Config {
	c := Config{}
	for name, fallback := range FlagDefaults {
		c[name] = fallback
		if value, set := flags[name]; set {
			c[name] = value
		}
	}
	for name := range GateDefaults {
		c[name] = cmp.Or(flags[name], strconv.FormatBool(OnByDefault(name, v)))
	}
	return c
}

// On reports whether a feature gate is on.
func (c Config) On(gate string) bool { return c[gate] == "true" }

// Request has the parts of an object that decide which controller serves it.
type Request struct {
	Kind, Namespace string
	// Class is a Service's loadBalancerClass, or the controller that an Ingress's or a Gateway's class names.
	Class string
	// Annotated means that Class is instead the value of an Ingress's AnnotationIngressClass. The
	// controller treats an Ingress that has no class, and gets none by default, as annotated with "".
	Annotated bool
}

// switchedBy has the feature gate that switches on each kind, or each controller of Gateways.
var switchedBy = map[string]string{
	"Service": GateServiceController, "GlobalAccelerator": GateAccelerators, "ListenerSet": GateListenerSets,
	ALBGatewayController: GateALBGateways, NLBGatewayController: GateNLBGateways,
}

// Skips says why the controller does not serve an object, or returns "" if it does. With otherClass,
// the controller sees the object and deletes any load balancer that it has made for it. Otherwise it
// leaves the load balancer alone.
func (c Config) Skips(r Request) (reason string, otherClass bool) {
	switch gate := cmp.Or(switchedBy[r.Kind], switchedBy[r.Class]); {
	case !c.Watches(r.Namespace):
		return "its namespace is not watched (watchNamespace is " + c[FlagWatchNamespace] + ")", false
	case gate != "" && !c.On(gate):
		return "the feature gate " + gate + " is switched off", false
	case c.HasClass(r):
		return "", false
	case r.Class == "":
		return "it has no class, and none is the default", true
	}
	return "its class is another controller's (" + r.Class + ")", true
}

// Watches reports whether the controller sees a namespace. It sees every object that has no namespace.
func (c Config) Watches(namespace string) bool {
	return namespace == "" || cmp.Or(c[FlagWatchNamespace], namespace) == namespace
}

// HasClass reports whether an object's class selects the controller. That is so for all kinds that have no class.
func (c Config) HasClass(r Request) bool {
	switch {
	case r.Annotated:
		return r.Class == c[FlagIngressClass] || r.Class == cmp.Or(c[FlagIngressClass], DefaultIngressClass)
	case r.Kind == "Ingress":
		return r.Class == IngressController
	case r.Kind == "Service":
		return r.Class == "" || r.Class == c[FlagLoadBalancerClass]
	}
	return r.Kind != "Gateway" || IsGatewayController(r.Class)
}
