package source

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	cacheEnv = "AWSLBC_CACHE_DIR"
	// cacheFormat changes with the layout, so that releases can share a cache folder.
	cacheFormat = "v1"
)

// cacheDir is the folder in <cache>/charts/v1/<hash of the repository's URL>/<version>/<sha256>.tgz.
// An archive is named for its content and arrives by rename, so processes need no lock.
func (d download) cacheDir() (dir string, err error) {
	root := os.Getenv(cacheEnv)
	if root == "" {
		root, err = os.UserCacheDir()
		root = filepath.Join(root, "awslbc")
	}
	return filepath.Join(root, "charts", cacheFormat, digestOf([]byte(d.repo.base.String()))[:16], d.version), err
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
		case digestOf(data) == digest:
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
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	partial := filepath.Join(dir, rand.Text()+".partial")
	defer func() { _ = os.Remove(partial) }()
	if err := os.WriteFile(partial, data, 0o600); err != nil {
		return err
	}
	return os.Rename(partial, filepath.Join(dir, digestOf(data)+".tgz"))
}

func digestOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
