package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// valuesToPaste returns those that a refusal gives.
func (w *world) valuesToPaste(result stack.Result) (given values) {
	w.Helper()
	match := regexp.MustCompile(`values: (\{".*\})`).FindStringSubmatch(result.Output)
	require.NotNil(w, match, result.Output)
	require.NoError(w, json.Unmarshal([]byte(match[1]), &given))
	return given
}

func TestAnAdoptionDropsNoSettingUnannounced(t *testing.T) {
	w := start(t)
	const token = "made-up-4f1c"
	// Helm 3 owns the fields that the API server fills in too.
	w.helmInstall(w.helm3(), stack.Required(values{
		"ingressClassParams":        values{"spec": values{"inboundCIDRs": []any{"10.0.0.0/8"}}},
		"clusterSecretsPermissions": values{"allowAllSecrets": true},
		"podDisruptionBudget":       values{"maxUnavailable": 1},
		"tolerations":               []any{values{"key": "system", "operator": "Exists"}},
		"resources":                 values{"limits": values{"cpu": "1000m"}},
	}))
	adopt := func(given values) pulumi.RunFunc { return stack.Install(values{"adopt": true, "values": given}) }
	before := w.objects()

	w.step("M4 and M5: each is named, and the values to paste keep them all", func(w *world) {
		names := []string{"values.ingressClassParams.spec.inboundCIDRs", "values.clusterSecretsPermissions.allowAllSecrets", "values.podDisruptionBudget.maxUnavailable"}
		w.fails(w.preview(adopt(nil)), names...)
		refusal := w.fails(w.tryUp(adopt(nil)), append(names, dropped)...)
		w.hasObjects(before)
		assert.NotContains(w, w.ok(w.preview(adopt(w.valuesToPaste(refusal)))).Output, "would drop")
	})

	file := filepath.Join(w.Dir, "values.yaml")
	require.NoError(t, os.WriteFile(file, []byte(w.helm("get", "values")), 0o600))
	fromFile := stack.Install(values{"adopt": true, "valueYamlFiles": []any{pulumi.NewFileAsset(file)}})
	w.step("so is one that was set by hand, and no secret is shown", func(w *world) {
		w.kubectl("set", "env", "--namespace=kube-system", deployment, "API_TOKEN="+token)
		w.withEnv("PULUMI_K8S_UPSERT_EXISTING_OBJECTS", "true", func() {
			assert.NotContains(w, w.fails(w.preview(fromFile), "env.API_TOKEN.value would be removed").Output, token)
		})
		w.kubectl("set", "env", "--namespace=kube-system", deployment, "API_TOKEN-")
		w.kubectl("rollout", "status", "--namespace=kube-system", deployment)
	})
	w.step("a read that fails is an error", func(w *world) {
		w.apply(values{"apiVersion": "v1", "kind": "Secret", "stringData": values{"release": "damaged"}, "metadata": values{
			"name": "damaged", "namespace": "kube-system", "labels": values{"owner": "helm", "name": stack.Release},
		}})
		w.refusedUnchanged(w.tryUp(fromFile), "cannot be read")
		w.kubectl("delete", "--namespace=kube-system", "secret/damaged")
	})
	w.step("the output of helm get values needs no allowance", func(w *world) {
		w.awaitWebhook()
		output := w.up(fromFile).Output
		assert.NotContains(w, output, "warning")
		assert.Equal(w, `["10.0.0.0/8"]`, w.get("ingressclassparams/alb", ".spec.inboundCIDRs"))
		w.settled()
	})
}

func TestAdoptingFromFluxAndAgainFromHelm(t *testing.T) {
	w := start(t)
	flux := values{"helm.toolkit.fluxcd.io/name": "lbc", "helm.toolkit.fluxcd.io/namespace": "default"}
	w.helmInstall("helm", stack.Required(values{"replicaCount": 1, "additionalLabels": flux}))
	// Flux keeps Helm's record beside its HelmRelease.
	const record = "secret/sh.helm.release.v1." + stack.Release + ".v1"
	var moved unstructured.Unstructured
	require.NoError(t, moved.UnmarshalJSON([]byte(w.kubectl("get", "--namespace=kube-system", record, "--output=json"))))
	moved.Object["metadata"] = values{"name": moved.GetName(), "namespace": "default", "labels": moved.GetLabels()}
	w.tool(w.json(moved.Object), "kubectl", "create", "--filename=-")
	w.kubectl("delete", "--namespace=kube-system", record)
	w.apply(values{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": values{"name": "helmreleases.helm.toolkit.fluxcd.io"},
		"spec": values{
			"group": "helm.toolkit.fluxcd.io", "scope": "Namespaced", "names": values{"kind": "HelmRelease", "plural": "helmreleases"},
			"versions": []any{values{"name": "v2", "served": true, "storage": true, "schema": values{
				"openAPIV3Schema": values{"type": "object", "x-kubernetes-preserve-unknown-fields": true},
			}}},
		},
	})
	w.kubectl("wait", "--for=condition=Established", "crds", "--all")
	suspend := func(on bool) {
		w.apply(values{"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": values{"name": "lbc"}, "spec": values{"suspend": on}})
	}
	adopt := values{"adopt": true, "replicaCount": 1}

	w.step("M8: it is refused while Flux would undo it", func(w *world) {
		suspend(false)
		w.refusedUnchanged(w.tryUp(stack.Install(adopt)), "HelmRelease default/lbc", "spec.suspend: true")
	})
	w.step("and once suspended, its record is disarmed", func(w *world) {
		suspend(true)
		w.unrefused(func() { w.up(stack.Install(adopt, pulumi.RetainOnDelete(true))) })
		assert.Contains(w, w.tool("", "helm", "history", stack.Release, "--namespace=default"), "Disarmed")
		w.whole(func() { w.tool("", w.helm3(), "uninstall", stack.Release, "--namespace=default") })
	})
	w.step("M9: an install that Helm has taken by force is adopted as any other", func(w *world) {
		w.ok(w.destroy())
		w.helmInstall("helm", stack.Required(values{"replicaCount": 1}), "--take-ownership", "--force-conflicts", "--wait")
		w.kubectl(kubectlAdvice(w.fails(w.tryUp(stack.Install(adopt)), "awslbc/released"))...)
		w.awaitWebhook()
		w.up(stack.Install(adopt))
		w.whole(func() { w.helm("uninstall") })
	})
}

