package ownership

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// A record is a ConfigMap in kube-system, because the install's own namespace may not exist yet.
// These names are a stored format.
const (
	labelRecord = "awslbc/install"
	dataKey     = "install"
	// annotationReleased is how a person says that a record's stack is gone, or is giving the install up.
	annotationReleased = "awslbc/released"
)

// ErrTaken says that another run has the record's name, or has taken the record's place.
var ErrTaken = errors.New("another run has just claimed this install, so this one has stopped; run `pulumi up` again to learn whose it is")

// stored says where a record is kept.
type stored struct {
	name string
	// uid and version are those of the ConfigMap as it was read. They are empty if there was none.
	uid     types.UID
	version string
}

func (r *Record) ref() manifest.Ref {
	return manifest.CoreRef("ConfigMap", metav1.NamespaceSystem, r.stored.name)
}

func recordName(in manifest.Names) string { return "awslbc-" + in.Namespace + "." + in.ReleaseName }

// newRecord names a record for its release, so that of two runs that create it at once only one can.
func (records Records) newRecord(id string, in manifest.Names, superseded Records) *Record {
	record := &Record{ID: id, Gates: map[string]string{}, stored: stored{name: recordName(in)}}
	holder := records.find(func(r *Record) bool { return r.stored.name == record.stored.name })
	switch {
	case slices.Contains(superseded, holder):
		record.stored = holder.stored
	case holder != nil:
		// That install has other objects, and a record keeps its name for life.
		record.stored.name += "." + strings.ToLower(id)
	}
	return record
}

// ReadRecords returns the cluster's records. One that cannot be read lists nothing, and CheckUnreadable
// says whether that matters.
func ReadRecords(ctx context.Context, c *kube.Client) (records Records, err error) {
	kind := manifest.CoreRef("ConfigMap", metav1.NamespaceSystem, "")
	configMaps, err := kube.List[corev1.ConfigMap](ctx, c, kind, kube.Selector{Labels: labelRecord})
	for _, m := range configMaps {
		r, err := decodeRecord(m)
		if err != nil {
			// No install has this ID.
			r = &Record{ID: "unreadable " + m.Name, stored: stored{name: m.Name}, unreadable: err}
		}
		records = append(records, r)
	}
	return records, err
}

// decodeRecord reads the record of any release.
func decodeRecord(m *corev1.ConfigMap) (*Record, error) {
	r := &Record{
		Gates:    map[string]string{},
		Released: m.Annotations[annotationReleased] == "true",
		stored:   stored{name: m.Name, uid: m.UID, version: m.ResourceVersion},
	}
	if err := json.Unmarshal([]byte(m.Data[dataKey]), r); err != nil || len(r.Owners) == 0 || !resource.URN(r.owner()).IsValid() {
		return nil, fmt.Errorf("awslbc's record in ConfigMap %s/%s cannot be read; delete it, and run `pulumi up` on its stack, "+
			"which writes it again", m.Namespace, m.Name)
	}
	r.Objects = Deletable(r.Objects)
	return r, nil
}

// Save writes the record. It writes over another install's only if that is exactly as it was when
// it was judged to yield, and otherwise returns ErrTaken.
func (r *Record) Save(ctx context.Context, c *kube.Client) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	fill := func(m *corev1.ConfigMap) {
		// A policy that asks for a label refuses an update without it too.
		for key, value := range c.Labels {
			metav1.SetMetaDataLabel(&m.ObjectMeta, key, value)
		}
		metav1.SetMetaDataLabel(&m.ObjectMeta, labelRecord, r.ReleaseName)
		m.Data = map[string]string{dataKey: string(data)}
	}
	ref := r.ref()
	if r.stored.uid == "" {
		m := corev1.ConfigMap{TypeMeta: metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind}, ObjectMeta: metav1.ObjectMeta{Name: ref.Name}}
		fill(&m)
		if created, err := c.Create(ctx, ref, m); created || err != nil {
			return err
		}
	}

	found := false
	err = kube.Edit(ctx, c, ref, func(m *corev1.ConfigMap) error {
		found = true
		live, err := decodeRecord(m)
		switch {
		case err != nil:
			return err
		case live.ID != r.ID && m.ResourceVersion != r.stored.version:
			return ErrTaken
		case live.ID != r.ID:
			delete(m.Annotations, annotationReleased)
		}
		fill(m)
		return nil
	})
	if err == nil && !found {
		return ErrTaken
	}
	return err
}

// Delete removes the record, unless another install's has taken its place.
func (r *Record) Delete(ctx context.Context, c *kube.Client) error {
	m, err := kube.Get[corev1.ConfigMap](ctx, c, r.ref())
	if m == nil {
		return err
	}
	live, err := decodeRecord(m)
	if err != nil || live.ID != r.ID {
		return err
	}
	return live.deleteUnchanged(ctx, c)
}

func (r *Record) deleteUnchanged(ctx context.Context, c *kube.Client) error {
	return c.DeleteIf(ctx, r.ref(), metav1.Preconditions{UID: &r.stored.uid, ResourceVersion: &r.stored.version})
}

// Lock saves the record and deletes those that it supersedes. Installs of different names can want
// the same objects too, so a new record is withdrawn, with ErrTaken, if a rival has appeared beside it.
func (r *Record) Lock(ctx context.Context, c *kube.Client, superseded Records) error {
	if err := r.Save(ctx, c); err != nil {
		return err
	}
	for _, other := range superseded {
		if err := other.deleteUnchanged(ctx, c); err != nil {
			return err
		}
	}
	if !r.Unconfirmed {
		return nil
	}
	records, err := ReadRecords(ctx, c)
	if err != nil || len(records.Rivals(r.ID, r.Objects)) == 0 {
		return err
	}
	return cmp.Or(r.Delete(ctx, c), ErrTaken)
}

// Confirm makes a new install's lock final, given the ID that the engine has stored.
func Confirm(ctx context.Context, c *kube.Client, id string) error {
	records, err := ReadRecords(ctx, c)
	record := records.ByID(id)
	if record == nil {
		return cmp.Or(err, ErrTaken)
	}
	record.Unconfirmed = false
	return record.Save(ctx, c)
}

// NoteGate records which gate of a type is the latest, so that the delete of the one that it
// replaces removes nothing.
func NoteGate(ctx context.Context, c *kube.Client, id, gateType, gateID string) error {
	records, err := ReadRecords(ctx, c)
	record := records.ByID(id)
	if record == nil || record.Gates[gateType] == gateID {
		return err
	}
	record.Gates[gateType] = gateID
	return record.Save(ctx, c)
}

// OriginalsRef identifies the Secret beside the record that holds the objects as another tool had them.
func (r *Record) OriginalsRef() manifest.Ref {
	return manifest.CoreRef(manifest.KindSecret, metav1.NamespaceSystem, r.stored.name+".originals")
}

// CheckUnreadable refuses if a record that cannot be read may be this install's, or may list its objects.
// An install that has its own record needs no other.
func (in Install) CheckUnreadable() error {
	if in.Record != nil {
		return nil
	}
	madeByAnotherInstall := slices.ContainsFunc(slices.Collect(maps.Values(in.Foreign())), func(o *kube.Meta) bool { return manifest.Ours(o) })
	for _, r := range in.Records {
		// A record's name has its release, its ID, or both.
		mayBeOwn := r.stored.name == recordName(in.Names) || in.ID != "" && strings.HasSuffix(r.stored.name, strings.ToLower(in.ID))
		if r.unreadable != nil && (mayBeOwn || madeByAnotherInstall && len(in.Rivals) == 0) {
			return r.unreadable
		}
	}
	return nil
}
