// Package helm reads and edits the records that Helm keeps of a release, and writes Helm's commands.
//
// It decodes the records itself. Helm's storage/driver skips a record that it cannot decode, so a damaged
// release would read as absent. That package also rounds large integers in the values when it rewrites a
// record, and links a PostgreSQL client.
package helm

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

const (
	// recordKey holds a revision of a release, as base64 of gzipped JSON.
	recordKey = "release"
	// disarmed is the first line of a manifest that Disarm has turned into a comment, and the revision's description.
	disarmed = "Disarmed: awslbc has adopted these objects"
)

// Release is what Helm has in the cluster under an install's name. The zero Release is none.
type Release struct {
	// Records are the Secrets that hold the release's revisions.
	Records []manifest.Ref
	// Objects and Values are those of the deployed revision. Both are empty after Disarm.
	Objects []manifest.Object
	Values  map[string]any
	// InConfigMaps says that Helm keeps the release in ConfigMaps, which Disarm cannot edit.
	InConfigMaps bool
}

// revision is the part of a record that awslbc reads.
type revision struct {
	Namespace, Manifest string
	Config              json.RawMessage
}

// Read returns the release of an install's name. It looks in every namespace, since Flux keeps
// the records in the namespace of its HelmRelease.
func Read(ctx context.Context, c *kube.Client, in manifest.Names) (release Release, err error) {
	selector := kube.Selector{Labels: "owner=helm,name=" + in.ReleaseName}
	configMaps, err := kube.List[kube.Meta](ctx, c, manifest.CoreRef("ConfigMap", in.Namespace, ""), selector)
	if err != nil {
		return Release{}, err
	}
	release.InConfigMaps = len(configMaps) > 0

	secrets, err := kube.List[corev1.Secret](ctx, c, manifest.CoreRef(manifest.KindSecret, "", ""), selector)
	for _, secret := range secrets {
		if err := release.add(secret, in.Namespace); err != nil {
			return Release{}, fmt.Errorf("adopt: Helm's record %s/%s cannot be read: %w", secret.Namespace, secret.Name, err)
		}
	}
	return release, err
}

// add adds a record to the release, unless the record belongs to a release of the same name in another namespace.
func (release *Release) add(secret *corev1.Secret, namespace string) error {
	var r revision
	if err := decode(secret.Data[recordKey], &r); err != nil || r.Namespace != namespace {
		return err
	}
	release.Records = append(release.Records, manifest.CoreRef(manifest.KindSecret, secret.Namespace, secret.Name))
	if secret.Labels["status"] != "deployed" || isDisarmed(r.Manifest) {
		return nil
	}
	objects, err := chart.ParseObjects(r.Manifest)
	for _, o := range objects {
		release.Objects = append(release.Objects, o)
	}
	given, valuesErr := values.Documents(r.Config)
	if len(given) > 0 {
		release.Values = given[0]
	}
	return errors.Join(err, valuesErr)
}

// Refs identifies the release's objects.
func (release Release) Refs() (refs []manifest.Ref) {
	for _, o := range release.Objects {
		refs = append(refs, o.Ref())
	}
	return refs
}

// Disarm turns the manifest of each revision into a comment, and keeps the history and the values.
// An uninstall, such as that of a helm.v3.Release later in the same run, then deletes nothing, and a
// rollback writes nothing. An upgrade takes each object for someone else's, and stops.
func (release Release) Disarm(ctx context.Context, c *kube.Client) error {
	for _, ref := range release.Records {
		err := kube.Edit(ctx, c, ref, func(s *corev1.Secret) (err error) {
			s.Data[recordKey], err = disarm(s.Data[recordKey])
			return err
		})
		if err != nil {
			return fmt.Errorf("adopt: Helm's record %s cannot be edited: %w", ref.ID(), err)
		}
	}
	return nil
}

func isDisarmed(text string) bool { return strings.HasPrefix(text, "# "+disarmed) }

func disarm(record []byte) ([]byte, error) {
	var release manifest.Object
	if err := decode(record, &release); err != nil || isDisarmed(release.Text("manifest")) {
		return record, err
	}
	release["manifest"] = "# " + strings.ReplaceAll(disarmed+"\n"+release.Text("manifest"), "\n", "\n# ")
	release.Set(disarmed, "info", "description")
	// A fork's hooks would run at an uninstall.
	delete(release, "hooks")

	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	err := errors.Join(json.NewEncoder(zipper).Encode(release), zipper.Close())
	return base64.StdEncoding.AppendEncode(nil, zipped.Bytes()), err
}

func decode(record []byte, into any) error {
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(record)))
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(unzipped)
	decoder.UseNumber()
	return decoder.Decode(into)
}
