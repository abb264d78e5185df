package dropped

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// A view has every field of an install's objects, in a form in which equal settings are equal entries.
type view map[field]any

// A field is one leaf of an object. Its path has the names of a list's items, if they have names.
type field struct{ kind, name, path string }

func (f field) String() string { return strings.TrimSuffix(f.kind+" "+f.name+": "+f.path, ": ") }

// object returns the entry of a view that says that the field's object exists.
func (f field) object() field { return field{f.kind, f.name, ""} }

func (f field) under(prefix string) bool { return strings.HasPrefix(f.path, prefix) }

// These are the paths at which a view has the pod, the controller's container, whatever its name, and its flags.
const (
	podPath       = "spec.template.spec"
	containerPath = podPath + ".containers.controller"
	flagsPath     = containerPath + ".args"
)

// certificateKinds hold the certificate, which an adoption replaces by design.
var certificateKinds = []string{manifest.KindSecret, "Certificate", "Issuer"}

// bookkeeping matches the labels and annotations that tools write, and that are no settings.
var bookkeeping = regexp.MustCompile(`^(awslbc/|pulumi\.com/|cert-manager\.io/|argocd\.argoproj\.io/|(meta\.)?helm\.sh/|helm\.toolkit\.fluxcd\.io/|` +
	`(app|deployment|kubectl)\.kubernetes\.io/|prometheus\.io/(port|scrape))`)

func viewOf(objects []manifest.Object) view {
	v := view{}
	for _, original := range objects {
		ref := original.Ref()
		if slices.Contains(certificateKinds, ref.Kind) {
			continue
		}
		add := func(name string, content map[string]any) {
			v[field{ref.Kind, name, ""}] = true
			prop.Walk(prop.KeyByName(content), func(path prop.Path, leaf any) { v[field{ref.Kind, name, path.String()}] = leaf })
		}
		// In this copy all numbers have one type, however they were read.
		o := manifest.Object(prop.FromJSON(original).(map[string]any))
		// A value can switch off one webhook, so each counts as an object.
		for _, hook := range o.Items("webhooks") {
			delete(hook.Map("clientConfig"), "caBundle")
			add(ref.Name+", webhook "+hook.Text("name"), hook)
		}
		if container := manifest.Container(o); container != nil {
			delete(manifest.CertificateVolume(o), "secretName")
			dropBookkeeping(o.Map("spec", "template"))
			// The image's tag has a check of its own.
			container["image"] = lbc.ParseImage(container.Text("image")).Repository
			container["name"], container["args"] = "controller", flags(container.Texts("args"))
		}
		dropBookkeeping(o)
		o["rules"] = permissions(o.Items("rules"))
		o["apiVersion"], o["status"], o["webhooks"] = nil, nil, nil
		add(ref.Name, o)
	}
	return v
}

// dropBookkeeping leaves only the namespace, and the labels and annotations that are settings, in an object's metadata.
func dropBookkeeping(o manifest.Object) {
	kept := map[string]any{"namespace": o.At("metadata", "namespace")}
	for _, name := range []string{"labels", "annotations"} {
		entries := map[string]any(o.Map("metadata", name))
		maps.DeleteFunc(entries, func(key string, _ any) bool { return bookkeeping.MatchString(key) })
		kept[name] = entries
	}
	o["metadata"] = kept
}

// permissions lists what RBAC rules grant, one verb and one resource at a time, so that their grouping is no difference.
func permissions(rules []manifest.Object) map[string]any {
	all := map[string]any{}
	for _, rule := range rules {
		targets := rule.Texts("nonResourceURLs")
		for _, group := range rule.Texts("apiGroups") {
			for _, resource := range rule.Texts("resources") {
				targets = append(targets, strings.TrimSuffix(resource+"."+group, "."))
			}
		}
		for _, target := range targets {
			for _, verb := range rule.Texts("verbs") {
				all[strings.Join(append([]string{verb, target}, rule.Texts("resourceNames")...), " ")] = true
			}
		}
	}
	return all
}

// flags returns the controller's flags by name. A flag that holds pairs, such as tags, becomes a map.
func flags(args []string) map[string]any {
	all := map[string]any{}
	for name, text := range manifest.Flags(args) {
		all[name] = text
		flag, _ := lbc.FlagNamed(name)
		if parsed, _ := flag.Type.Parse(text); parsed.Pairs != nil {
			all[name] = prop.FromJSON(parsed.Pairs)
		}
	}
	return all
}

// serverDefaults lists, by kind, the fields that the API server adds to an object
// that lacks them, with the value that it gives. A field with no value may get any.
var serverDefaults = map[string][]string{
	manifest.KindDeployment: {
		"apiVersion=v1", "defaultMode=420", "divisor=0", "dnsPolicy=ClusterFirst", "expirationSeconds=3600", "failureThreshold=3",
		"hostPort", "maxSurge=25%", "maxUnavailable=25%", "path=/", "periodSeconds=10", "progressDeadlineSeconds=600", "protocol=TCP",
		"replicas=1", "restartPolicy=Always", "schedulerName=default-scheduler", "scheme=HTTP", "serviceAccount", "successThreshold=1",
		"terminationMessagePath=/dev/termination-log", "terminationMessagePolicy=File", "timeoutSeconds=1", "type=RollingUpdate", "type=",
	},
	manifest.KindService: {
		"clusterIP", "clusterIPs[0]", "clusterIPs[1]", "internalTrafficPolicy=Cluster", "ipFamilies[0]", "ipFamilies[1]",
		"ipFamilyPolicy=SingleStack", "protocol=TCP", "sessionAffinity=None", "type=ClusterIP",
	},
	manifest.KindMutatingWebhook:   webhookDefaults,
	manifest.KindValidatingWebhook: webhookDefaults,
	manifest.KindIngressClass:      {"scope=Cluster"},
}

var webhookDefaults = []string{"failurePolicy=Fail", "matchPolicy=Equivalent", "port=443", "reinvocationPolicy=Never", "scope=*", "timeoutSeconds=10"}

func (f field) isServerDefault(content any) bool {
	name, defaults := f.path[strings.LastIndex(f.path, ".")+1:], serverDefaults[f.kind]
	return slices.Contains(defaults, name) || slices.Contains(defaults, fmt.Sprintf("%s=%v", name, content))
}

// harmlessInDeployment are the fields that say how many pods run, where they run, and how they are watched.
var harmlessInDeployment = []string{
	"spec.minReadySeconds", "spec.progressDeadlineSeconds", "spec.replicas", "spec.revisionHistoryLimit", "spec.strategy",
	podPath + ".affinity", podPath + ".nodeSelector", podPath + ".priorityClassName", podPath + ".terminationGracePeriodSeconds",
	podPath + ".tolerations", podPath + ".topologySpreadConstraints", flagsPath + `["log-level"]`,
	containerPath + ".imagePullPolicy", containerPath + ".livenessProbe", containerPath + ".readinessProbe", containerPath + ".resources",
}

// affectsController reports whether a change of the field can change what the
// controller does or may do. That is assumed of every field that is not known to be harmless.
func (f field) affectsController() bool {
	switch f.kind {
	case "PodDisruptionBudget", "HorizontalPodAutoscaler", "ServiceMonitor", manifest.KindService:
		return false
	case manifest.KindServiceAccount, manifest.KindIngressClass:
		// Their annotations give a role, and make a class the default.
		return !f.under("metadata.labels")
	}
	return !f.under("metadata") && (f.kind != manifest.KindDeployment || !slices.ContainsFunc(harmlessInDeployment, f.under))
}
