package settings

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// A format is a rule for a string input.
type format struct {
	accepts func(string) bool
	// fault follows the quoted value in a message.
	fault string
}

func oneOf(choices ...string) format {
	return format{func(s string) bool { return slices.Contains(choices, s) }, "is not one of " + strings.Join(choices, ", ")}
}

func matching(pattern, fault string) format {
	return format{regexp.MustCompile(pattern).MatchString, fault}
}

// byKubernetes replaces the messages of one of Kubernetes' validators, which quote regular expressions.
func byKubernetes(faults func(string) []string, fault string) format {
	return format{func(s string) bool { return len(faults(s)) == 0 }, fault}
}

const notAName = `is not a Kubernetes name; use lower-case letters, digits and "-"`

var (
	objectName    = byKubernetes(validation.IsDNS1123Subdomain, notAName)
	namespaceName = byKubernetes(validation.IsDNS1123Label, notAName)
	metadataKey   = byKubernetes(validation.IsQualifiedName,
		`is not a valid key; use up to 63 letters, digits, "-", "_" and ".", after an optional prefix such as "example.com/"`)
	labelValue = byKubernetes(validation.IsValidLabelValue, `is not a label's value; use up to 63 letters, digits, "-", "_" and "."`)

	// Prometheus takes whole numbers, with their units from large to small.
	prometheusDuration = matching(`^(\d+y)?(\d+w)?(\d+d)?(\d+h)?(\d+m)?(\d+s)?(\d+ms)?$`, `is not a duration; pass one such as "30s" or "1m"`)
	// A colon may come only before a registry's port.
	imageRepository = matching(`^([^\s/@]+:\d+/)?[^\s:@]+$`, "is not a repository; pass one such as "+
		"registry.example.com/eks/aws-load-balancer-controller, and pass a tag or a digest as image.tag")
	imageTag = matching(`^[^\s:/@]+(@|$)`, `is not a tag; pass one such as "v`+lbc.Newest+`", with "@sha256:..." after it to pin a digest`)

	percentage = regexp.MustCompile(`^0*(\d\d?|100)%$`)
)

type validator struct{ problems problem.List }

// validate leaves the Kubernetes types and the names of feature gates to package rendercheck.
func (a Args) validate() problem.List {
	var v validator
	if a.ReplicaCount.Known() && a.ReplicaCount.V < 1 {
		v.problems.Add("replicaCount", "is less than 1, and with no pod the webhooks refuse every Ingress; use 1 or more, or remove the component")
	}
	v.check("image.repository", a.Image.V.Repository, imageRepository)
	v.check("image.tag", a.Image.V.Tag, imageTag)
	v.check("image.pullPolicy", a.Image.V.PullPolicy, oneOf("Always", "IfNotPresent", "Never"))
	v.resources(a.Resources.V)
	v.labels("nodeSelector", a.NodeSelector)
	for i, toleration := range a.Tolerations.V {
		v.toleration(fmt.Sprintf("tolerations[%d]", i), toleration)
	}
	// An empty name removes the chart's default class.
	if a.PriorityClassName.V != "" {
		v.check("priorityClassName", a.PriorityClassName, objectName)
	}
	v.budget("podDisruptionBudget.minAvailable", a.PodDisruptionBudget.V.MinAvailable)
	v.budget("podDisruptionBudget.maxUnavailable", a.PodDisruptionBudget.V.MaxUnavailable)

	v.check("ingressClass", a.IngressClass, objectName)
	v.check("defaultLoadBalancerScheme", a.DefaultLoadBalancerScheme, oneOf(lbc.Schemes...))
	v.check("defaultTargetType", a.DefaultTargetType, oneOf(lbc.TargetTypes...))
	v.check("logLevel", a.LogLevel, oneOf(lbc.LogLevels...))

	v.check("serviceAccount.name", a.ServiceAccount.V.Name, objectName)
	eachEntry("serviceAccount.annotations", a.ServiceAccount.V.Annotations, func(path, key string, _ text) {
		v.check(path, prop.Of(strings.ToLower(key)), metadataKey)
	})

	monitor := a.ServiceMonitor.V
	v.check("serviceMonitor.namespace", monitor.Namespace, namespaceName)
	v.labels("serviceMonitor.additionalLabels", monitor.AdditionalLabels)
	v.check("serviceMonitor.interval", monitor.Interval, prometheusDuration)
	v.check("serviceMonitor.scrapeTimeout", monitor.ScrapeTimeout, prometheusDuration)
	return v.problems
}

func (v *validator) check(path string, value text, f format) {
	if value.Known() && !f.accepts(value.V) {
		v.problems.Add(path, "%s %s", valuecheck.Quote(value), f.fault)
	}
}

func eachEntry(path string, m textMap, check func(path, key string, value text)) {
	for _, key := range slices.Sorted(maps.Keys(m.V)) {
		check(valuecheck.Path(path).To(key).String(), key, m.V[key])
	}
}

func (v *validator) labels(path string, labels textMap) {
	eachEntry(path, labels, func(path, key string, value text) {
		v.check(path, prop.Of(key), metadataKey)
		v.check(path, value, labelValue)
	})
}

// budget checks one bound of a PodDisruptionBudget.
func (v *validator) budget(path string, bound any) {
	pods := prop.Leaf[int64](bound)
	if valid := bound == nil || pods.Set && pods.V >= 0 || percentage.MatchString(prop.Leaf[string](bound).V); !valid {
		v.problems.Add(path, `is neither a number of pods nor a percentage; pass one such as 1 or "50%%"`)
	}
}
