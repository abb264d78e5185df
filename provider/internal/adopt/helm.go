package adopt

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// helmRecordKey holds a revision of a release, as base64 of gzipped JSON.
const helmRecordKey = "release"

func helmRecords[T any](ctx context.Context, c *kube.Client, kind string, in manifest.Names) ([]*T, error) {
	return kube.List[T](ctx, c, manifest.CoreRef(kind, in.Namespace, ""), kube.Selector{Labels: "owner=helm,name=" + in.ReleaseName})
}

// Disarm edits Helm's records of the release so that an uninstall passes and deletes nothing, as
// that of a helm.v3.Release must later in the same run. It returns the objects of the last revision.
func Disarm(ctx context.Context, c *kube.Client, in manifest.Names) (objects []manifest.Ref, err error) {
	if others, err := helmRecords[kube.Meta](ctx, c, "ConfigMap", in); err != nil || len(others) > 0 {
		return nil, errors.Join(err, errors.New("adopt: Helm keeps this release in ConfigMaps, where awslbc cannot stop an uninstall. "+
			"Make its owner forget it without one, delete those ConfigMaps, and run `up` again; see "+Docs))
	}
	records, err := helmRecords[kube.Meta](ctx, c, manifest.KindSecret, in)
	for _, record := range records {
		err := kube.Edit(ctx, c, manifest.CoreRef(manifest.KindSecret, in.Namespace, record.Name), func(s *corev1.Secret) error {
			edited, listed, err := keepAll(s.Data[helmRecordKey])
			if s.Data[helmRecordKey] = edited; s.Labels["status"] == "deployed" {
				objects = listed
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("adopt: Helm's record %s cannot be edited: %w", record.Name, err)
		}
	}
	return objects, err
}

// keepAll gives each object of a revision the policy keep, which Helm reads from there.
func keepAll(record []byte) (edited []byte, objects []manifest.Ref, err error) {
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(record)))
	if err != nil {
		return nil, nil, err
	}
	var release map[string]json.RawMessage
	var text string
	if err := errors.Join(json.NewDecoder(unzipped).Decode(&release), json.Unmarshal(release["manifest"], &text)); err != nil {
		return nil, nil, err
	}
	documents, err := values.Documents([]byte(text))
	if err != nil {
		return nil, nil, err
	}

	var kept bytes.Buffer
	for _, document := range documents {
		members := manifest.Object(document).Items("items")
		if document["kind"] != "List" {
			members = []manifest.Object{document}
		}
		for _, o := range members {
			o.Annotate(manifest.AnnotationPolicy, "keep")
			objects = append(objects, o.Ref())
			kept.WriteString("---\n")
			err = errors.Join(err, json.NewEncoder(&kept).Encode(o))
		}
	}
	var zipped bytes.Buffer
	var textErr error
	release["manifest"], textErr = json.Marshal(kept.String())
	zipper := gzip.NewWriter(&zipped)
	err = errors.Join(err, textErr, json.NewEncoder(zipper).Encode(release), zipper.Close())
	return base64.StdEncoding.AppendEncode(nil, zipped.Bytes()), objects, err
}

// Forget deletes Helm's records of the release. Those of a helm.v3.Release stay: its own delete
// removes them, and would fail without them.
func Forget(ctx context.Context, c *kube.Client, in manifest.Names) error {
	records, err := helmRecords[kube.Meta](ctx, c, manifest.KindSecret, in)
	if slices.ContainsFunc(records, func(o *kube.Meta) bool { return writtenByPulumi(o) }) {
		return nil
	}
	for _, record := range records {
		err = errors.Join(err, c.Delete(ctx, manifest.CoreRef(manifest.KindSecret, in.Namespace, record.Name), record.UID))
	}
	return err
}

func writtenByPulumi(o metav1.Object) bool {
	return slices.ContainsFunc(o.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(entry.Manager, "pulumi") })
}
