package gate

import (
	"context"
	"slices"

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
	plan:  func(_, _ *PreflightArgs, _ Outputs) (*Outputs, error) { return &Outputs{Recorded: true}, nil },
	pass:  passPreflight,
	stale: unrecorded,
}

// PreflightArgs are what the preflight checks guard.
type PreflightArgs struct {
	manifest.Names
	ClusterName string         `json:"clusterName"`
	Selector    string         `json:"selector"`
	CRDs        []manifest.CRD `json:"crds"`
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
	change := preflight.Change{ID: r.ID, Install: r.manifest(), Claim: r.Claim, CRDs: now.CRDs, Adopt: r.Adopt}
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
		dropped := slices.DeleteFunc(ownership.Refs(record.Objects), func(ref manifest.Ref) bool {
			return slices.ContainsFunc(ownership.Refs(r.Entries), ref.Same) || ref.Kind == manifest.KindNamespace ||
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
	record.Adopting = record.Adopting || adopting && cluster.Running != nil && !manifest.Ours(cluster.Running)
	record.Begin(r.Claim, r.Names)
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

// unrecorded holds for an install that 0.1.0 made, whose record someone has deleted, or that has a new endpoint.
func unrecorded(ctx context.Context, r *run, _ PreflightArgs) (bool, error) {
	if record := r.record(); record != nil || !r.preview {
		return record == nil || record.Endpoint.Source != r.Endpoint.Source, nil
	}
	deployment, err := kube.Get[kube.Meta](ctx, r.Client, r.DeploymentRef())
	return deployment != nil, err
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
