package settings

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

func (v *validator) pods(a Args) {
	if a.ReplicaCount.Known() && a.ReplicaCount.V < 1 {
		v.problems.Add("replicaCount", "is less than 1, and with no pod the webhooks refuse every Ingress; use 1 or more, or remove the component")
	}
	v.image(a.Image.V)
	v.resources(a.Resources.V)
	each("nodeSelector", a.NodeSelector, v.label)
	for i, toleration := range a.Tolerations.V {
		v.toleration(fmt.Sprintf("tolerations[%d]", i), toleration)
	}
	// An empty name removes the chart's default class.
	if a.PriorityClassName.V != "" {
		v.name("priorityClassName", a.PriorityClassName, validation.IsDNS1123Subdomain)
	}
	v.bound("podDisruptionBudget.minAvailable", a.PodDisruptionBudget.V.MinAvailable)
	v.bound("podDisruptionBudget.maxUnavailable", a.PodDisruptionBudget.V.MaxUnavailable)
}

func (v *validator) image(image Image) {
	v.oneOf("image.pullPolicy", image.PullPolicy, "Always", "IfNotPresent", "Never")
	repository := image.Repository.V
	switch {
	case !image.Repository.Known():
	case repository == "" || strings.Contains(repository, "://") || strings.ContainsAny(repository, " \t\n"):
		v.problems.Add("image.repository", "%s is not a repository; pass one such as registry.example.com/eks/aws-load-balancer-controller", show(image.Repository))
	case lbc.ParseImage(repository).Repository != repository:
		v.problems.Add("image.repository", "%s ends in a tag or a digest; pass that part as image.tag", show(image.Repository))
	}
	if tag := lbc.WithoutDigest(image.Tag.V); image.Tag.Known() && (tag == "" || strings.ContainsAny(tag, ":/ \t\n")) {
		v.problems.Add("image.tag", `%s is not a tag; pass one such as "v%s", with "@sha256:..." after it to pin a digest`, show(image.Tag), lbc.Newest)
	}
}

func (v *validator) resources(r Resources) {
	quantity := func(path, _ string, value text) {
		if q, err := resource.ParseQuantity(value.V); value.Known() && (err != nil || q.Sign() < 0) {
			v.problems.Add(path, `%s is not a quantity; pass one such as "100m" or "128Mi"`, show(value))
		}
	}
	each("resources.limits", r.Limits, quantity)
	each("resources.requests", r.Requests, func(path, name string, value text) {
		quantity(path, name, value)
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
		v.oneOf(path+".effect", t.Effect, "NoSchedule", "PreferNoSchedule", "NoExecute")
	}
	if t.Operator.V != "" {
		v.oneOf(path+".operator", t.Operator, "Equal", "Exists", "Lt", "Gt")
	}
	switch exists := t.Operator.V == "Exists"; {
	case !toleration.Known() || t.Operator.Unknown:
	case exists && t.Value.V != "":
		v.problems.Add(path+".value", "cannot be set with the operator Exists; remove one of the two")
	case !exists && t.Key.V == "" && !t.Key.Unknown:
		v.problems.Add(path+".key", "is missing; set it, or set operator to Exists to tolerate every taint")
	}
}

func (v *validator) bound(path string, bound any) {
	switch value := prop.Reveal(bound).(type) {
	case nil, prop.Unknown:
		return
	case int64:
		if value >= 0 {
			return
		}
	case string:
		digits, isPercentage := strings.CutSuffix(value, "%")
		if n, err := strconv.ParseUint(digits, 10, 8); isPercentage && err == nil && n <= 100 {
			return
		}
	}
	v.problems.Add(path, `is neither a number of pods nor a percentage; pass one such as 1 or "50%%"`)
}
