package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// claims are those of this run's components.
var claims install.Claims

// survey is what the cluster says of how to register the install. With no cluster it is empty.
type survey struct {
	// client has taken it, and still has its connection.
	client    *kube.Client
	claim     install.Claim
	placement install.Placement
	live      install.Live
	// credentials names the fields of each live object that an import would show.
	credentials map[manifest.Ref][]string
}

func claimOf(plan Plan) install.Claim {
	claim := install.Claim{Owner: string(plan.URN), Endpoint: plan.Connection.Endpoint()}
	for _, child := range plan.Children {
		claim.Entries = append(claim.Entries, install.Entry{Ref: child.Ref, Shared: child.Shared})
	}
	claim.Entries = install.Deletable(claim.Entries)
	return claim
}

// request returns what the component knows, as a question for install.Decide.
func (d *Deployment) request(command install.Command) install.Request {
	preview := d.ctx.DryRun()
	return install.Request{
		Command:   command,
		Preview:   preview,
		Overrides: install.FromEnvironment(),
		Change: install.Change{
			Install: d.Install, Claim: d.claim, CRDs: d.CRDs, Settings: d.balancers.V,
			Adopt: d.Settings.Adopt, Allow: d.Settings.Allowance(preview),
		},
	}
}

func (d *Deployment) takeSurvey(ctx context.Context) error {
	d.claim = claimOf(d.Plan)
	// If the record cannot be read, the endpoint is taken to be the last run's.
	d.placement.FormerSource = d.claim.Endpoint.Source
	switch {
	case d.Connection == nil:
		return cmp.Or(claims.Stake(d.Provider, d.claim), d.announce(d.Provider))
	case d.rendersYAML():
		return nil
	}
	c, err := kube.Connect(d.Connection.Target, d.ctx.DryRun(), d.Log)
	if err != nil {
		return d.doWithout(err)
	}
	if err := claims.Stake(c.Host(), d.claim); err != nil {
		return err
	}

	req := d.request(install.Register)
	cluster := install.Observe(ctx, c, req)
	decision := install.Decide(req, cluster)
	switch {
	case decision.State == install.Unknown:
		return d.doWithout(decision.Refusal)
	case decision.Refusal != nil:
		return decision.Refusal
	}
	if decision.State == install.Absent {
		if err := d.announce(c.Host()); err != nil {
			return err
		}
	}
	for _, notice := range decision.Notices {
		d.Log.Warn(notice)
	}
	c.Labels, d.client = d.Labels, c
	d.placement, d.live, d.session.Snapshot = decision.Placement, cluster.Objects, &cluster
	if d.placement.Adopts {
		d.session.Takeover = d.takeover(ctx, c, cluster)
	}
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
	return claims.Announce(cluster, d.request(install.Register).Change)
}

// doWithout says whether the run can go on with a cluster that could not be read. A refresh or a
// destroy may run the program too, so it is left to the preflight gate to stop an `up`.
func (d *Deployment) doWithout(unread error) error {
	switch {
	case !d.Settings.Adopt && !slices.ContainsFunc(d.Children, d.needsLive):
	case d.ctx.DryRun() && d.session.WarnOfPermissions(d.ctx.Context(), d.Log, unread):
	case d.ctx.DryRun() || d.Connection.SkipsUnreachable():
		d.Log.Warn(fmt.Sprintf("this preview is approximate, because it could not read the live objects: %v", unread))
	default:
		return unread
	}
	return nil
}
