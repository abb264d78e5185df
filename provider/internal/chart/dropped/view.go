package dropped

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/rendercheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// A view has every field of an install's objects, in a form in which equal settings are equal entries.
type view map[place]any

// A place is one field. Its path names the items of a list, where they have names.
type place struct{ kind, name, path string }

func (p place) String() string { return strings.TrimSuffix(p.kind+" "+p.name+": "+p.path, ": ") }

// whole is the place that says that the object exists.
func (p place) whole() place { return place{p.kind, p.name, ""} }

// certificateKinds hold the certificate, which an adoption replaces by design.
var certificateKinds = []string{manifest.KindSecret, "Certificate", "Issuer"}

// bookkeeping are the prefixes of the labels and annotations that tools write, and that set nothing.
var bookkeeping = []string{
	"app.kubernetes.io/", "argocd.argoproj.io/", "awslbc/", "cert-manager.io/", "deployment.kubernetes.io/", "helm.sh/",
	"helm.toolkit.fluxcd.io/", "kubectl.kubernetes.io/", "meta.helm.sh/", "prometheus.io/port", "prometheus.io/scrape", "pulumi.com/",
}

// controllerPath is where a view has the controller's container, whatever its name.
const controllerPath = "spec.template.spec.containers.controller"

func viewOf(objects []manifest.Object) view {
	v := view{}
	for _, o := range objects {
		if slices.Contains(certificateKinds, o.Ref().Kind) {
			continue
		}
		v[place{o.Ref().Kind, o.Ref().Name, ""}] = true
		prop.Walk(keyed(settingsOf(o)), func(path prop.Path, leaf any) {
			if leaf != nil {
				v[place{o.Ref().Kind, o.Ref().Name, path.String()}] = leaf
			}
		})
	}
	return v
}

// settingsOf returns a copy of an object without what is no setting, and with its flags and permissions one by one.
func settingsOf(original manifest.Object) map[string]any {
	o := manifest.Object(values.Copy(original))
	delete(o, "apiVersion")
	delete(o, "status")
	o["metadata"] = settingsIn(o.Map("metadata"))
	for _, hook := range o.Items("webhooks") {
		delete(hook.Map("clientConfig"), "caBundle")
	}
	if o["rules"] != nil {
		o["rules"] = permissions(o.Items("rules"))
	}
	if container := manifest.Container(o); container != nil {
		delete(manifest.CertificateVolume(o), "secretName")
		o.Set(settingsIn(o.Map("spec", "template", "metadata")), "spec", "template", "metadata")
		// The tag has a check of its own.
		container["image"] = rendercheck.Command(o).Repository
		container["name"], container["args"] = "controller", flags(container.Texts("args"))
	}
	delete(o, "kind")
	return o
}

