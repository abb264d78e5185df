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

	repo := &remote.Repository{Client: authorized, Reference: d.repo.chartReference()}
	archive, err = d.pull(ctx, repo)
	return archive, "", err
}

// chartReference names the chart in a registry. `helm push` adds the chart's name to the URL that
// it is given, and `helm pull` takes a URL that has it already.
func (r repository) chartReference() registry.Reference {
	folder := strings.TrimSuffix(r.base.Path, "/"+chart.Name)
	return registry.Reference{Registry: r.base.Host, Repository: strings.TrimPrefix(folder+"/"+chart.Name, "/")}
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
