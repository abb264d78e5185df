package source

import (
	"cmp"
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
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// chartLayerTypes are the media types that Helm pushes, and used to push.
var chartLayerTypes = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

// fromRegistry downloads the archive from an OCI registry. It uses the library beneath Helm's
// registry client, which cannot be cancelled and stops at a broken store of logins. That library
// checks the digests, so none is returned.
func (d download) fromRegistry(ctx context.Context) (archive []byte, digest string, err error) {
	client, err := newClient(d.repo, helmRepository{})
	if err != nil {
		return nil, "", err
	}
	authorized := &auth.Client{Client: client, Cache: auth.NewCache(), Credential: d.registryLogin}

	// The URL may name the folder that holds the chart, the chart itself, or a renamed fork.
	given := strings.TrimPrefix(d.repo.base.Path, "/")
	names := []string{path.Join(given, chart.Name), given}
	if path.Base(given) == chart.Name {
		slices.Reverse(names)
	}
	var refusal error
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "" }) {
		repo := &remote.Repository{Client: authorized, Reference: registry.Reference{Registry: d.repo.base.Host, Repository: name}}
		archive, err = d.pull(ctx, repo)
		if errors.Is(err, http.ErrSchemeMismatch) && isLoopback(d.repo.base.Hostname()) {
			repo.PlainHTTP = true
			archive, err = d.pull(ctx, repo)
		}
		// Registries answer 401, 403 or 404 alike for a name that they do not have.
		status, _ := errors.AsType[fetch.StatusError](asStatusError(err))
		if !slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, status.Code) {
			return archive, "", err
		}
		refusal = cmp.Or(refusal, err)
	}
	return nil, "", refusal
}

func (d download) pull(ctx context.Context, repo *remote.Repository) ([]byte, error) {
	// A tag cannot hold a plus sign, so Helm writes an underscore.
	descriptor, body, err := repo.FetchReference(ctx, strings.ReplaceAll(d.version, "+", "_"))
	if errors.Is(err, errdef.ErrNotFound) {
		// The tags serve only to suggest versions, and a login that may pull need not be allowed to list.
		if tags, err := registry.Tags(ctx, repo); err == nil && len(tags) > 0 {
			return nil, d.unknownVersion(tags)
		}
		return nil, fetch.StatusError{Code: http.StatusNotFound, From: repo.Reference.String()}
	} else if err != nil {
		return nil, err
	}
	defer body.Close()
	var manifest ocispec.Manifest
	data, err := content.ReadAll(body, descriptor)
	if err := cmp.Or(err, json.Unmarshal(data, &manifest)); err != nil {
		return nil, fmt.Errorf("reading the manifest: %w", err)
	}
	for _, layer := range manifest.Layers {
		if slices.Contains(chartLayerTypes, layer.MediaType) && layer.Size <= maxDownloadBytes {
			return content.FetchAll(ctx, repo, layer)
		}
	}
	return nil, problem.New(repositoryInput, "%s:%s is not a Helm chart; pass the chart's repository, not "+
		"that of the controller's image", repo.Reference, d.version)
}
