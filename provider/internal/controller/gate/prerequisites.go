package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	utilversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
)

// prerequisiteTimeout lets a CRD that was made a moment ago become served.
const prerequisiteTimeout = 5 * time.Second

// askedBy names the input that makes the chart render a kind which not every cluster has.
var askedBy = map[string]string{
	"ServiceMonitor":                "serviceMonitor.enabled",
	"Certificate":                   "certificates.certManager",
	"Issuer":                        "certificates.certManager",
	manifest.KindIngressClassParams: "skipCrds",
}

// placedBy names the input that puts an object in another namespace than the install's.
var placedBy = map[string]string{"ServiceMonitor": "serviceMonitor.namespace"}

// awaitKinds refuses objects of a kind that neither the cluster nor the install's own CRDs define. It
// is not for a preview, since the same `up` may bring the CRD.
func (op *operation) awaitKinds(ctx context.Context, crds impact.CRDs) error {
	kinds := slices.DeleteFunc(ownership.Refs(op.Entries), func(ref manifest.Ref) bool {
		group, _, _ := strings.Cut(ref.APIVersion, "/")
		ofGroup := func(crd manifest.CRD) bool { return strings.HasSuffix(crd.Name, "."+group) }
		return group == lbc.GatewayGroup && crds.GatewayAPI != nil || slices.ContainsFunc(crds.OfChart, ofGroup)
	})
	var missing manifest.Ref
	err := op.Wait(ctx, prerequisiteTimeout, func() (string, error) {
		served, err := parallel.Map(kinds, func(kind manifest.Ref) (bool, error) { return op.Serves(ctx, kind) })
		if i := slices.Index(served, false); i >= 0 {
			missing = kinds[i]
			return "the kind " + missing.Kind, err
		}
		return "", err
	})
	if kube.TimedOut(err) {
		return fmt.Errorf("%s: the install has a %s, and the cluster does not serve that kind at %s. Install its CRD first, with "+
			"dependsOn on the component if this program makes it, or change that input", cmp.Or(askedBy[missing.Kind], "values"), missing.Kind, missing.APIVersion)
	}
	return err
}

// awaitNamespaces refuses objects in a namespace that the cluster lacks, other than the install's own.
// Like awaitKinds it is not for a preview.
func (op *operation) awaitNamespaces(ctx context.Context) error {
	var misplaced manifest.Ref
	err := op.Wait(ctx, prerequisiteTimeout, func() (string, error) {
		for _, e := range op.Entries {
			if e.Namespace == "" || e.Namespace == op.Namespace {
				continue
			}
			if namespace, err := kube.Get[kube.Meta](ctx, op.Client, manifest.CoreRef(manifest.KindNamespace, "", e.Namespace)); namespace == nil {
				misplaced = e.Ref
				return "the namespace " + e.Namespace, err
			}
		}
		return "", nil
	})
	if kube.TimedOut(err) {
		return fmt.Errorf("%s: the install has %s, and the cluster has no such namespace. Create it first, with "+
			"dependsOn on the component if this program makes it, or change that input", cmp.Or(placedBy[misplaced.Kind], "values"), misplaced)
	}
	return err
}

func checkKubernetesVersion(text string) error {
	if v, err := utilversion.ParseGeneric(text); err != nil || v.AtLeast(utilversion.MustParseGeneric(manifest.OldestKubernetes)) {
		return err
	}
	return fmt.Errorf("the cluster runs Kubernetes %s, and awslbc needs %s or later for the preStop sleep and the webhook's "+
		"match conditions; upgrade the cluster first", text, manifest.OldestKubernetes)
}
