package gate

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

const typePreflight = "awslbc:gate:Preflight"

// Preflight refuses what would do harm, and then records what the install is about to own. Its
// delete removes all of that.
var Preflight = Kind[PreflightArgs]{
	Type: typePreflight, Suffix: "preflight", earliestPhase: manifest.PhaseFoundation, previews: true,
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
	// lockPause is the longest pause between two attempts. The pause is random, so that two runs do not collide again.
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
func OwnedBy(claim ownership.Claim) Owned {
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

// controller returns what the arguments say of how the controller treats load balancers.
func (args PreflightArgs) controller() impact.Controller {
	return impact.Rendered(args.Balancers, args.ClusterName, args.Namespace)
}

func planPreflight(_, _ *PreflightArgs, before Outputs) (*Outputs, error) {
	before.Recorded = true
	return &before, nil
}

func passPreflight(ctx context.Context, op *operation, now PreflightArgs, old *PreflightArgs) error {
	op.run.noteStep(op.preview)
	op.outputs.FirstRole = cmp.Or(op.before.FirstRole, op.Identity.Location)
	op.Previous = nil
	if old != nil {
		op.Previous = &old.Names
	}
	approved, err := op.approve(ctx, proposal{previous: old, next: now})
	for attempt := 1; errors.Is(err, ownership.ErrTaken) && attempt < lockAttempts; attempt++ {
		if err = retry.Sleep(ctx, rand.N(lockPause)); err == nil {
			approved, err = op.approve(ctx, proposal{previous: old, next: now})
		}
	}
	if err != nil {
		return err
	}
	op.run.guard.accept(approved)
	if approved.adopts {
		op.outputs.Attempts++
	}
	if !op.preview {
		op.outputs.Cluster, op.outputs.PreviousAllowEntries = approved.Install.UID, op.Allow
	}
	return nil
}

// preflightReruns holds when adopt is switched on, when the entries of allow change, which the checks
// tie to the change that they come with, for a new teardown policy, which the record must have first,
// and for a new location of the role.
func preflightReruns(old, now Shared, _ Outputs) bool {
	newPolicy := old.Install != nil && now.Install != nil && old.Install.Teardown != now.Install.Teardown
	newRole := old.Settings.Identity.Location != now.Settings.Identity.Location
	return !slices.Equal(old.Settings.Allow, now.Settings.Allow) || newPolicy || newRole || now.Settings.Adopt && !old.Settings.Adopt
}

// comparePreflight asks for a run if the record or the cluster is not as the last run left it, and for a replacement if the install moves.
func comparePreflight(ctx context.Context, op *operation, now PreflightArgs) (_ Verdict, err error) {
	var in ownership.Install
	if snapshot := op.run.Snapshot; snapshot != nil {
		in = ownership.Identify(op.Subject, *snapshot)
	} else if in, err = ownership.Observe(ctx, op.Client, op.Subject, crd.Refs(now.CRDs)...); err != nil {
		return Same, err
	}
	if err := in.CheckUnreadable(); err != nil {
		return Same, refuse(err)
	}
	if op.retargeted && in.IsNewCluster() {
		return Replace, op.checkMove(ctx)
	}
	drift := in.Drift(crd.Refs(now.CRDs), op.preview)
	if drift == "" && adoption.CanBeUndone(in) {
		// Each attempt at an adoption starts afresh.
		drift = "the adoption has not finished"
	}
	if in.IsHere() {
		op.warn(impact.MissingClass(in, nil)...)
	}
	return op.updateFor(drift), nil
}

// refreshPreflight stops a refresh that would drop the install's objects from the state because it looks for them
// in another cluster. If the cluster cannot be read, the refresh of the objects themselves reports that.
func refreshPreflight(ctx context.Context, op *operation) ([]string, error) {
	// The cluster's UID decides, if the state has one. That takes one read, which an identity with few rights can make too.
	if op.Cluster != "" {
		system, _ := kube.Get[kube.Meta](ctx, op.Client, ownership.NamespaceRef(metav1.NamespaceSystem))
		if system == nil {
			return nil, nil
		}
		return nil, refuse(ownership.Identify(op.Subject, ownership.Snapshot{UID: system.UID, Host: op.Host()}).CheckCluster())
	}
	if in, err := ownership.Observe(ctx, op.Client, op.Subject); err == nil {
		return nil, refuse(in.CheckCluster())
	}
	return nil, nil
}
