package ownership

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// LabelID holds the ID of the install that wrote an object. It is a stored format.
const LabelID = "awslbc/install-id"

// proof says how sure it is that a live object is the install's.
type proof int

const (
	noProof proof = iota
	// presumed is enough to write to an object: the state lists it, some awslbc component has written it,
	// and no label says that it is another install's.
	presumed
	// proven is enough to delete it.
	proven
)

// proofOf is the one answer to whether a live object is the install's.
func (in Install) proofOf(ref manifest.Ref, o metav1.Object) proof {
	provedByRival := slices.ContainsFunc(in.Rivals, func(r *Record) bool { return r.Proved(ref, o.GetUID()) })
	// An install that is taking this one over has not written every object yet.
	contested := slices.ContainsFunc(in.Rivals, func(r *Record) bool { return in.Record == nil || r.Entry(ref) != nil })
	id, labelled := o.GetLabels()[LabelID]
	// Releases before 0.3.0 wrote no label, and a transform may drop it. The record is then the lock
	// that has kept every other install from writing under this name.
	unlabelled := !labelled && manifest.Ours(o)
	ownLabel := labelled && id == in.ID

	switch {
	case in.Record.Proved(ref, o.GetUID()) && !provedByRival, !contested && (ownLabel || unlabelled && in.Record != nil):
		return proven
	case in.Previous != nil && (unlabelled || ownLabel && manifest.Ours(o)):
		return presumed
	}
	return noProof
}

// Owns reports whether a live object is proven to be the install's, so that the install may delete it.
func (in Install) Owns(ref manifest.Ref, o metav1.Object) bool { return in.proofOf(ref, o) == proven }

// Claimed returns the live objects that the inputs want as their own.
func (in Install) Claimed() Live {
	live := Live{}
	for _, e := range in.Entries {
		if o := in.Objects[e.Ref]; o != nil && !e.Shared && in.Wants(e.Ref) {
			live[e.Ref] = o
		}
	}
	return live
}

// Foreign returns the claimed objects that an `up` may not write to without the user's consent.
func (in Install) Foreign() Live {
	foreign := in.Claimed()
	maps.DeleteFunc(foreign, func(ref manifest.Ref, o *kube.Meta) bool {
		// The record lists another tool's object before the install has written it. Until then the consent is still needed.
		return in.proofOf(ref, o) != noProof && (manifest.Ours(o) || in.MayTakeOver)
	})
	return foreign
}

// Inventory lists all that the install may have in the cluster: what its record and its state list,
// and the Secret of each certificate that it has had.
func (in Install) Inventory() []Entry {
	all := Record{}
	if in.Record != nil {
		all.Add(in.Record.Objects...)
	}
	all.Add(in.Entries...)
	all.Add(in.Certificates(all.Objects)...)
	return all.Objects
}

// Certificates returns the live Secrets that are named as one of the entries, with a digest after it.
func (in Install) Certificates(entries []Entry) (found []Entry) {
	for _, ref := range in.TLSSecrets {
		if slices.ContainsFunc(entries, func(e Entry) bool { return isCertificateOf(e.Ref, ref) }) {
			found = append(found, Entry{Ref: ref})
		}
	}
	return found
}

func isCertificateOf(chartsSecret, secret manifest.Ref) bool {
	digest, ok := strings.CutPrefix(secret.String(), chartsSecret.String()+"-")
	return ok && len(digest) == len(manifest.Digest()) && !strings.Contains(digest, "-")
}

// Removal is a live object that is proven to be the install's.
type Removal struct {
	manifest.Ref
	UID types.UID
	// Shared says that only the install's fields go.
	Shared bool
	// Since is when its deletion began, if it has.
	Since *metav1.Time
}

// Removals divides the entries' live objects into those that may be deleted, and those that stay
// because nothing proves that they are the install's.
func (in Install) Removals(entries []Entry) (removals []Removal, unproven []manifest.Ref) {
	for _, e := range entries {
		switch o := in.Objects[e.Ref]; {
		case o == nil || o.Annotations[manifest.AnnotationPolicy] == "keep":
		case in.Owns(e.Ref, o):
			removals = append(removals, Removal{Ref: e.Ref, UID: o.UID, Shared: e.Shared, Since: o.DeletionTimestamp})
		case !e.Shared:
			unproven = append(unproven, e.Ref)
		}
	}
	return removals, unproven
}

// RefsOf returns the refs of removals.
func RefsOf(removals []Removal) (refs []manifest.Ref) {
	for _, r := range removals {
		refs = append(refs, r.Ref)
	}
	return refs
}

// LeftAlone is the warning that names the objects which stay for want of proof.
func LeftAlone(unproven []manifest.Ref) []string {
	return manifest.Notice("these objects stay, because nothing proves that they are this install's:", unproven)
}
