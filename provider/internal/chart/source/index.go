package source

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"strings"

	"go.yaml.in/yaml/v2"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

const indexFile = "index.yaml"

// indexEntry is the part of an index that leads to an archive. Helm's own types for it are in a
// package that links a WebAssembly runtime.
type indexEntry struct {
	Version, Digest string
	URLs            []string
}

// fromIndex downloads the archive from a classic chart repository.
func (d download) fromIndex(ctx context.Context) (archive []byte, digest string, err error) {
	client, err := newClient(d.repo, d.repositoryLogin())
	if err != nil {
		return nil, "", err
	}
	index := d.repo.base.JoinPath(indexFile)
	listing, err := fetch.Get(ctx, client, index, maxDownloadBytes)
	if err != nil {
		return nil, "", err
	}
	entry, err := d.findEntry(listing)
	if err != nil {
		return nil, "", err
	}
	link, err := url.Parse(entry.URLs[0])
	switch {
	case err != nil:
		return nil, "", problem.New(repositoryInput, "the index has an invalid link to %s; make the index again", d)
	case link.Scheme == "oci":
		name, _, _ := strings.Cut(link.Path, ":")
		return nil, "", problem.New(repositoryInput, "%s keeps the chart in a registry; pass oci://%s%s", d.repo, link.Host, name)
	case !link.IsAbs():
		// As in Helm, a relative link inherits the repository's query.
		link = index.ResolveReference(link)
		link.RawQuery = cmp.Or(index.RawQuery, link.RawQuery)
	}
	archive, err = fetch.Get(ctx, client, link, maxDownloadBytes)
	return archive, entry.Digest, err
}

func (d download) findEntry(listing []byte) (*indexEntry, error) {
	unmarshal := yaml.Unmarshal
	if json.Valid(listing) {
		unmarshal = json.Unmarshal
	}
	var index struct{ Entries map[string][]indexEntry }
	if err := unmarshal(listing, &index); err != nil || index.Entries == nil {
		return nil, problem.New(repositoryInput, "%s/%s is not a chart repository's index; pass the URL "+
			"that `helm repo add` takes, such as %s", d.repo, indexFile, DefaultRepository)
	}

	entries, listed := index.Entries[chart.Name]
	if len(index.Entries) == 1 {
		// A repository's only chart may be a renamed fork. Its content decides.
		for _, only := range index.Entries {
			entries = only
		}
	}
	var versions []string
	var match *indexEntry
	for _, entry := range entries {
		versions = append(versions, entry.Version)
		// The exact spelling wins. Build metadata counts only when the version asked for has some.
		switch {
		case len(entry.URLs) == 0:
		case strings.TrimPrefix(entry.Version, "v") == d.version:
			return &entry, nil
		case match == nil && !strings.Contains(d.version, "+") && sameVersion(entry.Version, d.version):
			match = &entry
		}
	}
	if match != nil {
		return match, nil
	} else if !listed {
		return nil, problem.New(repositoryInput, "%s has no chart named %s; check the URL, or download "+
			"a renamed fork and use %s", d.repo, chart.Name, pathInput)
	}
	return nil, d.unknownVersion(versions)
}
