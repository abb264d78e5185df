package gate

import (
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adopt"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/preflight"
)

const typePreflight = "awslbc:gate:Preflight"

// Preflight refuses what would do harm, and then records what the install is about to own. Its
// delete removes all of that.
var Preflight = Kind[PreflightArgs]{
	Type: typePreflight, Suffix: "preflight", downTo: manifest.PhaseFoundation, previews: true,
	plan:   func(_, _ *PreflightArgs, _ Outputs) (*Outputs, error) { return &Outputs{Recorded: true}, nil },
	pass:   passPreflight,
	reruns: preflightReruns,
	stale:  preflightStale,
}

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

// Owned stands for an install's claim among a gate's arguments, in a form that reads well in a diff.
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

func passPreflight(ctx context.Context, r *run, now PreflightArgs, old *PreflightArgs) error {
	change := preflight.Change{
		ID: r.ID, Install: r.manifest(), Claim: r.Claim, CRDs: now.CRDs, Adopt: r.Adopt,
		Controller: now.Controller, GatewayAPI: now.GatewayAPI, Settings: now.Balancers, Replicas: r.Replicas, Versions: r.Versions,
		Allow: preflight.Allow{Listed: r.Allow, Standing: r.standing, Unknown: r.AllowUnknown && r.preview},
	}
	change.Install.ClusterName, change.Install.Selector = now.ClusterName, now.Selector
	if old != nil {
		change.Was = &old.Names
	}
	cluster, err := preflight.Observe(ctx, r.Client, change)
	if err != nil {
		return err
	}
	if err := preflight.Check(change, cluster); err != nil {
		return refusal{err}
	}
	for _, accepted := range preflight.Accepted(change, cluster) {
		r.Log.Warn(accepted)
	}
	downgrades.Store(r.Owner, preflight.AllowsOlderCRDs(change, cluster))
	if r.preview {
		announcePruning(r)
		return nil
	}
	if err := preflight.AwaitKinds(ctx, r.Client, change); err != nil {
		return err
	}
	return claim(ctx, r, change, cluster)
}

func announcePruning(r *run) {
	if record := r.record(); record != nil {
		kept := ownership.Refs(r.Entries)
		dropped := slices.DeleteFunc(ownership.Refs(record.Objects), func(ref manifest.Ref) bool {
			return slices.ContainsFunc(kept, ref.Same) || ref.Phase() == manifest.PhaseFoundation ||
				ref.Kind == manifest.KindServiceAccount && record.Entry(ref).Shared
		})
		if len(dropped) > 0 {
			r.Log.Warn("once admission works, `up` deletes these objects, unless the pods still use them. Pulumi shows them " +
				"as retained because a gate deletes them:" + manifest.Listed(dropped))
		}
	}
}

func claim(ctx context.Context, r *run, change preflight.Change, cluster preflight.Cluster) error {
	record, inherited := r.record(), preflight.Inherited(change, cluster)
	// What is there before the record, or before an adoption, is part of a running install.
	running := preflight.Foreign(change, cluster)
	adopting := len(running) > 0
	if record == nil {
		record, running = &ownership.Record{ID: r.ID}, cluster.Live
	}
	if !adopting {
		delete(running, r.SecretRef())
	}
	record.Begin(r.Claim, r.Names)
	record.Consents = preflight.Consents(change, cluster)
	if adopting && cluster.Running != nil && !manifest.Ours(cluster.Running) {
		record.Adopting, record.FromChart = true, record.FromChart || adopt.FromChart(cluster.Running)
		if err := inheritRelease(ctx, r, record); err != nil {
			return err
		}
	}
	record.Prove(running)
	if err := record.Save(ctx, r.Client); err != nil {
		return err
	}
	for _, former := range inherited {
		if err := former.Delete(ctx, r.Client); err != nil {
			return err
		}
	}
	delete(cluster.Live, r.SecretRef())
	return ownership.TakeFields(ctx, r.Client, cluster.Live)
}

// inheritRelease disarms Helm, and lists those of the release's objects that the new values do not
// give, so that they go once the adoption has passed.
func inheritRelease(ctx context.Context, r *run, record *ownership.Record) error {
	listed, err := adopt.Disarm(ctx, r.Client, r.Names)
	if err != nil {
		return err
	}
	live, err := kube.GetAll[kube.Meta](ctx, r.Client, slices.DeleteFunc(listed, func(ref manifest.Ref) bool {
		return record.Entry(ref) != nil || ref.Phase() == manifest.PhaseFoundation
	}))
	for ref, o := range live {
		record.Add(ownership.Entry{Ref: ref, UID: o.UID})
	}
	return err
}

// preflightReruns holds when adopt is switched on, and for a new entry of allow, which the checks
// tie to the change that it comes with.
func preflightReruns(old, now Settings, _ Outputs) bool {
	added := slices.ContainsFunc(now.Allow, func(entry string) bool { return !slices.Contains(old.Allow, entry) })
	return added || now.Adopt && !old.Adopt
}

// preflightStale holds for an install that 0.1.0 made, whose record someone has deleted or that has a
// new endpoint, for flags set by hand that the next update would undo, for a controller that
// something else has installed since the checks passed, and for the retry of a change that was allowed.
func preflightStale(ctx context.Context, r *run, now PreflightArgs) (bool, error) {
	running, err := kube.Get[appsv1.Deployment](ctx, r.Client, r.DeploymentRef())
	record := r.record()
	if record == nil {
		return err == nil && (running != nil || !r.preview), err
	}
	if len(record.Consents) > 0 {
		return true, err
	}
	moved := record.Endpoint.Source != r.Endpoint.Source
	if running == nil {
		return moved, err
	}
	edited := !maps.Equal(preflight.SettingsOf(running, nil, nil).Flags, now.Balancers.Flags)
	foreign := !manifest.Ours(running) && !record.Proved(r.DeploymentRef(), running.UID)
	return moved || edited || foreign, nil
}

// afterRetargeting replaces the gate if its new kubeconfig leads to another cluster, so that the
// old gate's delete tears down the install on the old one.
func afterRetargeting(ctx context.Context, r *run, verdict Verdict) (Verdict, error) {
	if r.record() != nil {
		return verdict, nil
	}
	deployment, err := kube.Get[kube.Meta](ctx, r.Client, r.DeploymentRef())
	if err != nil || deployment != nil && manifest.Ours(deployment) && len(r.records.Rivals(r.ID, r.Entries)) == 0 {
		return Update, err
	}
	return Replace, nil
}