func settingsIn(metadata manifest.Object) map[string]any {
	kept := map[string]any{"namespace": metadata["namespace"]}
	for _, field := range []string{"labels", "annotations"} {
		entries := maps.Clone(map[string]any(metadata.Map(field)))
		maps.DeleteFunc(entries, func(key string, _ any) bool {
			return slices.ContainsFunc(bookkeeping, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
		})
		kept[field] = entries
	}
	return kept
}

func permissions(rules []manifest.Object) map[string]any {
	all := map[string]any{}
	for _, rule := range rules {
		for _, group := range rule.Texts("apiGroups") {
			for _, resource := range rule.Texts("resources") {
				for _, verb := range rule.Texts("verbs") {
					words := append([]string{verb, strings.TrimSuffix(resource+"."+group, ".")}, rule.Texts("resourceNames")...)
					all[strings.Join(words, " ")] = true
				}
			}
		}
		for _, address := range rule.Texts("nonResourceURLs") {
			all[address] = strings.Join(rule.Texts("verbs"), " ")
		}
	}
	return all
}

// mapFlags are the flags that the chart makes from a map.
var mapFlags = []string{"aws-vpc-tags", "default-tags", lbc.FlagFeatureGates}

// flags gives each flag the type that the chart's value for it has.
func flags(args []string) map[string]any {
	all := map[string]any{}
	for name, text := range manifest.Flags(args) {
		flag, known := lbc.FlagNamed(name)
		switch all[name] = text; {
		case slices.Contains(mapFlags, name):
			parsed, _ := flag.Type.Parse(text)
			all[name] = prop.FromJSON(parsed.Pairs)
		case known && flag.Type == lbc.Boolean:
			all[name] = text == "true"
		}
	}
	return all
}

// keyed turns each list of items with distinct names into a map, so that their order is no difference.
func keyed(v any) any {
	switch node := v.(type) {
	case map[string]any:
		out := map[string]any{}
		for key, item := range node {
			out[key] = keyed(item)
		}
		return out
	case []any:
		var items []any
		byName := map[string]any{}
		for _, item := range node {
			items = append(items, keyed(item))
			if name, named := prop.At(item, "name").(string); named {
				byName[name] = items[len(items)-1]
			}
		}
		if len(byName) == len(items) {
			return byName
		}
		return items
	}
	return v
}

// filledIn has the fields that the API server adds to an object that lacks them, and the values that it gives. A
// field with none may get any.
var filledIn = map[string]map[string][]string{
	manifest.KindDeployment: {
		"apiVersion": {"v1"}, "defaultMode": {"420"}, "dnsPolicy": {"ClusterFirst"}, "expirationSeconds": {"3600"},
		"failureThreshold": {"3"}, "hostPort": nil, "maxSurge": {"25%"}, "maxUnavailable": {"25%"}, "path": {"/"},
		"periodSeconds": {"10"}, "progressDeadlineSeconds": {"600"}, "protocol": {"TCP"}, "replicas": {"1"},
		"restartPolicy": {"Always"}, "schedulerName": {"default-scheduler"}, "scheme": {"HTTP"}, "serviceAccount": nil,
		"successThreshold": {"1"}, "terminationMessagePath": {"/dev/termination-log"}, "terminationMessagePolicy": {"File"},
		"timeoutSeconds": {"1"}, "type": {"RollingUpdate", ""}, "divisor": {"0"},
	},
	manifest.KindService: {
		"clusterIP": nil, "clusterIPs": nil, "internalTrafficPolicy": {"Cluster"}, "ipFamilies": nil,
		"ipFamilyPolicy": {"SingleStack"}, "protocol": {"TCP"}, "sessionAffinity": {"None"}, "type": {"ClusterIP"},
	},
	manifest.KindMutatingWebhook:   filledInWebhooks,
	manifest.KindValidatingWebhook: filledInWebhooks,
	manifest.KindIngressClass:      {"scope": {"Cluster"}},
}

var filledInWebhooks = map[string][]string{
	"failurePolicy": {"Fail"}, "matchPolicy": {"Equivalent"}, "port": {"443"}, "reinvocationPolicy": {"Never"},
	"scope": {"*"}, "timeoutSeconds": {"10"},
}

func (p place) isFilledIn(v any) bool {
	field, _, _ := strings.Cut(p.path[strings.LastIndex(p.path, ".")+1:], "[")
	defaults, listed := filledIn[p.kind][field]
	return listed && (defaults == nil || slices.Contains(defaults, fmt.Sprint(v)))
}

// same compares as JSON, since a number's type depends on how it was read.
func same(a, b any) bool { return manifest.Digest(a) == manifest.Digest(b) }

// harmlessInPods are the parts of the Deployment that say how many pods run, where, and how they are watched.
var harmlessInPods = []string{
	"spec.minReadySeconds", "spec.progressDeadlineSeconds", "spec.replicas", "spec.revisionHistoryLimit", "spec.strategy",
	"spec.template.spec.affinity", "spec.template.spec.nodeSelector", "spec.template.spec.priorityClassName",
	"spec.template.spec.terminationGracePeriodSeconds", "spec.template.spec.tolerations", "spec.template.spec.topologySpreadConstraints",
	controllerPath + `.args["log-level"]`, controllerPath + ".imagePullPolicy", controllerPath + ".livenessProbe",
	controllerPath + ".readinessProbe", controllerPath + ".resources",
}

// harmless reports whether the controller does the same, and may do the same, with the field changed. What is not known to be harmless is not.
func (p place) harmless() bool {
	under := func(prefix string) bool { return strings.HasPrefix(p.path, prefix) }
	switch p.kind {
	case "PodDisruptionBudget", "HorizontalPodAutoscaler", "ServiceMonitor", manifest.KindService:
		return true
	case manifest.KindServiceAccount, manifest.KindIngressClass:
		// Their annotations give a role, and make a class the default.
		return under("metadata.labels")
	}
	return under("metadata") || p.kind == manifest.KindDeployment && slices.ContainsFunc(harmlessInPods, under)
}

func (p place) isFlag() bool { return strings.HasPrefix(p.path, controllerPath+".args") }
