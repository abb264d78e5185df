package settings

import (
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

var quantity = format{func(s string) bool {
	q, err := resource.ParseQuantity(s)
	return err == nil && q.Sign() >= 0
}, `is not a quantity; pass one such as "100m" or "128Mi"`}

func (v *validator) resources(r Resources) {
	eachEntry("resources.limits", r.Limits, func(path, _ string, value text) { v.check(path, value, quantity) })
	eachEntry("resources.requests", r.Requests, func(path, name string, value text) {
		v.check(path, value, quantity)
		request, requestErr := resource.ParseQuantity(value.V)
		limit, limitErr := resource.ParseQuantity(r.Limits.V[name].V)
		if requestErr == nil && limitErr == nil && request.Cmp(limit) > 0 {
			v.problems.Add(path, "is more than its limit; lower it, or raise resources.limits.%s", name)
		}
	})
}

func (v *validator) toleration(path string, toleration prop.Value[Toleration]) {
	t := toleration.V
	if t.Effect.V != "" {
		v.check(path+".effect", t.Effect, oneOf("NoSchedule", "PreferNoSchedule", "NoExecute"))
	}
	if t.Operator.V != "" {
		v.check(path+".operator", t.Operator, oneOf("Equal", "Exists", "Lt", "Gt"))
	}
	switch exists := t.Operator.V == "Exists"; {
	case !toleration.Known() || t.Operator.Unknown:
	case exists && t.Value.V != "":
		v.problems.Add(path+".value", "cannot be set with the operator Exists; remove one of the two")
	case !exists && t.Key.V == "" && !t.Key.Unknown:
		v.problems.Add(path+".key", "is missing; set it, or set operator to Exists to tolerate every taint")
	}
}
