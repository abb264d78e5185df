package ownership

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Begun returns the record that an `up` writes before it makes anything. It lists all that the `up` may leave behind.
func (in Install) Begun() *Record {
	record := in.Records.newRecord(in.ID, in.Names, in.Superseded)
	if in.Record != nil {
		record = in.Record.Clone()
	}
	// A new install's ID is in no state until its preflight gate has been created.
	record.Unconfirmed = in.Record == nil && in.Previous == nil
	record.Begin(in.Claim, in.Names)

	// An object that is there before the install has written it, or before the record, is part of a running controller.
	record.Prove(in.Foreign())
	if in.Record == nil {
		record.Prove(in.Claimed())
	}
	return record
}

// WillPrune lists what an `up` that has begun with this record deletes at its end.
func (in Install) WillPrune(record *Record) []manifest.Ref {
	in.Record = record
	removals, _ := in.Removals(slices.DeleteFunc(slices.Clone(record.Objects), func(e Entry) bool {
		return e.Shared || in.Wants(e.Ref) || e.Ref == record.OriginalsRef()
	}))
	return RefsOf(removals)
}

// Pruning is the end of an `up` whose pods serve.
type Pruning struct {
	// Remove are the objects that the install no longer wants, old certificates among them.
	Remove  []Removal
	Notices []string
	// Record lists only what the inputs give. It is nil if the cluster's record is like that already.
	Record *Record
}

// Prune says what to delete at the end of an `up`. It refuses if the controller lacks an object that it cannot do without.
func (in Install) Prune() (Pruning, error) {
	if err := cmp.Or(in.CheckUnreadable(), in.CheckCluster(), in.checkWhole()); err != nil {
		return Pruning{}, err
	}
	account := manifest.CoreRef(manifest.KindServiceAccount, in.Running.Namespace, in.Running.Spec.Template.Spec.ServiceAccountName)
	removals, unproven := in.Removals(slices.DeleteFunc(in.Inventory(), func(e Entry) bool {
		// The program may have left the service account to someone else, and the pods still need it.
		return in.Wants(e.Ref) || e.Same(MountedSecret(in.Running)) || e.Same(account) && !e.Shared
	}))
	pruning := Pruning{
		Remove: slices.DeleteFunc(removals, func(r Removal) bool { return r.Since != nil && r.Kind != manifest.KindDeployment }),
		// A Secret is not named, since it may only have a name like that of a certificate.
		Notices: LeftAlone(slices.DeleteFunc(unproven, func(ref manifest.Ref) bool { return ref.Kind == manifest.KindSecret })),
	}
	finished := in.Record.Clone()
	finished.Finish(in.Claim, in.Claimed())
	if manifest.Digest(finished) != manifest.Digest(in.Record) {
		pruning.Record = finished
	}
	return pruning, nil
}

func (in Install) checkWhole() error {
	var missing []manifest.Ref
	for _, e := range in.Entries {
		if in.Objects[e.Ref] == nil && !e.Shared && vital(e.Ref) {
			missing = append(missing, e.Ref)
		}
	}
	if len(missing) > 0 || in.Running == nil || in.Record == nil {
		return fmt.Errorf("the cluster lacks part of the install; run `pulumi up --refresh`:%s", manifest.Listed(missing))
	}
	return in.CheckMountedSecret()
}

// CheckMountedSecret refuses a Deployment whose new pods would wait for ever for their certificate.
func (in Install) CheckMountedSecret() error {
	if in.Running == nil || in.Objects[MountedSecret(in.Running)] != nil {
		return nil
	}
	return fmt.Errorf("the cluster lacks %s, which the Deployment mounts, as it can after `kubectl rollout undo`; run `pulumi up --refresh`",
		MountedSecret(in.Running))
}

// IsLeftover reports whether an object that stands in the way of its own create may be deleted. From 4.29 the
// Kubernetes provider refuses such a create. A leftover is an object that the install made and Pulumi never
// recorded, because the reply was lost or the run was killed, or one that is being replaced and is not vital.
func (in Install) IsLeftover(ref manifest.Ref) bool {
	o := in.Objects[ref]
	if o == nil || in.Record == nil || !in.IsHere() || !manifest.Ours(o) || !in.Owns(ref, o) {
		return false
	}
	return !vital(ref) || in.Record.Entry(ref) != nil && !in.Record.Proved(ref, o.UID)
}

// vital reports whether admission or a load balancer would suffer if the object were away for a
// moment. Pods keep a Secret or a ConfigMap that they have mounted.
func vital(ref manifest.Ref) bool {
	spared := []string{manifest.KindSecret, "ConfigMap", "PodDisruptionBudget", "HorizontalPodAutoscaler", "ServiceMonitor"}
	return !slices.Contains(spared, ref.Kind)
}
