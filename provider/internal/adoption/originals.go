package adoption

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

// Originals are the objects of an install as its old owner last had them. While an adoption can be
// undone they are kept beside its record, in a Secret since they may hold credentials.
type Originals map[manifest.Ref]manifest.Object

// originalsKey holds the objects as a JSON list. It is a stored format.
const originalsKey = "objects"

// savedOriginals returns the objects that are kept for a record, which may be nil.
func savedOriginals(ctx context.Context, c *kube.Client, record *ownership.Record) (Originals, error) {
	saved := Originals{}
	if record == nil {
		return saved, nil
	}
	secret, err := kube.Get[corev1.Secret](ctx, c, record.OriginalsRef())
	if secret == nil || secret.Labels[ownership.LabelID] != record.ID {
		return saved, err
	}
	var objects []manifest.Object
	if err := json.Unmarshal(secret.Data[originalsKey], &objects); err != nil {
		return nil, fmt.Errorf("%s, which holds the install as it was before its adoption, is damaged", record.OriginalsRef())
	}
	for _, o := range objects {
		saved[o.Ref()] = o
	}
	return saved, nil
}

// readOriginals returns each of the objects that exists: the saved copy if an attempt to adopt has
// left its edits in the live one, and otherwise the live one, which the old owner may have changed since.
func readOriginals(ctx context.Context, c *kube.Client, record *ownership.Record, refs []manifest.Ref) (Originals, error) {
	originals, err := savedOriginals(ctx, c, record)
	if err != nil {
		return nil, err
	}
	live, err := kube.GetAll[manifest.Object](ctx, c, slices.AppendSeq(slices.Clone(refs), maps.Keys(originals)))
	maps.DeleteFunc(originals, func(ref manifest.Ref, _ manifest.Object) bool { return live[ref] == nil })
	for ref, o := range live {
		saved := originals[ref]
		madeByAnAttempt := saved == nil && record != nil && o.Text("metadata", "labels", ownership.LabelID) == record.ID
		if !madeByAnAttempt && !wasEdited(*o, saved) {
			originals[ref] = *o
		}
	}
	return originals, err
}

// wasEdited reports whether a live object is the saved one, and has been written by awslbc since.
func wasEdited(live, saved manifest.Object) bool {
	writes := func(o manifest.Object) (entries []any) {
		for _, entry := range o.Items("metadata", "managedFields") {
			if manager := entry.Text("manager"); manager == manifest.FieldManager || manager == kube.EditManager {
				entries = append(entries, entry)
			}
		}
		return entries
	}
	return saved != nil && live.Text("metadata", "uid") == saved.Text("metadata", "uid") && !reflect.DeepEqual(writes(live), writes(saved))
}

// saveOriginals keeps a copy of the objects, before an attempt to adopt them writes to any.
func saveOriginals(ctx context.Context, c *kube.Client, r *ownership.Record, refs []manifest.Ref) error {
	originals, err := readOriginals(ctx, c, r, refs)
	if err != nil {
		return err
	}
	data, err := json.Marshal(slices.Collect(maps.Values(originals)))
	if err != nil {
		return err
	}
	ref := r.OriginalsRef()
	return c.Apply(ctx, ref, corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: ref.Name, Labels: map[string]string{ownership.LabelID: r.ID}},
		Data:       map[string][]byte{originalsKey: data},
	})
}
