package settings

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

type validator struct{ problems problem.List }

// validate leaves the names of feature gates, which depend on the controller's version, to package rendercheck.
func (a Args) validate() problem.List {
	var v validator
	v.pods(a)
	v.name("ingressClass", a.IngressClass, validation.IsDNS1123Subdomain)
	v.oneOf("defaultLoadBalancerScheme", a.DefaultLoadBalancerScheme, lbc.Schemes...)
	v.oneOf("defaultTargetType", a.DefaultTargetType, lbc.TargetTypes...)
	v.oneOf("logLevel", a.LogLevel, lbc.LogLevels...)

	v.name("serviceAccount.name", a.ServiceAccount.V.Name, validation.IsDNS1123Subdomain)
	each("serviceAccount.annotations", a.ServiceAccount.V.Annotations, func(path, key string, _ text) { v.key(path, strings.ToLower(key)) })

	monitor := a.ServiceMonitor.V
	v.name("serviceMonitor.namespace", monitor.Namespace, validation.IsDNS1123Label)
	each("serviceMonitor.additionalLabels", monitor.AdditionalLabels, v.label)
	v.period("serviceMonitor.interval", monitor.Interval)
	v.period("serviceMonitor.scrapeTimeout", monitor.ScrapeTimeout)
	return v.problems
}

func (v *validator) oneOf(path string, value text, choices ...string) {
	if value.Known() && !slices.Contains(choices, value.V) {
		v.problems.Add(path, "%s is not one of %s", show(value), strings.Join(choices, ", "))
	}
}

func (v *validator) name(path string, value text, faults func(string) []string) {
	if value.Known() && len(faults(value.V)) > 0 {
		v.problems.Add(path, `%s is not a Kubernetes name; use lower-case letters, digits and "-"`, show(value))
	}
}

func (v *validator) key(path, key string) {
	if len(validation.IsQualifiedName(key)) > 0 {
		v.problems.Add(path, `is not a valid key; use up to 63 letters, digits, "-", "_" and ".", after an optional prefix such as "example.com/"`)
	}
}

func (v *validator) label(path, key string, value text) {
	v.key(path, key)
	if len(validation.IsValidLabelValue(value.V)) > 0 {
		v.problems.Add(path, `%s is not a label's value; use up to 63 letters, digits, "-", "_" and "."`, show(value))
	}
}

// period checks a duration as Prometheus writes it: whole numbers, with their units from large to small.
func (v *validator) period(path string, value text) {
	rest := value.V
	for _, unit := range []string{"y", "w", "d", "h", "m", "s", "ms"} {
		tail := strings.TrimLeft(rest, "0123456789")
		if tail != rest && strings.HasPrefix(tail, unit) && (unit != "m" || !strings.HasPrefix(tail, "ms")) {
			rest = tail[len(unit):]
		}
	}
	if rest != "" {
		v.problems.Add(path, `%s is not a duration; pass one such as "30s" or "1m"`, show(value))
	}
}

func each(path string, m textMap, check func(path, key string, value text)) {
	for _, key := range slices.Sorted(maps.Keys(m.V)) {
		check(split(path).To(key).String(), key, m.V[key])
	}
}

func show(value text) string {
	if value.Secret {
		return "the secret value"
	}
	return strconv.Quote(value.V)
}
