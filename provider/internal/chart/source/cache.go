package source

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
)

// cacheFormat changes with the layout, so that releases can share a cache folder.
const cacheFormat = "v1"

// cacheDir is the folder in <cache>/charts/v1/<hash of the repository's URL>/<version>/<sha256>.tgz.
func (d download) cacheDir() (string, error) {
	return fetch.CachePath("charts", cacheFormat, fetch.Digest([]byte(d.repo.base.String()))[:16], d.version)
}

// readCache returns nil when there is no sound archive. A cache that cannot be used is reported
// when the download is written to it.
func (d download) readCache() []byte {
	dir, err := d.cacheDir()
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		digest, isArchive := strings.CutSuffix(entry.Name(), ".tgz")
		name := filepath.Join(dir, entry.Name())
		switch data, err := os.ReadFile(name); {
		case !isArchive || err != nil:
		case fetch.Digest(data) == digest:
			return data
		default:
			d.log("the cached chart " + name + " is corrupt, so it is downloaded again")
			_ = os.Remove(name) // If it stays, the next run finds it corrupt too.
		}
	}
	return nil
}

func (d download) writeCache(data []byte) error {
	dir, err := d.cacheDir()
	if err != nil {
		return err
	}
	return fetch.Store(dir, ".tgz", data)
}
