package risk

import (
	"encoding/json"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// routing is where an Ingress sends requests.
type routing struct {
	// backends are the Services that get a target group.
	backends []string
	// missingAction is an action that the Ingress names, and has no annotation for.
	missingAction string
	// weighted is true if an action forwards to several target groups.
	weighted bool
}

func routingOf(o *networkingv1.Ingress) (r routing) {
	r.add(o.Spec.DefaultBackend, o.Annotations)
	for _, rule := range o.Spec.Rules {
		if rule.HTTP != nil {
			for _, path := range rule.HTTP.Paths {
				r.add(&path.Backend, o.Annotations)
			}
		}
	}
	slices.Sort(r.backends)
	r.backends = slices.Compact(r.backends)
	return r
}

func (r *routing) add(backend *networkingv1.IngressBackend, annotations map[string]string) {
	if backend == nil || backend.Service == nil {
		return
	}
	name := backend.Service.Name
	if backend.Service.Port.Name != lbc.ActionPort {
		r.backends = append(r.backends, name)
		return
	}
	action, exists := annotations[lbc.AnnotationActionPrefix+name]
	if !exists {
		r.missingAction = name
		return
	}
	targets := forwardedTo(action)
	r.weighted = r.weighted || len(targets) > 1
	for _, service := range targets {
		if service != "" {
			r.backends = append(r.backends, service)
		}
	}
}

// forwardedTo returns the Service of each target group of an action, or "" for one that is given by its ARN.
func forwardedTo(annotation string) (names []string) {
	var action struct {
		ForwardConfig struct {
			TargetGroups []struct{ ServiceName string }
		}
	}
	// The controller makes no target group for an action that it cannot read either.
	_ = json.Unmarshal([]byte(annotation), &action)
	for _, group := range action.ForwardConfig.TargetGroups {
		names = append(names, group.ServiceName)
	}
	return names
}
