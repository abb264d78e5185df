package install

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// LabelID holds the ID of the install that wrote an object. It is a stored format.
const LabelID = "awslbc/install-id"

// owns reports whether there is proof that this very install made or adopted a live object.
func (s situation) owns(ref manifest.Ref, o metav1.Object) bool {
	provedByRival := slices.ContainsFunc(s.rivals, func(r *Record) bool { return r.Proved(ref, o.GetUID()) })
	listedByRival := slices.ContainsFunc(s.rivals, func(r *Record) bool { return r.Entry(ref) != nil })
	id, labelled := o.GetLabels()[LabelID]
	switch {
	case provedByRival:
		return false
	case s.record.Proved(ref, o.GetUID()):
		return true
	case listedByRival || len(s.rivals) > 0 && s.record == nil:
		// An install that is taking this one over has not written every object yet.
		return false
	case labelled:
		return id == s.ID
	}
	// Releases before 0.3.0 wrote no label, and a transform may drop it. The record is then the lock
	// that has kept every other install from writing under this name.
	return s.record != nil && manifest.Ours(o)
}

// madeByThisStack reports whether an `up` may write to a live object without adopting it. That
// takes less than a delete does: the state lists the object, and nothing says that it is another's.
func (s situation) madeByThisStack(o metav1.Object) bool {
	id, labelled := o.GetLabels()[LabelID]
	return s.Was != nil && manifest.Ours(o) && (!labelled || id == s.ID)
}

// claimed returns the live objects that the inputs want as their own. The Secret under the chart's
// name is not among them: it is never written to, only deleted after an adoption.
func (s situation) claimed() Live {
	live := Live{}
	for _, e := range s.Claim.Entries {
		if o := s.cluster.Objects[e.Ref]; o != nil && !e.Shared && e.Ref != s.Install.SecretRef() {
			live[e.Ref] = o
		}
	}
	return live
}

// foreign returns the claimed objects that are not yet this install's.
func (s situation) foreign() Live {
	foreign := s.claimed()
	maps.DeleteFunc(foreign, func(ref manifest.Ref, o *kube.Meta) bool {
		if s.Command == Destroy && !s.Unretained {
			return s.owns(ref, o)
		}
		// An adoption that is under way needs adopt until it has written the object.
		taken := s.record.Proved(ref, o.UID) && (s.Adopt || manifest.Ours(o))
		return taken || s.madeByThisStack(o)
	})
	return foreign
}

// inventory lists all that the install may have in the cluster: what its record and its state list,
// and the Secret of each certificate that it has had.
func (s situation) inventory() []Entry {
	all := Record{}
	if s.record != nil {
		all.Add(s.record.Objects...)
	}
	all.Add(s.Claim.Entries...)
	all.Add(s.certificates(all.Objects)...)
	return all.Objects
}

// certificates returns the live Secrets that are named as one of the entries, with a digest after it.
func (s situation) certificates(entries []Entry) (found []Entry) {
	for _, ref := range s.cluster.TLSSecrets {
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

// removals sorts the entries' live objects into those that may be deleted, the phases backwards,
// and those that stay for want of proof.
func (s situation) removals(entries []Entry) (proven []Removal, unproven []manifest.Ref) {
	for _, e := range entries {
		switch o := s.cluster.Objects[e.Ref]; {
		case o == nil || o.Annotations[manifest.AnnotationPolicy] == "keep":
		case s.owns(e.Ref, o):
			proven = append(proven, Removal{Ref: e.Ref, UID: o.UID, Shared: e.Shared, Since: o.DeletionTimestamp})
		case !e.Shared:
			unproven = append(unproven, e.Ref)
		}
	}
	slices.SortStableFunc(proven, func(a, b Removal) int { return int(b.Phase() - a.Phase()) })
	return proven, unproven
}

// leftAlone names the objects that stay for want of proof.
func leftAlone(unproven []manifest.Ref) []string {
	return notice("these objects stay, because nothing proves that this install made or adopted them:", unproven)
}
