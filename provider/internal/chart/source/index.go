package source

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

const indexFile = "index.yaml"

// fromIndex downloads the archive from a classic chart repository, and returns the digest that the index lists for it.
func (d download) fromIndex(ctx context.Context, client *http.Client) (archive []byte, digest string, err error) {
	index := d.repo.base.JoinPath(indexFile)
	charts, err := d.readIndex(ctx, client, index)
	if err != nil {
		return nil, "", err
	}
	entry, err := d.findEntry(charts)
	if err != nil {
		return nil, "", err
	}
	link, err := url.Parse(entry.URLs[0])
	switch {
	case err != nil:
		return nil, "", problem.New(repositoryInput, "the index has an invalid link to %s; regenerate the index with `helm repo index`", d)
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

func (d download) readIndex(ctx context.Context, client *http.Client, index *url.URL) (listing, error) {
	body, err := fetch.Open(ctx, client, index, maxDownloadBytes)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	charts, parseErr := parseIndex(body)
	// Reading to the end tells a failed download, which may be retried, from a text that is not an index.
	if _, err := io.Copy(io.Discard, body); err != nil {
		return nil, err
	}
	if parseErr != nil || charts == nil {
		return nil, problem.New(repositoryInput, "%s/%s is not a chart repository's index; pass the URL "+
			"that `helm repo add` takes, such as %s", d.repo, indexFile, DefaultRepository)
	}
	return charts, nil
}

func (d download) findEntry(charts listing) (*indexEntry, error) {
	entries, listed := charts[chart.Name]
	if len(charts) == 1 {
		// A repository's only chart may be a renamed fork. Its content is checked after the download.
		for _, only := range charts {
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
	switch {
	case match != nil:
		return match, nil
	case listed:
		return nil, d.unknownVersion(versions)
	}
	return nil, problem.New(repositoryInput, "%s has no chart named %s; check the URL, or download "+
		"a renamed fork and use %s", d.repo, chart.Name, pathInput)
}
