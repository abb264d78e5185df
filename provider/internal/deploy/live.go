package deploy

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/render"
)

// lookUp reads the live objects that liveOptions needs. Most programs need none.
func (d *Deployment) lookUp() (map[manifest.Ref]manifest.Object, error) {
	var refs []manifest.Ref
	for _, child := range d.Children {
		if d.adoptable(child) || d.injected(child) {
			refs = append(refs, child.Ref)
		}
	}
	if len(refs) == 0 || !d.Connection.Live() {
		return nil, nil
	}

	existing, err := gate.Look(d.ctx.Context(), *d.Connection, d.ctx.DryRun(), d.Log, refs)
	if err != nil && d.ctx.DryRun() {
		d.Log.Warn(fmt.Sprintf("this preview is approximate, because it could not read the live objects: %v", err))
		return nil, nil
	}
	live := map[manifest.Ref]manifest.Object{}
	for _, o := range existing {
		live[o.Ref()] = o
	}
	return live, err
}

func (d *Deployment) adoptable(child render.Child) bool {
	return d.Settings.Adopt && !child.Shared && child.Phase != manifest.PhaseSecret
}

// injected reports whether cert-manager keeps the child's caBundles up to date.
func (d *Deployment) injected(child render.Child) bool {
	return d.Install.Certificate != "" && child.Phase == manifest.PhaseWebhooks
}

// liveOptions returns the options that depend on what the cluster has.
func (d *Deployment) liveOptions(child render.Child) (opts []pulumi.ResourceOption) {
	live := d.live[child.Ref]
	// From 4.29 the provider refuses to create an object that exists. Importing one that is already
	// in state under this name does nothing.
	if live != nil && d.adoptable(child) {
		opts = append(opts, pulumi.Import(pulumi.ID(child.Ref.ID())))
	}
	// An injected CA is no drift. But an ignored field is sent as it was last recorded, so an update
	// that happens anyway must carry the CA that the trust gate has just read.
	if d.injected(child) {
		current := live.Annotation(manifest.AnnotationInjectCA) != "" &&
			live.Annotation(manifest.AnnotationDigest) == digest(child)
		if current || live == nil {
			opts = append(opts, pulumi.IgnoreChanges([]string{"webhooks[*].clientConfig.caBundle"}))
		}
	}
	return opts
}

func digest(child render.Child) any {
	return prop.Reveal(child.Object.At("metadata", "annotations", manifest.AnnotationDigest))
}
