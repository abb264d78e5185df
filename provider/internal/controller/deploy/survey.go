package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/certs"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
)

// survey is what the cluster says of how to register the install. With no cluster it is empty.
type survey struct {
	// client is the one that took the survey.
	client    *kube.Client
	claim     ownership.Claim
	placement ownership.Placement
	live      ownership.Live
	// credentials names the fields of each live object that an import would show.
	credentials map[manifest.Ref][]string
}

func claimOf(plan Plan) ownership.Claim {
	claim := ownership.Claim{Owner: string(plan.URN), Endpoint: plan.Connection.Endpoint()}
	for _, child := range plan.Children {
		claim.Entries = append(claim.Entries, ownership.Entry{Ref: child.Ref, Shared: child.Shared})
	}
	claim.Entries = ownership.Deletable(claim.Entries)
	return claim
}

// subject describes the install. It has its ID and its cluster once the preflight gate has been registered.
func (d *Deployment) subject() ownership.Subject {
	return ownership.Subject{
		ID: d.id.V, Cluster: d.cluster, Names: d.Install.Names, Scope: d.Install.Scope, Claim: d.claim, MayTakeOver: d.mayTakeOver(),
	}
}

// Observe starts to read the install, so that the round trip overlaps the component's other questions to the cluster.
// Their answers may change some flags and webhooks, but not which objects the plan has.
func Observe(ctx *pulumi.Context, plan Plan) func() (ownership.Install, error) {
	subject := (&Deployment{Plan: plan, survey: survey{claim: claimOf(plan)}}).subject()
	return parallel.Start(func() (in ownership.Install, err error) {
		if !plan.Connection.Live() {
			return in, nil
		}
		c, err := kube.Connect(plan.Connection.Target, ctx.DryRun(), plan.Log)
		if err != nil {
			return in, err
		}
		return ownership.Observe(ctx.Context(), c, subject, crd.Refs(plan.CRDs)...)
	})
}

// Served reads the certificate that the pods served when the run began.
func (d *Deployment) Served() certs.Served {
	return certs.ServedBy(d.ctx.Context(), d.client, cmp.Or(d.run.Snapshot, &ownership.Snapshot{}).Running)
}

func (d *Deployment) takeSurvey(ctx context.Context) error {
	d.claim = claimOf(d.Plan)
	// If the record cannot be read, the endpoint is taken to be the last run's.
	d.placement.FormerSource = d.claim.Endpoint.Source
	switch {
	case d.Connection == nil:
		return cmp.Or(d.Registry.Claims.Stake(d.Provider, d.claim), d.announce(d.Provider))
	case d.rendersYAML():
		return nil
	}
	c, err := kube.Connect(d.Connection.Target, d.ctx.DryRun(), d.Log)
	if err != nil {
		return d.doWithout(err)
	}
	if err := d.Registry.Claims.Stake(c.Host(), d.claim); err != nil {
		return err
	}

	in, err := d.Observed()
	if err != nil {
		return d.doWithout(err)
	}
	in = in.ByClaim()
	if d.placement, err = in.Place(); err != nil {
		return err
	}
	if in.Record == nil && in.Running == nil && len(in.Rivals) == 0 {
		if err := d.announce(c.Host()); err != nil {
			return err
		}
	}
	c.Labels, d.client = d.Labels, c
	d.live, d.run.Snapshot = in.Objects, &in.Snapshot
	d.surveyOldOwner(c, in)
	if err := d.findCredentials(ctx, c); err != nil {
		return d.doWithout(c.Explain(ctx, err))
	}
	return d.refuseExposure()
}

// announce refuses a new controller that cannot run beside another new one of the program.
func (d *Deployment) announce(cluster string) error {
	if !d.known() {
		return nil
	}
	return d.Registry.Newcomers.Add(cluster, d.claim.Owner, impact.Rendered(d.balancers.V, d.Install.ClusterName, d.Install.Namespace))
}

// doWithout returns nil if the run can go on although the cluster could not be read. A refresh or a destroy may run the
// program too, so it is left to the preflight gate to stop an `up`.
func (d *Deployment) doWithout(unread error) error {
	switch {
	case !d.mayTakeOver() && !slices.ContainsFunc(d.Children, d.needsLive):
	case d.ctx.DryRun():
		d.run.WarnUnchecked(d.ctx.Context(), d.Log, unread)
	case d.Connection.SkipsUnreachable():
		d.Log.Warn(fmt.Sprintf("going on without the live objects, because skipUpdateUnreachable is set: %v", unread))
	default:
		return unread
	}
	return nil
}
