package chart

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v2"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

const indexFile = "index.yaml"

// index is the part of a repository's index.yaml that leads to an archive.
type index struct {
	Entries map[string][]indexEntry
}

type indexEntry struct {
	Version string
	Digest  string
	URLs    []string
}

// fromIndex downloads the archive from a classic chart repository.
func (d download) fromIndex(ctx context.Context) ([]byte, error) {
	client, err := newClient(d.repo, d.repositoryLogin())
	if err != nil {
		return nil, err
	}
	defer client.CloseIdleConnections()

	listing, err := d.get(ctx, client, d.repo.base.JoinPath(indexFile), func(r *http.Response) ([]byte, error) {
		return readLimited(r.Body, r.ContentLength, tooLargeError{MaxIndexBytes, "a repository's index"})
	})
	if err != nil {
		return nil, err
	}
	entry, err := d.findEntry(listing)
	if err != nil {
		return nil, err
	}
	link, err := d.repo.resolve(entry.URLs[0])
	if err != nil {
		return nil, err
	}
	if link.Scheme == "oci" {
		name, _, _ := strings.Cut(link.Path, ":")
		return nil, problem.New(repositoryInput, "%s keeps the chart in a registry; pass oci://%s%s",
			d.repo, link.Host, name)
	}
	return d.get(ctx, client, link, func(r *http.Response) ([]byte, error) {
		return readArchive(r.Body, r.ContentLength, entry.Digest)
	})
}

// get retries the request together with the reading of its body.
func (d download) get(
	ctx context.Context, client *http.Client, target *url.URL, read func(*http.Response) ([]byte, error),
) ([]byte, error) {
	var data []byte
	err := d.retry(ctx, func() error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
		if err != nil {
			return err
		}
		if strings.HasSuffix(target.Path, ".tgz") {
			// Some servers label a .tgz as gzip-encoded, and Go would unzip it before the digest check.
			request.Header.Set("Accept-Encoding", "identity")
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return newStatusError(response.StatusCode, target)
		}
		data, err = read(response)
		return err
	})
	return data, err
}

func (d download) findEntry(listing []byte) (indexEntry, error) {
	unmarshal := yaml.Unmarshal
	if json.Valid(listing) {
		unmarshal = json.Unmarshal
	}
	var parsed index
	if err := unmarshal(listing, &parsed); err != nil || parsed.Entries == nil {
		return indexEntry{}, problem.New(repositoryInput, "%s/%s is not a chart repository's index; pass the URL "+
			"that `helm repo add` takes, such as %s", d.repo, indexFile, DefaultRepository)
	}

	entries, listed := parsed.Entries[chartName]
	if !listed && len(parsed.Entries) == 1 {
		// A repository's only chart may be a renamed fork. Its content decides.
		for _, only := range parsed.Entries {
			entries = only
		}
	}
	entries = slices.DeleteFunc(entries, func(e indexEntry) bool { return len(e.URLs) == 0 })
	versions := make([]string, len(entries))
	for i, entry := range entries {
		versions[i] = entry.Version
	}
	if i := indexOfVersion(versions, d.version); i >= 0 {
		return entries[i], nil
	}
	if !listed {
		return indexEntry{}, problem.New(repositoryInput, "%s has no chart named %s; check the URL, or download "+
			"a renamed fork and use %s", d.repo, chartName, pathInput)
	}
	return indexEntry{}, unknownVersion(d.repo, d.version, versions)
}
