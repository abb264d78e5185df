package gatewayapi

import (
	"context"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// ReadCRDs returns the live CRDs of the Gateway API, and those with which the controller extends it.
func ReadCRDs(ctx context.Context, c *kube.Client) (crds []CRD, err error) {
	var refs []manifest.Ref
	for _, group := range []string{lbc.GatewayGroup, lbc.GatewayAWSGroup} {
		resources, err := c.Resources(ctx, group)
		if err != nil {
			return nil, err
		}
		for _, resource := range resources {
			refs = append(refs, manifest.CRDRef(resource.Plural+"."+group))
		}
	}
	live, err := kube.GetAll[CRD](ctx, c, refs)
	for _, crd := range live {
		crds = append(crds, *crd)
	}
	return crds, err
}
