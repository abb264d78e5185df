package install

import (
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/crd"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// planMove replaces the install: the old gates' deletes tear it down in the cluster that it leaves.
func (s situation) planMove() Plan {
	heading := "`up` installs the controller in " + s.cluster.Host + ", and then deletes these objects from the cluster that it leaves:"
	return Plan{Move: true, Forecast: notice(heading, Refs(s.Claim.Entries))}
}

// begun returns the record with all that an `up` may leave behind.
func (s situation) begun() *Record {
	foreign := s.foreign()
	record := s.recordToWrite()
	record.Begin(s.Claim, s.Install.Names)
	record.Consents = consents(s.Request, s.cluster)
	if s.Was != nil && (s.Teardown != s.LastTeardown || record.Teardown != nil) {
		// An `up` that fails leaves its later gates with the old policy.
		record.Teardown = &s.Teardown
	}

	// What is there before the record, or before an adoption, is part of a running install.
	record.Prove(foreign)
	if s.record == nil {
		record.Prove(s.claimed())
	}
	if s.adopts() {
		s.beginAdoption(record)
	}
	record.Displaced = slices.Compact(slices.Sorted(slices.Values(slices.Concat(record.Displaced, s.Takeover.Displaced))))
	return record
}

// planBegin writes the record before anything is made.
func (s situation) planBegin() Plan {
	req, cluster, record := s.Request, s.cluster, s.begun()
	plan := Plan{
		Notices:    append(s.accepted(), s.missingClass(s.willPrune(record))...),
		OlderCRDs:  allows(req, cluster, crd.AllowDowngrade),
		Record:     record,
		Superseded: s.superseded,
		TakeFields: s.claimed(),
	}
	if s.adopts() {
		plan.Adopts, plan.Originals = true, s.adopted(record)
		plan.Notices = append(plan.Notices, s.adoptionNotices()...)
	}
	plan.Forecast = slices.Concat(
		notice("`up` adopts these objects:", slices.Collect(maps.Keys(s.foreign()))),
		notice("once admission works, `up` deletes these objects, unless the pods still use them. Pulumi shows them "+
			"as retained, or not at all, because a gate deletes them:", s.willPrune(record)))
	return plan
}

// recordToWrite returns a copy of the install's record, or a new one.
func (s situation) recordToWrite() *Record {
	if s.record != nil {
		record := s.record.clone()
		record.Unconfirmed = false
		return record
	}
	record := s.cluster.Records.newRecord(s.ID, s.Install.Names, s.superseded)
	// A new install's ID is in no state until its gate has been created.
	record.Unconfirmed = s.Was == nil
	return record
}

// willPrune lists what Finish will delete if the `up` gets that far.
func (s situation) willPrune(record *Record) (refs []manifest.Ref) {
	s.record = record
	dropped, _ := s.removals(slices.DeleteFunc(slices.Clone(record.Objects), func(e Entry) bool {
		return e.Shared || s.wants(e.Ref) || e.Ref == record.originalsRef()
	}))
	for _, removal := range dropped {
		refs = append(refs, removal.Ref)
	}
	return refs
}

// wants reports whether the inputs give an object. The Secret under the chart's name only stands
// for those of the certificates.
func (s situation) wants(ref manifest.Ref) bool {
	return !ref.Same(s.Install.SecretRef()) && slices.ContainsFunc(s.Claim.Entries, func(e Entry) bool { return e.Same(ref) })
}

// planRecreate deletes an object that stands in the way of its own create, which from 4.29 the
// Kubernetes provider refuses. That is for one that the install made but Pulumi never recorded,
// because the reply was lost or the run was killed, and for one that is being replaced and can be spared.
func (s situation) planRecreate() Plan {
	ref, o := s.Blocker, s.cluster.Objects[s.Blocker]
	if o == nil || s.record == nil || !manifest.Ours(o) || !s.owns(ref, o) {
		return Plan{}
	}
	if vital(ref) && (s.record.Entry(ref) == nil || s.record.Proved(ref, o.UID)) {
		return Plan{}
	}
	return Plan{Remove: []Removal{{Ref: ref, UID: o.UID}}}
}

// vital reports whether admission or a load balancer would suffer if the object were away for a
// moment. Pods keep a Secret or a ConfigMap that they have mounted.
func vital(ref manifest.Ref) bool {
	spared := []string{manifest.KindSecret, "ConfigMap", "PodDisruptionBudget", "HorizontalPodAutoscaler", "ServiceMonitor"}
	return !slices.Contains(spared, ref.Kind)
}

// checkWhole refuses to finish an install that lacks what the controller cannot do without.
func (s situation) checkWhole() error {
	var missing []manifest.Ref
	for _, e := range s.Claim.Entries {
		if s.cluster.Objects[e.Ref] == nil && !e.Shared && vital(e.Ref) {
			missing = append(missing, e.Ref)
		}
	}
	if running := s.cluster.Running; running != nil && s.cluster.Objects[mountedSecret(running)] == nil {
		missing = append(missing, mountedSecret(running))
	}
	if len(missing) > 0 || s.cluster.Running == nil || s.record == nil {
		return fmt.Errorf("the cluster lacks part of the install; run `pulumi up --refresh`:%s", manifest.Listed(missing))
	}
	return s.checkAllAdopted()
}

func mountedSecret(running *appsv1.Deployment) manifest.Ref {
	return manifest.CoreRef(manifest.KindSecret, running.Namespace, manifest.PodSecret(running.Spec.Template.Spec))
}

// planFinish prunes what a working install no longer wants, old certificates too, and leaves only
// the claim in the record. Its FinishedRecord is nil if that changes nothing.
func (s situation) planFinish() Plan {
	running := s.cluster.Running
	account := manifest.CoreRef(manifest.KindServiceAccount, running.Namespace, running.Spec.Template.Spec.ServiceAccountName)
	dropped := slices.DeleteFunc(s.inventory(), func(e Entry) bool {
		// The program may have left the service account to someone else, and the pods still need it.
		return s.wants(e.Ref) || e.Same(mountedSecret(running)) || e.Same(account) && !e.Shared
	})
	proven, unproven := s.removals(dropped)

	plan := Plan{TakeFields: s.claimed()}
	plan.Remove = slices.DeleteFunc(proven, func(r Removal) bool { return r.Since != nil && r.Kind != manifest.KindDeployment })
	// Only what the record is about to forget is worth a word: a Secret may just have a similar name.
	plan.Notices = leftAlone(slices.DeleteFunc(unproven, func(ref manifest.Ref) bool { return ref.Kind == manifest.KindSecret }))
	s.commit(&plan)
	finished := s.record.clone()
	finished.Finish(s.Claim, s.claimed())
	if manifest.Digest(finished) != manifest.Digest(s.record) {
		plan.FinishedRecord = finished
	}
	return plan
}
