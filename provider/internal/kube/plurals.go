package kube

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// knownPlurals has, by API group and kind, the resource names of the kinds that the chart renders
// or that awslbc reads. A request for any other kind first costs one request to discovery.
var knownPlurals = map[string]map[string]string{
	"": {
		"ConfigMap":      "configmaps",
		"Event":          "events",
		"Namespace":      "namespaces",
		"Node":           "nodes",
		"Pod":            "pods",
		"Secret":         "secrets",
		"Service":        "services",
		"ServiceAccount": "serviceaccounts",
	},
	"admissionregistration.k8s.io": {
		"MutatingWebhookConfiguration":   "mutatingwebhookconfigurations",
		"ValidatingWebhookConfiguration": "validatingwebhookconfigurations",
	},
	"apiextensions.k8s.io": {"CustomResourceDefinition": "customresourcedefinitions"},
	"apps":                 {"DaemonSet": "daemonsets", "Deployment": "deployments", "ReplicaSet": "replicasets"},
	"autoscaling":          {"HorizontalPodAutoscaler": "horizontalpodautoscalers"},
	"coordination.k8s.io":  {"Lease": "leases"},
	"discovery.k8s.io":     {"EndpointSlice": "endpointslices"},
	"networking.k8s.io":    {"Ingress": "ingresses", "IngressClass": "ingressclasses"},
	"policy":               {"PodDisruptionBudget": "poddisruptionbudgets"},
	"rbac.authorization.k8s.io": {
		"ClusterRole":        "clusterroles",
		"ClusterRoleBinding": "clusterrolebindings",
		"Role":               "roles",
		"RoleBinding":        "rolebindings",
	},

	lbc.ELBGroup:  {"IngressClassParams": "ingressclassparams", "TargetGroupBinding": "targetgroupbindings"},
	"aga.k8s.aws": {"GlobalAccelerator": "globalaccelerators"},
	lbc.GatewayAWSGroup: {
		"ListenerRuleConfiguration": "listenerruleconfigurations",
		"LoadBalancerConfiguration": "loadbalancerconfigurations",
		"TargetGroupConfiguration":  "targetgroupconfigurations",
	},
	lbc.GatewayGroup: {
		"Gateway":      "gateways",
		"GatewayClass": "gatewayclasses",
		"GRPCRoute":    "grpcroutes",
		"HTTPRoute":    "httproutes",
		"ListenerSet":  "listenersets",
		"TCPRoute":     "tcproutes",
		"TLSRoute":     "tlsroutes",
		"UDPRoute":     "udproutes",
	},

	"cert-manager.io":        {"Certificate": "certificates", "Issuer": "issuers"},
	"helm.toolkit.fluxcd.io": {"HelmRelease": "helmreleases"},
	"monitoring.coreos.com":  {"ServiceMonitor": "servicemonitors"},
}

// knownPlural returns "" for a kind that knownPlurals does not have.
func knownPlural(ref manifest.Ref) string {
	return knownPlurals[schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group][ref.Kind]
}
