package source

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
)

// cacheFormat changes with the layout, so that releases can share a cache folder.
const cacheFormat = "v1"

// cacheDir is the folder in <cache>/charts/v1/<hash of the repository's URL>/<version>/<sha256>.tgz.
func (d download) cacheDir() (string, error) {
	return fetch.CachePath("charts", cacheFormat, fetch.Digest([]byte(d.repo.base.String()))[:16], d.version)
}

// readCache returns the archive in dir whose content matches its name, or nil. A folder that cannot
// be used is reported later, when the download is written to it.
func (d download) readCache(dir string) []byte {
	archives, _ := fs.Glob(os.DirFS(dir), "*.tgz")
	for _, name := range archives {
		path := filepath.Join(dir, name)
		switch data, err := os.ReadFile(path); {
		case err != nil:
		case fetch.Digest(data)+".tgz" == name:
			return data
		default:
			d.log("the cached chart " + path + " is corrupt, so it is downloaded again")
			_ = os.Remove(path) // If the file stays, the next run finds it corrupt too.
		}
	}
	return nil
}
