package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adopt"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// claims are those of this run's components.
var claims ownership.Claims

// survey is what the cluster says of how to register the install. With no cluster it is empty.
type survey struct {
	claim  ownership.Claim
	record *ownership.Record
	live   map[manifest.Ref]*kube.Meta
	// fromChart says that the objects to adopt are a Pulumi Chart's.
	fromChart bool
	// released says that another stack has given the objects up.
	released bool
	// credentials names the fields of each live object that an import would show.
	credentials map[manifest.Ref][]string
}

func claimOf(plan Plan) ownership.Claim {
	claim := ownership.Claim{Owner: string(plan.URN), Endpoint: plan.Connection.Endpoint()}
	for _, child := range plan.Children {
		// CRDs and namespaces are anyone's, and outlive the install.
		if child.Phase != manifest.PhaseFoundation {
			claim.Entries = append(claim.Entries, ownership.Entry{Ref: child.Ref, Shared: child.Shared})
		}
	}
	return claim
}

func (d *Deployment) takeSurvey(ctx context.Context) error {
	d.claim = claimOf(d.Plan)
	if !d.Connection.Live() {
		if d.Connection != nil {
			return nil
		}
		return claims.Stake(d.Provider, d.claim)
	}
	c, err := kube.Connect(d.Connection.Target, d.ctx.DryRun(), d.Log)
	if err == nil {
		if err := claims.Stake(c.Host(), d.claim); err != nil {
			return err
		}
		err = c.Explain(ctx, d.look(ctx, c))
	}
	// Without the record a renamed component is refused, so only the live objects must be had.
	switch needed := slices.ContainsFunc(d.Children, d.needsLive); {
	case err == nil || !needed:
	case d.ctx.DryRun() || d.Connection.SkipsUnreachable():
		d.Log.Warn(fmt.Sprintf("this preview is approximate, because it could not read the live objects: %v", err))
	default:
		return err
	}
	if d.mustFindChart() && len(d.CRDs) == 0 {
		return adopt.ErrChartNotFound
	}
	if d.fromChart && !d.mustFindChart() {
		d.Log.Warn(adopt.ChartNotChecked)
	}
	return d.refuseExposure()
}

func (d *Deployment) look(ctx context.Context, c *kube.Client) error {
	records, err := ownership.Read(ctx, c)
	if err != nil {
		return err
	}
	d.record = records.Of(d.claim, d.Install.Names)
	d.released = slices.ContainsFunc(records.Rivals("", d.claim.Entries), func(r *ownership.Record) bool { return r.Released })
	var refs []manifest.Ref
	for _, child := range d.Children {
		if d.needsLive(child) {
			refs = append(refs, child.Ref)
		}
	}
	d.live, err = kube.GetAll[kube.Meta](ctx, c, refs)
	running := d.live[d.Install.DeploymentRef()]
	d.fromChart = d.Settings.Adopt && (d.record != nil && d.record.FromChart || running != nil && adopt.FromChart(running))
	if err != nil {
		return err
	}
	return d.findCredentials(ctx, c)
}

// chartAliases make the child the successor of a Chart's, so that Pulumi does not delete that.
func (d *Deployment) chartAliases(child render.Child) (aliases []pulumi.Alias) {
	if d.fromChart {
		for _, urn := range adopt.ChartURNs(d.URN, d.Install.ReleaseName, tokens.Type(token(child)), child.Ref) {
			aliases = append(aliases, pulumi.Alias{URN: pulumi.URN(urn)})
		}
	}
	return aliases
}

func (d *Deployment) needsLive(child render.Child) bool { return d.imports(child) || d.injected(child) }

// imports reports whether the child's object may be in the cluster without being in the state.
func (d *Deployment) imports(child render.Child) bool {
	unrecorded := d.Settings.Adopt || d.record != nil && (d.record.Leaving || d.record.Moves(d.claim))
	// A namespace outlives its install, so the next one finds it.
	return (unrecorded || child.Ref.Kind == manifest.KindNamespace) && importable(child)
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
	if live != nil && d.imports(child) {
		opts = append(opts, pulumi.Aliases(d.chartAliases(child)))
		if len(d.credentials[child.Ref]) == 0 {
			opts = append(opts, pulumi.Import(pulumi.ID(child.Ref.ID())))
		}
	}
	// The provider takes a new endpoint for a new cluster, and would create the object again. So for
	// that run the child has another name, under which it is imported, and then gets its own back.
	if record := cmp.Or(d.record, &ownership.Record{Endpoint: d.claim.Endpoint}); importable(child) && record.Moves(d.claim) {
		name += "@" + d.claim.Endpoint.Source
	} else if record.Endpoint.Source != "" {
		opts = append(opts, pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String(name + "@" + record.Endpoint.Source)}}))
	}
	// An injected CA is no drift. But an ignored field is sent as it was last recorded, so an update
	// that happens anyway must carry the CA that the trust gate has just read.
	if d.injected(child) && (live == nil ||
		live.Annotations[manifest.AnnotationInjectCA] != "" && live.Annotations[manifest.AnnotationDigest] == digest(child).V) {
		opts = append(opts, pulumi.IgnoreChanges([]string{"webhooks[*].clientConfig.caBundle"}))
	}
	return name, opts
}

func digest(child render.Child) prop.Value[string] {
	return prop.Leaf[string](child.Object.At("metadata", "annotations", manifest.AnnotationDigest))
}

// formerNames gives the component and each child an alias for each URN that the record knows the
// component by. The children need their own, since a rename that fails moves only some of them.
func (d *Deployment) formerNames() pulumi.ResourceOption {
	owners := cmp.Or(d.record, &ownership.Record{}).Owners
	return pulumi.Transformations([]pulumi.ResourceTransformation{func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		var aliases []pulumi.Alias
		for _, owner := range owners {
			if former := resource.URN(owner); former != d.URN {
				aliases = append(aliases, pulumi.Alias{URN: pulumi.URN(formerURN(former, d.URN, tokens.Type(args.Type), args.Name))})
			}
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
