package upstream

import (
	"encoding/json"
	"flag"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// someValues draws values that the API server would store as they are, so that Normalize has only
// nulls and empty values to drop.
func someValues(t *rapid.T) tree {
	name := rapid.Map(rapid.StringMatching(`[a-z]{2,8}`), func(s string) any { return "x" + s })
	boolean := rapid.Bool().AsAny()
	count := rapid.Int64Range(1, 9).AsAny()
	labels := rapid.MapOfN(rapid.StringMatching(`k[a-z]{1,5}`), name, 0, 3).AsAny()
	text := rapid.MapOfN(rapid.StringMatching(`k[a-z]{1,5}`), rapid.StringMatching(`[ -~]{1,20}`).AsAny(), 0, 3).AsAny()
	settings := []struct {
		path  string
		value *rapid.Generator[any]
	}{
		{"nameOverride", name}, {"fullnameOverride", name}, {"ingressClass", name}, {"logLevel", name}, {"watchNamespace", name},
		{"serviceAccount.name", name}, {"image.tag", name}, {"cluster.dnsDomain", name}, {"loadBalancerClass", name},
		{"serviceAccount.create", boolean}, {"rbac.create", boolean}, {"hostNetwork", boolean}, {"enableShield", boolean},
		{"enableServiceMutatorWebhook", boolean}, {"createIngressClassResource", boolean}, {"ingressClassParams.create", boolean},
		{"autoscaling.enabled", boolean}, {"serviceMonitor.enabled", boolean}, {"enableCertManager", boolean},
		{"webhookConfig.disableIngressValidation", boolean}, {"controllerConfig.featureGates.GlobalAcceleratorController", boolean},
		{"replicaCount", count}, {"terminationGracePeriodSeconds", count}, {"podDisruptionBudget.maxUnavailable", count},
		{"defaultTags", labels}, {"podLabels", labels}, {"additionalLabels", labels}, {"env", labels}, {"nodeSelector", labels},
		{"podAnnotations", text}, {"serviceAnnotations", text},
		{"podSecurityContext.fsGroup", rapid.Just[any](nil)}, {"livenessProbe", rapid.Just[any](nil)},
	}
	given := manifest.Object{"clusterName": "demo"}
	for _, setting := range settings {
		if rapid.Bool().Draw(t, "set "+setting.path) {
			given.Set(setting.value.Draw(t, setting.path), strings.Split(setting.path, ".")...)
		}
	}
	return given
}

// undo takes back the documented transformations, and blanks the certificates. It leaves Helm's objects alone otherwise.
func undo(o manifest.Object, ours bool, secretName string) {
	annotations := o.Map("metadata", "annotations")
	delete(annotations, manifest.AnnotationRevision)
	delete(annotations, manifest.AnnotationDigest)
	for _, hook := range o.Items("webhooks") {
		delete(hook.Map("clientConfig"), "caBundle")
		if hook.Text("matchConditions", 0, "expression") == manifest.MutatedServices {
			delete(hook, "matchConditions")
		}
	}
	switch {
	case o["kind"] == manifest.KindSecret:
		delete(o, "data")
		if ours {
			o.Set(secretName, "metadata", "name")
		}
	case o["kind"] == manifest.KindDeployment && ours:
		delete(manifest.Container(o), "lifecycle")
		manifest.CertificateVolume(o)["secretName"] = secretName
		spec := o.Map("spec", "template", "spec")
		spec["terminationGracePeriodSeconds"] = spec["terminationGracePeriodSeconds"].(int64) - manifest.PreStopSeconds
	}
}

// leaves flattens objects. Nulls and empty maps and lists have no leaves.
func leaves(objects []manifest.Object) map[string]any {
	out := map[string]any{}
	for _, o := range objects {
		prop.Walk(prop.FromJSON(o), func(path prop.Path, leaf any) {
			if leaf != nil {
				out[o.Ref().String()+" "+path.String()] = leaf
			}
		})
	}
	return out
}

func TestObjectsEqualThoseOfHelmTemplate(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "20260101"))
	require.NoError(t, flag.Set("rapid.checks", "40"))
	dir, base := chartDir(t), request(t, nil)
	rapid.Check(t, func(t *rapid.T) {
		req := base
		req.Values, req.Namespace = someValues(t), rapid.SampledFrom([]string{"kube-system", "ingress"}).Draw(t, "namespace")
		req.SkipCRDs = rapid.IntRange(0, 9).Draw(t, "crds") > 0
		result, err := render.Render(req)
		require.NoError(t, err)
		again, err := render.Render(req)
		require.NoError(t, err)
		require.Equal(t, result, again)

		ours := objects(result)
		for _, o := range ours {
			undo(o, true, result.Install.Secret)
		}
		require.Equal(t, leaves(helmTemplate(t, dir, req)), leaves(ours))
	})
}

func helmTemplate(t *rapid.T, dir string, req render.Request) (objects []manifest.Object) {
	file, err := json.Marshal(req.Values)
	require.NoError(t, err)
	// A given certificate saves Helm two RSA keys; it is blanked either way.
	cmd := exec.Command("helm", "template", release, dir+"/", "--namespace", req.Namespace.(string), "--values=-", "--kube-version=1.30.0",
		"--set=webhookTLS.caCert=x,webhookTLS.cert=x,webhookTLS.key=x")
	if !req.SkipCRDs {
		cmd.Args = append(cmd.Args, "--include-crds")
	}
	cmd.Stdin = strings.NewReader(string(file))
	output, err := cmd.Output()
	require.NoError(t, err)
	for _, o := range printedObjects(t, output) {
		undo(o, false, "")
		objects = append(objects, o)
	}
	return objects
}

// printedObjects reads what `helm template` printed, with each List flattened.
func printedObjects(t require.TestingT, output []byte) (objects []tree) {
	documents, err := values.Documents(output)
	require.NoError(t, err)
	for _, document := range documents {
		items := []manifest.Object{document}
		if document["kind"] == "List" {
			items = items[0].Items("items")
		}
		for _, o := range items {
			if o.Ref().Name != "" {
				objects = append(objects, o)
			}
		}
	}
	return objects
}
