package gate

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/teardown"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

const typePreflight = "awslbc:gate:Preflight"

// Preflight refuses what would do harm, and then records what the install is about to own. Its
// delete removes all of that.
var Preflight = Kind[PreflightArgs]{
	Type: typePreflight, Suffix: "preflight", downTo: manifest.PhaseFoundation, previews: true,
	plan: planPreflight, pass: passPreflight, reruns: preflightReruns, compare: comparePreflight, refresh: refreshPreflight,
	reasons: reasons{
		onChange: "checks that the change harms no load balancer, and nothing that is not this install's",
		onRename: "records the component's new name in the cluster",
		onDrift:  "checks the install again, since its record or the cluster is not as the last run left it",
	},
}

const (
	// lockAttempts is how often a first run tries for the lock. The loser of a race finds the winner at its next attempt.
	lockAttempts = 5
	// lockPause is the longest pause between two attempts. A random one parts runs that have both withdrawn.
	lockPause = 500 * time.Millisecond
)

// PreflightArgs are what the preflight checks guard.
type PreflightArgs struct {
	manifest.Names
	ClusterName string             `json:"clusterName"`
	Selector    string             `json:"selector"`
	CRDs        []manifest.CRD     `json:"crds"`
	Controller  string             `json:"controller"`
	GatewayAPI  *gatewayapi.Source `json:"gatewayApi"`
	Balancers   risk.Settings      `json:"loadBalancerSettings"`
	Owned
}

// Owned stands for an install's claim among a gate's arguments.
type Owned struct {
	Owner string `json:"owner"`
	// Deletes lists what teardown deletes, although Pulumi shows it as retained.
	Deletes []string `json:"deletesAtTeardown"`
}

// OwnedBy describes a claim.
func OwnedBy(claim install.Claim) Owned {
	owned := Owned{Owner: claim.Owner}
	for _, e := range claim.Entries {
		if e.Shared {
			owned.Deletes = append(owned.Deletes, "the role annotation of "+e.String())
		} else {
			owned.Deletes = append(owned.Deletes, e.String())
		}
	}
	return owned
}

// ask returns a request with the arguments in it.
func (args PreflightArgs) ask(r *run, command install.Command) install.Request {
	req := r.request(command)
	req.Install.ClusterName, req.Install.Selector = args.ClusterName, args.Selector
	req.CRDs, req.Controller = args.CRDs, args.Controller
	req.GatewayAPI, req.Settings = args.GatewayAPI, args.Balancers
	return req
}

func (args PreflightArgs) rendered() *install.Rendered {
	return &install.Rendered{Settings: args.Balancers, ClusterName: args.ClusterName}
}

func planPreflight(_, _ *PreflightArgs, before Outputs) (*Outputs, error) {
	return &Outputs{Recorded: true, Cluster: before.Cluster, Standing: before.Standing, FirstRole: before.FirstRole, Attempts: before.Attempts}, nil
}

func passPreflight(ctx context.Context, r *run, now PreflightArgs, old *PreflightArgs) error {
	r.session.changing.Store(true)
	r.outputs.FirstRole = cmp.Or(r.before.FirstRole, r.Identity.Location)
	req := now.ask(r, install.Up)
	req.Was = nil
	if old != nil {
		req.Was, req.WasRendered = &old.Names, old.rendered()
	}
	g := &r.session.guard
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.change = &req

	for attempt := 1; ; attempt++ {
		cluster, err := begin(ctx, r, req)
		if err == nil {
			g.passed(cluster)
			if !r.preview {
				r.outputs.Cluster, r.outputs.Standing = cluster.UID, r.Allow
			}
		}
		if !errors.Is(err, install.ErrTaken) || attempt == lockAttempts {
			return err
		}
		if err := retry.Sleep(ctx, rand.N(lockPause)); err != nil {
			return err
		}
	}
}

// begin judges a change and, unless this is a preview, records it. It returns the cluster as it was before.
func begin(ctx context.Context, r *run, req install.Request) (install.Snapshot, error) {
	plan, cluster, err := r.decide(ctx, req)
	if err != nil {
		return cluster, err
	}
	r.announce(plan)
	if plan.Adopts {
		r.outputs.Attempts = r.before.Attempts + 1
	}
	if r.preview {
		r.session.began(plan.OlderCRDs, nil)
		return cluster, nil
	}
	if err := errors.Join(awaitKinds(ctx, r.Client, req.Change), awaitNamespaces(ctx, r.Client, req.Change)); err != nil {
		return cluster, err
	}
	now := plan
	if plan.Adopts {
		now.TakeFields = nil
	}
	if err := r.carryOut(ctx, now, teardown.Patience{}); err != nil {
		return cluster, err
	}
	r.session.began(plan.OlderCRDs, func(ctx context.Context) (err error) {
		if plan.Record.Unconfirmed {
			err = install.Confirm(ctx, r.Client, r.ID)
		}
		if plan.Adopts && err == nil {
			err = r.attempt(ctx, plan)
		}
		return r.Explain(ctx, err)
	})
	return cluster, nil
}

// preflightReruns holds when adopt is switched on, when the entries of allow change, which the checks
// tie to the change that they come with, for a new teardown policy, which the record must have first,
// and for a new location of the role.
func preflightReruns(old, now Shared, _ Outputs) bool {
	newPolicy := old.Install != nil && now.Install != nil && old.Install.Teardown != now.Install.Teardown
	newRole := old.Settings.Identity.Location != now.Settings.Identity.Location
	return !slices.Equal(old.Settings.Allow, now.Settings.Allow) || newPolicy || newRole || now.Settings.Adopt && !old.Settings.Adopt
}

// comparePreflight needs no read of its own, since nothing has been written since the component's.
func comparePreflight(ctx context.Context, r *run, now PreflightArgs) (Verdict, error) {
	req, cluster := now.ask(r, install.Compare), r.session.Snapshot
	if cluster == nil {
		cluster = new(install.Observe(ctx, r.Client, req))
	}
	plan, err := planFor(req, *cluster)
	if plan.Move && r.DefaultProvider && !r.former.Settings.DefaultProvider {
		return Replace, refuseLostProvider(r.Host())
	}
	r.announce(plan)
	if plan.Move {
		return Replace, checkDeparture(ctx, r)
	}
	return r.updateFor(plan.Drift), err
}

// refreshPreflight stops a refresh that would drop the install's objects from the state because it
// looks for them in another cluster. One that cannot be read is for the objects' own refresh to report.
func refreshPreflight(ctx context.Context, r *run) ([]string, error) {
	if _, _, err := r.decide(ctx, r.request(install.Refresh)); errors.As(err, &refusal{}) {
		return nil, err
	}
	return nil, nil
}
