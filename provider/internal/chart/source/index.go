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

// fromIndex downloads the archive from a classic chart repository.
func (d download) fromIndex(ctx context.Context) (archive []byte, digest string, err error) {
	client, err := newClient(d.repo, d.repositoryLogin())
	if err != nil {
		return nil, "", err
	}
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

// readIndex downloads an index and parses it. One that cannot be parsed in pieces is downloaded
// again and parsed whole, since keeping the text for that rare case would cost memory in all others.
func (d download) readIndex(ctx context.Context, client *http.Client, index *url.URL) (listing, error) {
	body, err := fetch.Open(ctx, client, index, maxDownloadBytes)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	charts := listing{}
	parseErr := charts.parseInPieces(body)
	// Reading on tells a failed download, which may be retried, from a text that could not be parsed.
	if _, err := io.Copy(io.Discard, body); err != nil || parseErr == nil {
		return charts, err
	}

	text, err := fetch.Get(ctx, client, index, maxDownloadBytes)
	if err != nil {
		return nil, err
	}
	charts = listing{}
	if charts.parseWhole(text) != nil {
		return nil, problem.New(repositoryInput, "%s/%s is not a chart repository's index; pass the URL "+
			"that `helm repo add` takes, such as %s", d.repo, indexFile, DefaultRepository)
	}
	return charts, nil
}

func (d download) findEntry(charts listing) (*indexEntry, error) {
	entries, listed := charts[chart.Name]
	if len(charts) == 1 {
		// A repository's only chart may be a renamed fork. Its content decides.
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
	if match != nil {
		return match, nil
	} else if !listed {
		return nil, problem.New(repositoryInput, "%s has no chart named %s; check the URL, or download "+
			"a renamed fork and use %s", d.repo, chart.Name, pathInput)
	}
	return nil, d.unknownVersion(versions)
}
