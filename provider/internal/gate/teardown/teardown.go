// Package teardown removes what an install owns, in a safe order, from whatever state it was left in.
package teardown

import (
	"context"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/rollout"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

// leaseName is the controller's leader-election lock, which it makes and never deletes.
const leaseName = "aws-load-balancer-controller-leader"

// released holds the IDs of the installs that this run has applied the policy to.
var released sync.Map

// Request asks for a teardown down to a phase. Each gate asks for all that was made after it, so
// the first to be deleted does the work of those that a failed `up` never made.
type Request struct {
	ID      string
	Install manifest.Install
	// Entries are the objects that Pulumi's state lists, for a cluster that has lost its record.
	Entries  []ownership.Entry
	Settings Settings
	DownTo   manifest.Phase
}

// A plan is what a teardown has to do.
type plan struct {
	release, handBack bool
	remove            []ownership.Entry
}

// decide plans a teardown. running is the live Deployment, or nil.
func decide(req Request, records ownership.Records, running *appsv1.Deployment) (p plan) {
	record := records.ByID(req.ID)
	if record == nil {
		if len(records.Rivals(req.ID, req.Entries)) > 0 {
			return plan{}
		}
		record = &ownership.Record{}
	}
	// An adoption that never reached the pods leaves the controller to whatever installed it.
	untouched := record.Adopting && running != nil && !manifest.Ours(running)
	neverServed := record.ID != "" && !record.Worked() && (running == nil || running.Status.AvailableReplicas == 0)
	p.handBack = untouched
	p.release = !untouched && !neverServed && (running != nil || !record.Leaving)

	all := ownership.Record{Objects: slices.Clone(record.Objects)}
	all.Add(req.Entries...)
	all.Add(ownership.Entry{Ref: webhook.CanaryRef(req.Install.Names)})
	for _, e := range all.Objects {
		if e.Phase() >= req.DownTo && (!untouched || e.UID == "") {
			p.remove = append(p.remove, e)
		}
	}
	return p
}

func neighbours(req Request, records ownership.Records) bool {
	return slices.ContainsFunc(records, func(r *ownership.Record) bool { return r.ID != req.ID && r.Namespace == req.Install.Namespace })
}

// Run tears down. It can be run again after any failure.
func Run(ctx context.Context, c *kube.Client, req Request, records ownership.Records) error {
	running, err := kube.Get[appsv1.Deployment](ctx, c, req.Install.DeploymentRef())
	if err != nil {
		return err
	}
	p, record := decide(req, records, running), records.ByID(req.ID)
	if _, done := released.Load(req.ID); p.release && !done {
		if err := Release(ctx, c, req.Install, req.Settings); err != nil {
			return err
		}
		released.Store(req.ID, true)
	}
	if record != nil && !record.Leaving {
		record.Leaving = true
		if err := record.Save(ctx, c); err != nil {
			return err
		}
	}
	if p.handBack {
		if err := rollout.CancelDrain(ctx, c, req.Install.Names); err != nil {
			return err
		}
	}
	entries, err := withSecrets(ctx, c, p.remove)
	if err != nil {
		return err
	}
	if err := remove(ctx, c, entries, nil); err != nil {
		return err
	}
	if req.DownTo <= manifest.PhaseDeployment && !neighbours(req, records) {
		if err := AfterPods(ctx, c, req.Install.Names); err != nil {
			return err
		}
	}
	if req.DownTo == manifest.PhaseFoundation && record != nil {
		return record.Delete(ctx, c)
	}
	return nil
}

// AfterPods waits for a Deployment that is being deleted, and removes what its pods leave.
func AfterPods(ctx context.Context, c *kube.Client, in manifest.Names) error {
	if err := awaitGone(ctx, c, in.DeploymentRef()); err != nil {
		return err
	}
	lease := manifest.Ref{APIVersion: "coordination.k8s.io/v1", Kind: "Lease", Namespace: in.Namespace, Name: leaseName}
	live, err := kube.GetAll[kube.Meta](ctx, c, []manifest.Ref{in.DeploymentRef(), lease})
	if err != nil || live[lease] == nil || live[in.DeploymentRef()] != nil {
		return err
	}
	return c.Delete(ctx, lease, live[lease].UID)
}
