package deploy

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

func (d *Deployment) needsLive(child render.Child) bool { return d.imports(child) || d.injected(child) }

// imports reports whether the child's object may be in the cluster without being in the state.
func (d *Deployment) imports(child render.Child) bool {
	// A namespace outlives its install, so the next one finds it.
	return (d.placement.Imports || child.Ref.Kind == manifest.KindNamespace) && importable(child)
}

// foreignNamespace reports whether the child is a namespace that someone else has made. It is used as it is.
func (d *Deployment) foreignNamespace(child render.Child) bool {
	live := d.live[child.Ref]
	return child.Ref.Kind == manifest.KindNamespace && live != nil && !manifest.Ours(live)
}

func importable(child render.Child) bool {
	return !child.Shared && child.Phase != manifest.PhaseSecret
}

// injected reports whether cert-manager keeps the child's caBundles up to date.
func (d *Deployment) injected(child render.Child) bool {
	return d.Install.Certificate != "" && child.Phase == manifest.PhaseWebhooks
}

// identity returns the child's name, and the options that depend on what the cluster has.
func (d *Deployment) identity(child render.Child) (name string, opts []pulumi.ResourceOption) {
	name, live := d.URN.Name()+"-"+child.Name, d.live[child.Ref]
	// From 4.29 the provider refuses to create an object that exists. Importing one that is already
	// in state under this name does nothing. One that holds a credential is never imported; see refuseExposure.
	if live != nil && d.imports(child) && len(d.credentials[child.Ref]) == 0 && d.earlierStepsExist() {
		opts = append(opts, pulumi.Import(pulumi.ID(child.Ref.ID())))
	}
	// The provider takes a new endpoint for a new cluster, and would create the object again. So for
	// that run the child has another name, under which it is imported, and then gets its own back.
	if importable(child) && d.placement.Moving {
		name += "@" + d.claim.Endpoint.Source
	} else if former := d.placement.FormerSource; former != "" {
		opts = append(opts, pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String(name + "@" + former)}}))
	}
	// After a failed move to another cluster, or an attempt that was undone, the engine would update an object that is not
	// there. A new install ID or a new attempt number therefore forces a replacement, which creates the object.
	if d.missing(child) {
		opts = append(opts, pulumi.ReplaceOnChanges([]string{
			prop.Path{"metadata", "labels", ownership.LabelID}.String(),
			prop.Path{"metadata", "annotations", manifest.AnnotationAttempt}.String(),
		}))
	}
	// An injected CA is no drift. But an ignored field is sent as it was last recorded, so an update
	// that happens anyway must carry the CA that the trust gate has just read.
	if d.injected(child) && (live == nil || d.differsOnlyInCA(child, live)) {
		opts = append(opts, pulumi.IgnoreChanges([]string{"webhooks[*].clientConfig.caBundle"}))
	}
	return name, opts
}

// earlierStepsExist reports whether the state has all that the next child depends on. The engine imports
// whatever --target says, and writes a state that it then refuses to read if it has skipped one of those.
func (d *Deployment) earlierStepsExist() bool {
	if d.ctx.DryRun() {
		return true
	}
	return d.id.V != "" && !slices.ContainsFunc(d.lastStep, func(r pulumi.Resource) bool {
		custom, isCustom := r.(pulumi.CustomResource)
		if !isCustom {
			return false
		}
		id, err := prop.Await[string](d.ctx.Context(), custom.ID().ToStringOutput())
		return err != nil || id.V == ""
	})
}

// missing reports whether the cluster is known not to have the child. The Secret's name is not known
// before the certificate is, so it goes by the Deployment that would mount it.
func (d *Deployment) missing(child render.Child) bool {
	cluster := d.run.Snapshot
	if cluster != nil && child.Phase == manifest.PhaseSecret {
		return cluster.Running == nil
	}
	return cluster != nil && cluster.Objects[child.Ref] == nil
}

func (d *Deployment) differsOnlyInCA(child render.Child, live *kube.Meta) bool {
	return live.Annotations[manifest.AnnotationInjectCA] != "" &&
		live.Annotations[manifest.AnnotationDigest] == digest(child).V &&
		live.Labels[ownership.LabelID] == d.id.V
}

func digest(child render.Child) prop.Value[string] {
	return prop.Leaf[string](child.Object.At("metadata", "annotations", manifest.AnnotationDigest))
}

// formerNames gives the component and each child an alias for each URN that the record knows the
// component by. The children need their own, since a rename that fails moves only some of them.
func (d *Deployment) formerNames() pulumi.ResourceOption {
	return pulumi.Transformations([]pulumi.ResourceTransformation{func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		var aliases []pulumi.Alias
		for _, former := range d.placement.FormerOwners {
			aliases = append(aliases, pulumi.Alias{URN: pulumi.URN(formerURN(resource.URN(former), d.URN, tokens.Type(args.Type), args.Name))})
		}
		if aliases == nil {
			return nil
		}
		return &pulumi.ResourceTransformationResult{Props: args.Props, Opts: append(slices.Clip(args.Opts), pulumi.Aliases(aliases))}
	}})
}

func formerURN(former, component resource.URN, typ tokens.Type, name string) resource.URN {
	if typ == component.Type() {
		return former
	}
	return resource.NewURN(former.Stack(), former.Project(), former.QualifiedType(), typ, former.Name()+strings.TrimPrefix(name, component.Name()))
}
