// Package helm reads and edits the records that Helm keeps of a release.
package helm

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

// recordKey holds a revision of a release, as base64 of gzipped JSON.
const recordKey = "release"

// Release is what Helm has in the cluster under an install's name. The zero Release is none.
type Release struct {
	// Records are the Secrets of its revisions.
	Records []metav1.ObjectMeta
	// Objects are those of the deployed revision.
	Objects []manifest.Ref
	// ByPulumi says that it is a helm.v3.Release, whose own delete removes the records and would fail without them.
	ByPulumi bool
	// InConfigMaps says that Helm keeps it in ConfigMaps, which Disarm cannot edit.
	InConfigMaps bool
}

// Read returns the release of an install's name.
func Read(ctx context.Context, c *kube.Client, in manifest.Names) (release Release, err error) {
	selector := kube.Selector{Labels: "owner=helm,name=" + in.ReleaseName}
	configMaps, err := kube.List[kube.Meta](ctx, c, manifest.CoreRef("ConfigMap", in.Namespace, ""), selector)
	if err != nil {
		return Release{}, err
	}
	release.InConfigMaps = len(configMaps) > 0

	secrets, err := kube.List[corev1.Secret](ctx, c, manifest.CoreRef(manifest.KindSecret, in.Namespace, ""), selector)
	for _, secret := range secrets {
		release.Records = append(release.Records, secret.ObjectMeta)
		release.ByPulumi = release.ByPulumi || WrittenByPulumi(secret)
		if secret.Labels["status"] != "deployed" {
			continue
		}
		if _, release.Objects, err = keepAll(secret.Data[recordKey]); err != nil {
			return Release{}, fmt.Errorf("adopt: Helm's record %s cannot be read: %w", secret.Name, err)
		}
	}
	return release, err
}

// Disarm edits the release's records so that an uninstall passes and deletes nothing, as that of a
// helm.v3.Release must later in the same run.
func (release Release) Disarm(ctx context.Context, c *kube.Client) error {
	for _, record := range release.Records {
		err := kube.Edit(ctx, c, manifest.CoreRef(manifest.KindSecret, record.Namespace, record.Name), func(s *corev1.Secret) (err error) {
			s.Data[recordKey], _, err = keepAll(s.Data[recordKey])
			return err
		})
		if err != nil {
			return fmt.Errorf("adopt: Helm's record %s cannot be edited: %w", record.Name, err)
		}
	}
	return nil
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

// WrittenByPulumi reports whether a Pulumi provider manages any of an object's fields.
func WrittenByPulumi(o metav1.Object) bool {
	return slices.ContainsFunc(o.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(entry.Manager, "pulumi") })
}
