package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// chartLayerTypes are the media types that current and early releases of Helm push.
var chartLayerTypes = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

// chartReference names the chart in a registry. `helm push` adds the chart's name to the URL that
// it is given, and `helm pull` takes a URL that has it already.
func (r repository) chartReference() registry.Reference {
	folder := strings.TrimSuffix(r.base.Path, "/"+chart.Name)
	return registry.Reference{Registry: r.base.Host, Repository: strings.TrimPrefix(folder+"/"+chart.Name, "/")}
}

// fromRegistry downloads the archive from an OCI registry. It uses ORAS, the library beneath Helm's
// registry client, because that client cannot be cancelled and fails if Helm's file of logins is
// broken. ORAS checks the digests itself, so no digest is returned.
func (d download) fromRegistry(ctx context.Context, client *http.Client) (archive []byte, digest string, err error) {
	repo := &remote.Repository{
		Client:    &auth.Client{Client: client, Cache: auth.NewCache(), Credential: d.registryLogin},
		Reference: d.repo.chartReference(),
	}
	// A tag cannot hold a plus sign, so Helm writes an underscore.
	descriptor, body, err := repo.FetchReference(ctx, strings.ReplaceAll(d.version, "+", "_"))
	if errors.Is(err, errdef.ErrNotFound) {
		// The tags are used only to suggest versions, and a login that may pull may not be allowed to list them.
		if tags, _ := registry.Tags(ctx, repo); len(tags) > 0 {
			return nil, "", d.unknownVersion(tags)
		}
		err = fetch.StatusError{Code: http.StatusNotFound, From: repo.Reference.String()}
	}
	if err != nil {
		return nil, "", err
	}
	defer body.Close()
	var manifest ocispec.Manifest
	data, err := content.ReadAll(body, descriptor)
	if err := cmp.Or(err, json.Unmarshal(data, &manifest)); err != nil {
		return nil, "", fmt.Errorf("reading the manifest: %w", err)
	}
	for _, layer := range manifest.Layers {
		if slices.Contains(chartLayerTypes, layer.MediaType) && layer.Size <= maxDownloadBytes {
			archive, err = content.FetchAll(ctx, repo, layer)
			return archive, "", err
		}
	}
	return nil, "", problem.New(repositoryInput, "%s:%s is not a Helm chart; pass the chart's repository, not "+
		"the repository of the controller's image", repo.Reference, d.version)
}

// asStatusError turns a registry's refusal into the error that a classic repository's refusal gives.
func asStatusError(err error) error {
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return fetch.StatusError{Code: response.StatusCode, From: response.URL.Host + response.URL.Path}
	}
	if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return fetch.StatusError{Code: http.StatusUnauthorized, From: "the registry"}
	}
	return err
}
