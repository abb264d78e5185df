package ownership

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Record is an install's lock and inventory, kept in the cluster.
// Its JSON form is a stored format.
type Record struct {
	// ID is the resource ID of the install's preflight gate, so only one stack's state has it.
	ID string `json:"id"`
	// Owners are the URNs that the component has had since an `up` last finished. The last is the latest.
	Owners []string `json:"owners"`
	manifest.Names
	Objects []Entry `json:"objects"`
	// Gates has the ID of the latest gate of each type. A gate that was replaced finds another ID here, and deletes nothing.
	Gates map[string]string `json:"gates,omitempty"`
	// Endpoint is that of the Kubernetes provider.
	Endpoint kube.Endpoint `json:"endpoint"`
	// Unconfirmed is set until the stack's state has the ID. Any other install may take the place of such a record.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// These are set from the start of an adoption, a teardown or a change of endpoint until an `up` finishes.
	Moving   bool `json:"moving,omitempty"`
	Adopting bool `json:"adopting,omitempty"`
	Leaving  bool `json:"leaving,omitempty"`
	// Committed says that the adoption can no longer be undone, and Associates that it makes a Pod Identity association.
	Committed  bool `json:"committed,omitempty"`
	Associates bool `json:"associates,omitempty"`
	// Displaced are the URNs of the resources that stood for the objects before an adoption, such as a Chart's children.
	Displaced []string `json:"displaced,omitempty"`
	// Consents has a digest of the change that each entry of allow was added for, until an `up` finishes.
	Consents map[string]string `json:"consents,omitempty"`
	// Teardown is a new policy that not every gate has yet, until an `up` finishes.
	Teardown *Teardown `json:"teardown,omitempty"`
	// ProvenOnAWS is a digest of the pods and the permissions that last passed the check of their access to AWS.
	ProvenOnAWS string `json:"provenOnAws,omitempty"`

	Released bool `json:"-"`
	stored   stored
	// unreadable is set if the ConfigMap does not hold a record.
	unreadable error
}

// Teardown has the fields of the Controller's input teardown.
type Teardown struct {
	Policy         string `json:"policy"`
	TimeoutSeconds int64  `json:"timeoutSeconds"`
}

// Entry is one of an install's objects.
type Entry struct {
	manifest.Ref
	// Shared says that the object is someone else's, and only some of its fields are the install's.
	Shared bool `json:"shared,omitempty"`
	// UID is set once the object has been part of a working install.
	UID types.UID `json:"uid,omitempty"`
}

// Records are those of all installs in a cluster.
type Records []*Record

// ByID returns a record, or nil.
func (records Records) ByID(id string) *Record {
	return records.find(func(r *Record) bool { return r.ID == id })
}

func (records Records) find(matches func(*Record) bool) *Record {
	if i := slices.IndexFunc(records, matches); i >= 0 {
		return records[i]
	}
	return nil
}

// Clone returns a copy that can be edited.
func (r *Record) Clone() *Record {
	cloned := *r
	cloned.Owners, cloned.Objects, cloned.Gates = slices.Clone(r.Owners), slices.Clone(r.Objects), maps.Clone(r.Gates)
	return &cloned
}

// Entry returns the record's entry for an object, or nil.
func (r *Record) Entry(ref manifest.Ref) *Entry {
	if i := slices.IndexFunc(r.Objects, func(e Entry) bool { return e.Same(ref) }); i >= 0 {
		return &r.Objects[i]
	}
	return nil
}

// Add lists more objects. For one that is listed already, the new entry says whether it is shared.
func (r *Record) Add(entries ...Entry) {
	for _, e := range entries {
		if listed := r.Entry(e.Ref); listed != nil {
			listed.Ref, listed.Shared = e.Ref, e.Shared
		} else {
			r.Objects = append(r.Objects, e)
		}
	}
}

// Prove notes that the live objects are part of a working install.
func (r *Record) Prove(live Live) {
	for ref, o := range live {
		if e := r.Entry(ref); e != nil {
			e.UID = o.UID
		}
	}
}

// Proved reports whether that very object has been part of a working install. A nil record has none.
func (r *Record) Proved(ref manifest.Ref, uid types.UID) bool {
	return r != nil && r.Entry(ref) != nil && r.Entry(ref).UID == uid
}

// Worked reports whether the install has ever served. It is false for a nil record.
func (r *Record) Worked() bool {
	return r != nil && slices.ContainsFunc(r.Objects, func(e Entry) bool { return e.Kind == manifest.KindDeployment && e.UID != "" })
}

// Refs returns the refs of entries.
func Refs(entries []Entry) (refs []manifest.Ref) {
	for _, e := range entries {
		refs = append(refs, e.Ref)
	}
	return refs
}

// Deletable drops the entries that no install deletes, whatever an earlier release has stored.
// Namespaces and CRDs hold other people's objects.
func Deletable(entries []Entry) []Entry {
	return slices.DeleteFunc(entries, func(e Entry) bool { return e.Phase() == manifest.PhaseFoundation })
}

// Begin adds a claim to the record, and keeps all that an `up` which fails may leave behind.
func (r *Record) Begin(claim Claim, in manifest.Names) {
	r.Names = in
	r.Owners = append(slices.DeleteFunc(r.Owners, func(urn string) bool { return urn == claim.Owner }), claim.Owner)
	r.Moving = r.Moves(claim)
	r.Endpoint = claim.Endpoint
	r.Add(claim.Entries...)
}

// Finish reduces the record to the claim, at the end of an `up`.
func (r *Record) Finish(claim Claim, live Live) {
	r.Owners, r.Objects = []string{claim.Owner}, slices.Clone(claim.Entries)
	r.Moving, r.Leaving = false, false
	r.Adopting, r.Committed, r.Associates = false, false, false
	r.Consents, r.Teardown = nil, nil
	r.Prove(live)
}

// Moves reports whether the Kubernetes provider takes the claim's cluster for another than the record's.
func (r *Record) Moves(claim Claim) bool {
	return r.Moving || claim.Endpoint.Replaces(r.Endpoint)
}

// CheckRivals refuses to write over the objects of another install.
func (in Install) CheckRivals() error {
	if len(in.Rivals) == 0 {
		return nil
	}
	rival := in.Rivals[0]
	shared := manifest.Listed(overlap(in.Entries, rival.Objects))
	if sameStack(rival.owner(), in.Owner) && rival.owner() != in.Owner {
		return sharing(rival.owner(), shared)
	}
	replaced := ""
	if rival.owner() == in.Owner {
		replaced = "If that is this very stack, the preflight gate cannot be replaced: leave out --replace, or run " +
			"`pulumi state untaint` on it. Otherwise the first stack has the same name in another backend.\n"
	}
	return fmt.Errorf("these objects belong to %s:%s\n%s%s. If that stack's state is lost or no longer has the component, run "+
		"`kubectl annotate configmap --namespace %s %s %s=true` and set `adopt: true`",
		Describe(rival.owner()), shared, replaced, TwoControllersAdvice, rival.ref().Namespace, rival.ref().Name, annotationReleased)
}
