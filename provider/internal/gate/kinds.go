package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// kindPatience lets a CRD that was made a moment ago become served.
const kindPatience = 5 * time.Second

// askedBy names the input that makes the chart render a kind which not every cluster has.
var askedBy = map[string]string{
	"ServiceMonitor":                "serviceMonitor.enabled",
	"Certificate":                   "certificates.certManager",
	"Issuer":                        "certificates.certManager",
	manifest.KindIngressClassParams: "skipCrds",
}

// awaitKinds refuses objects of a kind that neither the cluster nor the install's own CRDs define. It
// is not for a preview, since the same `up` may bring the CRD.
func awaitKinds(ctx context.Context, c *kube.Client, change install.Change) error {
	var missing manifest.Ref
	err := c.Wait(ctx, kindPatience, func() (string, error) {
		for _, e := range change.Claim.Entries {
			group, _, _ := strings.Cut(e.APIVersion, "/")
			if group == lbc.GatewayGroup && change.GatewayAPI != nil || slices.ContainsFunc(change.CRDs, func(crd manifest.CRD) bool { return strings.HasSuffix(crd.Name, "."+group) }) {
				continue
			}
			if served, err := c.Serves(ctx, e.Ref); !served {
				missing = e.Ref
				return "the kind " + e.Kind, err
			}
		}
		return "", nil
	})
	if kube.TimedOut(err) {
		return fmt.Errorf("%s: the install has a %s, and the cluster does not serve that kind at %s. Install its CRD first, with "+
			"dependsOn on the component if this program makes it, or change that input", cmp.Or(askedBy[missing.Kind], "values"), missing.Kind, missing.APIVersion)
	}
	return err
}
