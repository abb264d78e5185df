package deploy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// findCredentials looks through the live objects that could be imported.
func (d *Deployment) findCredentials(ctx context.Context, c *kube.Client) error {
	wanted := map[manifest.Ref]manifest.Object{}
	for _, child := range d.Children {
		if d.imports(child) && d.live[child.Ref] != nil && !d.foreignNamespace(child) {
			wanted[child.Ref] = child.Object
		}
	}
	live, err := kube.GetAll[map[string]any](ctx, c, slices.Collect(maps.Keys(wanted)))
	d.credentials = map[manifest.Ref][]string{}
	for ref, o := range live {
		d.credentials[ref] = credential.In(*o, wanted[ref])
	}
	return err
}

// refuseExposure stops a run that has no way to take in an object with a credential. Pulumi shows
// and stores an import as the cluster has it, with nothing marked secret. A create that applies
// over the object reads nothing back in plain text, but only the user can switch that on.
func (d *Deployment) refuseExposure() error {
	var lines []string
	for ref, names := range d.credentials {
		if len(names) > 0 && d.outsideState(d.live[ref]) {
			lines = append(lines, fmt.Sprintf("\n  %s: %s", ref, strings.Join(names, ", ")))
		}
	}
	if len(lines) == 0 || d.Connection.Upserts() {
		return nil
	}
	slices.Sort(lines)
	return fmt.Errorf("this run would import objects that hold secrets, and Pulumi shows and stores an import in plain text:%s\n"+
		"Nothing has changed. Until an `up` has passed, run with %s=true, which has the Kubernetes provider apply over them instead",
		strings.Join(lines, ""), kube.EnvUpsert)
}

// outsideState reports whether a live object is sure to need an import. Where it is not sure, and
// the object does need one, its create fails with the same advice.
func (d *Deployment) outsideState(live *kube.Meta) bool {
	switch {
	case d.placement.NewEndpoint:
		return true
	case !d.mayTakeOver():
		return false
	}
	return !manifest.Ours(live) || d.placement.Released
}
