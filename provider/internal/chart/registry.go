package chart

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

const (
	maxManifestBytes = 4 << 20
	// maxTags bounds the listing, which serves only to suggest versions.
	maxTags = 5000
)

// chartLayerTypes are the media types that Helm pushes, and used to push.
var chartLayerTypes = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

// fromRegistry downloads the archive from an OCI registry. It uses the library beneath Helm's
// registry client, because that client can be neither cancelled nor held to a size.
func (d download) fromRegistry(ctx context.Context) ([]byte, error) {
	client, err := newClient(d.repo, helmRepository{})
	if err != nil {
		return nil, err
	}
	defer client.CloseIdleConnections()
	authorized := &auth.Client{Client: client, Cache: auth.NewCache(), Credential: d.registryLogin}

	var refusal error
	for _, name := range d.registryNames() {
		data, err := d.pull(ctx, &remote.Repository{Client: authorized, Reference: d.repo.reference(name)})
		// Registries answer 401, 403 or 404 alike for a name that they do not have.
		status, _ := errors.AsType[statusError](err)
		if !slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, status.code) {
			return data, err
		}
		if refusal == nil {
			refusal = err
		}
	}
	return nil, refusal
}

// registryNames lists where the chart may be, likeliest first: the URL may name the folder that
// holds the chart, the chart itself, or a renamed fork.
func (d download) registryNames() []string {
	given := d.repo.base.Path
	below := given + "/" + chartName
	switch {
	case given == "":
		return []string{below}
	case path.Base(given) == chartName:
		return []string{given, below}
	}
	return []string{below, given}
}

func (d download) pull(ctx context.Context, repo *remote.Repository) ([]byte, error) {
	var manifest ocispec.Manifest
	err := d.retry(ctx, func() error {
		err := d.fetchManifest(ctx, repo, &manifest)
		if errors.Is(err, http.ErrSchemeMismatch) && isLoopback(d.repo.base.Hostname()) {
			repo.PlainHTTP = true
			err = d.fetchManifest(ctx, repo, &manifest)
		}
		return err
	})
	if errors.Is(err, errdef.ErrNotFound) {
		if versions := listVersions(ctx, repo); len(versions) > 0 {
			return nil, unknownVersion(d.repo, d.version, versions)
		}
		return nil, statusError{code: http.StatusNotFound, from: repo.Reference.String()}
	}
	if err != nil {
		return nil, err
	}

	i := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool {
		return slices.Contains(chartLayerTypes, layer.MediaType) && layer.Digest.Validate() == nil
	})
	if i < 0 {
		return nil, problem.New(repositoryInput, "%s:%s is not a Helm chart; pass the chart's repository, not "+
			"that of the controller's image", repo.Reference, d.version)
	}
	return d.fetchLayer(ctx, repo, manifest.Layers[i])
}

func (d download) fetchManifest(ctx context.Context, repo *remote.Repository, manifest *ocispec.Manifest) error {
	// A tag cannot hold a plus sign, so Helm writes an underscore.
	descriptor, body, err := repo.FetchReference(ctx, strings.ReplaceAll(d.version, "+", "_"))
	if err != nil {
		return err
	}
	defer body.Close()
	if descriptor.Size > maxManifestBytes {
		return tooLargeError{maxManifestBytes, "a registry's manifest"}
	}
	data, err := content.ReadAll(body, descriptor)
	if err == nil {
		err = json.Unmarshal(data, manifest)
	}
	if err != nil {
		return fmt.Errorf("reading the manifest: %w", err)
	}
	return nil
}

func (d download) fetchLayer(ctx context.Context, repo *remote.Repository, layer ocispec.Descriptor) ([]byte, error) {
	if layer.Size > MaxArchiveBytes {
		return nil, tooLargeError{MaxArchiveBytes, "a chart's archive"}
	}
	var data []byte
	err := d.retry(ctx, func() error {
		body, err := repo.Fetch(ctx, layer)
		if err != nil {
			return err
		}
		defer body.Close()
		data, err = readArchive(body, layer.Size, layer.Digest.String())
		return err
	})
	return data, err
}

// listVersions returns what it can: a login that may pull need not be allowed to list.
func listVersions(ctx context.Context, repo *remote.Repository) []string {
	var versions []string
	_ = repo.Tags(ctx, "", func(tags []string) error {
		for _, tag := range tags {
			versions = append(versions, strings.ReplaceAll(tag, "_", "+"))
		}
		if len(tags) == 0 || len(versions) >= maxTags {
			return errors.New("enough tags")
		}
		return nil
	})
	return versions
}
