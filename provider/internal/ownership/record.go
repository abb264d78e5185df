// Package ownership decides which install an object belongs to.
//
// Pulumi never deletes the component's objects: two of its resources can stand for one object, and
// deleting the old one would delete what the new one owns. Each install keeps a record in the cluster
// instead, and only the gates delete, by that record.
package ownership

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

const (
	labelRecord = "awslbc/install"
	dataKey     = "install"
	// annotationReleased is how a person says that a record's stack is gone, or is giving the install up.
	annotationReleased = "awslbc/released"
)

// Record is what the cluster knows of an install. Its JSON form is a stored format.
type Record struct {
	// ID is the resource ID of the install's preflight gate, so only one stack's state has it.
	ID string `json:"id"`
	// Owners are the URNs that the component has had since an `up` last finished. The last is the latest.
	Owners []string `json:"owners"`
	manifest.Names
	Objects []Entry `json:"objects"`
	// Gates has the ID of the latest gate of each type. One that was replaced finds another's.
	Gates map[string]string `json:"gates,omitempty"`
	// Endpoint is that of the Kubernetes provider.
	Endpoint kube.Endpoint `json:"endpoint"`
	// These are set from the start of an adoption, a teardown or a change of endpoint until an `up` finishes.
	Moving   bool `json:"moving,omitempty"`
	Adopting bool `json:"adopting,omitempty"`
	Leaving  bool `json:"leaving,omitempty"`
	// FromChart says that the objects which are being adopted were a Pulumi Chart's.
	FromChart bool `json:"fromChart,omitempty"`
	// Consents has a digest of the change that each entry of allow was added for, until an `up` finishes.
	Consents map[string]string `json:"consents,omitempty"`
	// ProvenOnAWS is a digest of the pods and the permissions that last passed the check of their access to AWS.
	ProvenOnAWS string `json:"provenOnAws,omitempty"`

	Released bool `json:"-"`
	uid      types.UID
}

// Entry is one of an install's objects.
type Entry struct {
	manifest.Ref
	// Shared says that the object is someone else's, and only some of its fields are the install's.
	Shared bool `json:"shared,omitempty"`
	// UID is set once the object has been part of a working install.
	UID types.UID `json:"uid,omitempty"`
}

// Ref identifies the ConfigMap of the record with that ID. It is in kube-system because the
// install's own namespace may not exist yet.
func Ref(id string) manifest.Ref {
	return manifest.CoreRef("ConfigMap", metav1.NamespaceSystem, "awslbc-"+strings.ToLower(id))
}

// Records are those of all installs in a cluster.
type Records []*Record

// Read returns the cluster's records.
func Read(ctx context.Context, c *kube.Client) (records Records, err error) {
	maps, err := kube.List[corev1.ConfigMap](ctx, c, manifest.CoreRef("ConfigMap", metav1.NamespaceSystem, ""), kube.Selector{Labels: labelRecord})
	for _, m := range maps {
		r, err := decode(m)
		if err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, err
}

func decode(m *corev1.ConfigMap) (*Record, error) {
	r := &Record{Released: m.Annotations[annotationReleased] == "true", uid: m.UID, Gates: map[string]string{}}
	if err := json.Unmarshal([]byte(m.Data[dataKey]), r); err != nil || len(r.Owners) == 0 {
		return nil, fmt.Errorf("awslbc's record in ConfigMap %s/%s is damaged; delete it, and run `pulumi up` on its stack", m.Namespace, m.Name)
	}
	return r, nil
}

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

// Save writes the record. The gates of an install run one at a time, so it has one writer.
func (r *Record) Save(ctx context.Context, c *kube.Client) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	ref := Ref(r.ID)
	return c.Apply(ctx, ref, corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: ref.Name, Labels: map[string]string{labelRecord: r.ReleaseName}},
		Data:       map[string]string{dataKey: string(data)},
	})
}

// Delete removes a record that was read from the cluster.
func (r *Record) Delete(ctx context.Context, c *kube.Client) error {
	return c.Delete(ctx, Ref(r.ID), r.uid)
}

// Entry returns the record's entry for an object, or nil.
func (r *Record) Entry(ref manifest.Ref) *Entry {
	if i := slices.IndexFunc(r.Objects, func(e Entry) bool { return e.Same(ref) }); i >= 0 {
		return &r.Objects[i]
	}
	return nil
}

// Add lists more objects, and takes the word of the new entries on which are shared.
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

// Worked reports whether the install has ever served.
func (r *Record) Worked() bool {
	return slices.ContainsFunc(r.Objects, func(e Entry) bool { return e.Kind == manifest.KindDeployment && e.UID != "" })
}

// Live holds the objects that a cluster has.
type Live = map[manifest.Ref]*kube.Meta

// Refs returns the refs of entries.
func Refs(entries []Entry) (refs []manifest.Ref) {
	for _, e := range entries {
		refs = append(refs, e.Ref)
	}
	return refs
}
