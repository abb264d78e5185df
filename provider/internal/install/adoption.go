package install

import (
	"maps"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/dropped"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/helm"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// An adoption is a transaction, and this file has its three plans. It begins by saving the objects as
// they are. Until it commits, it only edits those and adds others, and the old owner's claim stays
// whole: Helm's records, or a Chart's place in the state. So it can be undone by restoring what it
// has edited and deleting what it has added. It commits in the last gate, when all checks have passed.
// check_adoption.go has its refusals.

// Takeover is what only the component can find out about an install that it is to adopt, since it
// takes the chart or the stack's state.
type Takeover struct {
	// Err is set if a read failed.
	Err     error
	Dropped dropped.Report
	// Displaced are the URNs of other resources of the stack that stand for the objects, such as a Chart's children.
	Displaced []string
}

// Undo gives an install back to its old owner.
type Undo struct {
	// Record has the Originals.
	Record *Record
	// First goes before the pods roll back: webhooks that only the new pods serve, and a role that only they are to have.
	First []Removal
	// Dissociated says that Pulumi has deleted the Pod Identity association that the adoption made.
	Dissociated bool
	// CRDs says that no other install uses the CRDs, so that awslbc's marks go from those too.
	CRDs bool
}

// Commit makes an adoption final.
type Commit struct {
	Helm helm.Release
	// Objects lose the annotations by which Helm would take them for its own.
	Objects []manifest.Ref
}

// reversible reports whether an adoption has begun, and can still be undone. One that a release before
// 0.3.0 began has no Originals, and so is final once it has reached the pods.
func (s situation) reversible() bool {
	r := s.record
	return r != nil && r.Adopting && !r.Committed && (r.Entry(r.originalsRef()) != nil || s.runsForeignPods())
}

// adopts reports whether an `up` is an attempt at an adoption. A working install that takes in one more object is none.
func (s situation) adopts() bool {
	foreign := s.foreign()
	return s.reversible() || s.Adopt && len(foreign) > 0 && (!s.record.Worked() || foreign[s.Install.DeploymentRef()] != nil)
}

// beginAdoption adds to the record what the adopted install has besides the claimed objects, so that
// it goes at the commit: its certificates, and those of Helm's objects that the inputs do not give.
func (s situation) beginAdoption(record *Record) {
	record.Adopting, record.Committed = true, false
	record.Associates = record.Associates || s.Identity.PodIdentity && s.keepsAccount() && !s.cluster.PodIdentity.Associated
	record.Add(Entry{Ref: record.originalsRef()})

	inherited := slices.DeleteFunc(s.cluster.Helm.Refs(), func(ref manifest.Ref) bool {
		return s.wants(ref) || ref.Phase() == manifest.PhaseFoundation
	})
	if record.Entry(s.Install.SecretRef()) != nil {
		inherited = append(inherited, s.Install.SecretRef())
	}
	for _, e := range s.certificates(s.Claim.Entries) {
		if o := s.cluster.Objects[e.Ref]; manifest.Ours(o) && o.Labels[LabelID] != s.ID {
			inherited = append(inherited, e.Ref)
		}
	}
	for _, ref := range inherited {
		if o := s.cluster.Objects[ref]; o != nil {
			record.Add(Entry{Ref: ref})
			record.Prove(Live{ref: o})
		}
	}
}

// adopted lists the live objects that an attempt may edit, and did not make itself.
func (s situation) adopted(record *Record) []manifest.Ref {
	return slices.DeleteFunc(slices.Collect(maps.Keys(s.claimed())), func(ref manifest.Ref) bool {
		return !record.Proved(ref, s.cluster.Objects[ref].UID)
	})
}

// commit adds the end of an adoption to the plan that finishes an `up`. The record says first that
// there is no way back, and the next `up` finishes what a killed one has left.
func (s situation) commit(plan *Plan) {
	if !s.record.Adopting {
		return
	}
	plan.Record = s.record.clone()
	plan.Record.Committed = true
	plan.Commit = &Commit{Helm: s.cluster.Helm, Objects: slices.Collect(maps.Keys(s.claimed()))}
}

// planUndo gives the install back. After a failure it keeps the record, the Originals and the new
// certificate, which the stack's state still has. Those go with the preflight gate. The other gates
// leave all to that one, since only by then has Pulumi deleted a Pod Identity association.
func (s situation) planUndo() Plan {
	final := s.Command == Destroy
	if final && s.Leaver.DownTo != manifest.PhaseFoundation {
		return Plan{}
	}
	added := slices.DeleteFunc(append(s.inventory(), Entry{Ref: CanaryRef(s.Install.Names)}), func(e Entry) bool {
		return e.UID != "" || !final && e.Kind == manifest.KindSecret
	})
	removals, _ := s.removals(added)

	plan := Plan{Undo: &Undo{Record: s.record, Dissociated: final && s.record.Associates, CRDs: s.alone()}}
	for _, r := range removals {
		if r.Shared || r.Phase() == manifest.PhaseWebhooks {
			plan.Undo.First = append(plan.Undo.First, r)
		} else {
			plan.Remove = append(plan.Remove, r)
		}
	}
	if final {
		plan.DropRecord = s.record
		plan.Farewell = "the adoption is undone, and the controller is its old owner's"
	}
	return plan
}

// alone reports whether the cluster has no other install of awslbc's.
func (s situation) alone() bool {
	return !slices.ContainsFunc(s.cluster.Records, func(r *Record) bool { return r.ID != s.ID })
}
