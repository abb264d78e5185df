package testchart

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// Pushed is what an OCI registry serves for one chart.
type Pushed struct {
	// Files has the body for each path. Manifest and Archive are two of the paths.
	Files             map[string][]byte
	Manifest, Archive string
}

// Push lays a Tiny chart out as `helm push` would, under a repository's name.
func Push(t testing.TB, name, version string) Pushed {
	t.Helper()
	base, tag := "/v2/"+name, strings.ReplaceAll(version, "+", "_")
	archive := Tiny(version).Archive(t)
	p := Pushed{Files: map[string][]byte{}, Manifest: base + "/manifests/" + tag, Archive: base + "/blobs/sha256:" + digest(archive)}
	addBlob := func(mediaType string, data []byte) string {
		p.Files[base+"/blobs/sha256:"+digest(data)] = data
		return fmt.Sprintf(`{"mediaType": %q, "digest": "sha256:%s", "size": %d}`, mediaType, digest(data), len(data))
	}
	config := addBlob("application/vnd.cncf.helm.config.v1+json", fmt.Appendf(nil, `{"version": %q}`, version))
	layer := addBlob("application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive)

	manifest := fmt.Appendf(nil, `{"schemaVersion": 2, "config": %s, "layers": [%s]}`, config, layer)
	p.Files[p.Manifest] = manifest
	p.Files[base+"/manifests/sha256:"+digest(manifest)] = manifest
	p.Files[base+"/tags/list"] = fmt.Appendf(nil, `{"tags": ["latest", %q]}`, tag)
	return p
}

// SetRegistryHeaders adds the headers that a registry sends with one of Pushed.Files.
func SetRegistryHeaders(header http.Header, path string, body []byte) {
	if strings.Contains(path, "/manifests/") {
		header.Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
		header.Set("Docker-Content-Digest", "sha256:"+digest(body))
	}
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
