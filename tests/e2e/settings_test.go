package e2e

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// requireLabel has the cluster refuse an object without the label team, of each kind that awslbc makes for itself.
func (w *world) requireLabel() {
	const group = "admissionregistration.k8s.io"
	w.apply(values{
		"apiVersion": group + "/v1", "kind": "ValidatingAdmissionPolicy", "metadata": values{"name": "team"},
		"spec": values{
			"matchConstraints": values{"resourceRules": []any{values{
				"apiGroups": []any{"", group, "elbv2.k8s.aws"}, "apiVersions": []any{"*"}, "operations": []any{"CREATE", "UPDATE"},
				"resources": []any{"configmaps", "validatingwebhookconfigurations", "ingressclassparams", "targetgroupbindings"},
			}}},
			"matchConditions": []any{values{"name": "not-kubernetes", "expression": "object.metadata.?name.orValue('') != 'kube-root-ca.crt'"}},
			"validations":     []any{values{"expression": "has(object.metadata.labels) && 'team' in object.metadata.labels"}},
		},
	}, values{
		"apiVersion": group + "/v1", "kind": "ValidatingAdmissionPolicyBinding", "metadata": values{"name": "team"},
		"spec": values{"policyName": "team", "validationActions": []any{"Deny"}},
	})
	w.eventually("the policy", func() bool {
		try := w.stack.Command(w.Context(), "kubectl", "create", "configmap", "try", "--dry-run=server", "--kubeconfig", w.Cluster.Kubeconfig)
		output, _ := try.CombinedOutput()
		return strings.Contains(string(output), "denied request")
	})
}

func TestSettingsThatWouldFailLaterAreSaidAtPreview(t *testing.T) {
	w := start(t)
	program := func(chartValues values) pulumi.RunFunc { return stack.Install(values{"values": chartValues}) }

	w.step("Gateways that are switched on without their CRDs", func(w *world) {
		for _, gates := range []values{{"ALBGatewayAPI": true}, {"NLBGatewayAPI": true}} {
			w.fails(w.preview(program(values{"controllerConfig": values{"featureGates": gates}})), "gatewayApi", "Gateway gateway.networking.k8s.io/v1")
		}
		w.serveGatewayAPI()
		w.ok(w.preview(stack.Install(values{
			"gatewayApi": values{}, "values": values{"controllerConfig": values{"featureGates": values{"ALBGatewayAPI": true, "NLBGatewayAPI": true}}},
		})))
	})
	w.step("a second default class", func(w *world) {
		w.apply(values{
			"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass", "spec": values{"controller": "k8s.io/ingress-nginx"},
			"metadata": values{"name": "nginx", "annotations": values{"ingressclass.kubernetes.io/is-default-class": "true"}},
		})
		asDefault := program(values{"ingressClassConfig": values{"default": true}})
		w.kubectl(kubectlAdvice(w.fails(w.preview(asDefault), "default IngressClass is nginx"))...)
		w.ok(w.preview(asDefault))
	})

	onHosts := values{"hostNetwork": true, "replicaCount": cluster.Nodes, "additionalLabels": values{"team": "network"}}
	w.step("a label that a policy requires is on all that the checks make", func(w *world) {
		w.requireLabel()
		assert.NotContains(w, w.up(program(onHosts)).Output, "warning")
		w.admits()
	})
	w.step("a rollout that has no node to start on", func(w *world) {
		onHosts["podDisruptionBudget"] = values{"maxUnavailable": 1}
		assert.NotContains(w, w.ok(w.preview(program(onHosts))).Output, "free ports")
		onHosts["logLevel"] = "debug"
		assert.Regexp(w, "warning: .*free ports.*maxSurge: 0, maxUnavailable: 1", w.ok(w.preview(program(onHosts))).Output)
		onHosts["updateStrategy"] = values{"rollingUpdate": values{"maxSurge": 0, "maxUnavailable": 1}}
		assert.NotContains(w, w.ok(w.preview(program(onHosts))).Output, "free ports")
	})
}

// kubectlAdvice returns the arguments of the kubectl command that an error gives.
func kubectlAdvice(result stack.Result) []string {
	_, advice, _ := strings.Cut(result.Output, "`kubectl ")
	advice, _, _ = strings.Cut(advice, "`")
	return strings.Fields(advice)
}