// plainManifests are objects as upstream's plain YAML has them: with its selector, and with no label of a release.
func (w *world) plainManifests(chartValues values) (objects []values) {
	text := w.tool(w.json(chartValues), "helm", "template", stack.Release, stack.Release, "--repo", w.Repository.URL,
		"--namespace=kube-system", "--values=-", "--set=creator=kustomize")
	text = strings.ReplaceAll(text, "app.kubernetes.io/instance: "+stack.Release, "app.kubernetes.io/component: controller")
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(text), len(text))
	for o := (values{}); decoder.Decode(&o) == nil; o = (values{}) {
		if items, isList := o["items"].([]any); isList {
			for _, item := range items {
				objects = append(objects, item.(values))
			}
		} else if len(o) > 0 {
			objects = append(objects, o)
		}
	}
	return objects
}

func TestAdoptingPlainManifestsBesideTheAccountOfEksctl(t *testing.T) {
	w := startWithAWS(t)
	const role = "arn:aws:iam::123456789012:role/eksctl"
	account := values{"create": false, "name": stack.Release}
	w.tool(w.json(values{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": values{
		"name": stack.Release, "namespace": "kube-system",
		"labels": values{"app.kubernetes.io/managed-by": "eksctl"}, "annotations": values{"eks.amazonaws.com/role-arn": role},
	}}), "kubectl", "create", "--filename=-", "--field-manager=eksctl")
	theirs := func() string {
		return w.get("serviceaccount/"+stack.Release, ".metadata['uid','labels','annotations']")
	}
	before := theirs()
	program := func(more values) pulumi.RunFunc {
		args := w.aws.Values()
		args["replicaCount"] = 1
		maps.Copy(args, more)
		return stack.Install(args)
	}

	w.step("M13: the advice is to leave the account to eksctl, with adopt too", func(w *world) {
		for _, adopt := range []bool{false, true} {
			output := w.fails(w.tryUp(program(values{"adopt": adopt})), "made by eksctl", "serviceAccount: { create: false").Output
			assert.NotContains(w, output, "adopt: true")
		}
	})
	w.step("and its role is not overwritten", func(w *world) {
		w.fails(w.tryUp(program(values{"serviceAccount": account, "iam": values{"roleArn": role + "-other"}})), role, "leave iam out")
		assert.Equal(w, before, theirs())
	})

	old := stack.Required(w.aws.Values())
	maps.Copy(old, values{"serviceAccount": account, "replicaCount": 1})
	w.kubectl(append([]string{"create"}, w.publishChartOfFixtures()...)...)
	w.kubectl("wait", "--for=condition=Established", "crds", "--all")
	w.apply(w.plainManifests(old)...)
	w.awaitWebhook()
	w.apply(cluster.Ingress("app", "alb"))
	w.awaitLoadBalancers(1)
	arns := w.loadBalancerARNs()

	adopt := program(values{"adopt": true, "serviceAccount": account, "iam": values{"roleArn": role}})
	w.step("M12: the steps for another selector work, and keep the load balancer", func(inner *world) {
		output := inner.fails(inner.tryUp(adopt), "was not made from the chart").Output
		assert.NotContains(inner, output, "releaseName")
		commands := regexp.MustCompile(`(?m)^\s*kubectl (delete .*)$`).FindAllStringSubmatch(output, 3)
		require.Len(inner, commands, 3)
		inner.unhindered(func() {
			for _, command := range commands {
				inner.kubectl(strings.Fields(command[1])...)
			}
			inner.up(adopt)
		})
		inner.admits()
		inner.settled()
		assert.Equal(inner, arns, w.loadBalancerARNs())
	})
	w.step("M13: destroy leaves the account as it was", func(w *world) {
		w.withEnv("AWSLBC_TEARDOWN", "delete", func() { w.ok(w.destroy()) })
		assert.Equal(w, before, theirs())
	})
}
