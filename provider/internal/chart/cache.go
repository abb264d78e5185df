package chart

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

const (
	cacheEnv = "AWSLBC_CACHE_DIR"
	// cacheFormat changes with the layout, so that releases can share a cache folder.
	cacheFormat = "v1"
)

// cacheEntry is the folder for one version from one repository:
//
//	<cache>/charts/v1/<hash of the repository's URL>/<version>/<sha256>.tgz
//
// An archive is named for its content and arrives by rename, so processes need no lock.
type cacheEntry struct {
	dir string
	// err says why there is no cache on this machine.
	err error
}

func newCacheEntry(repo repository, version string) cacheEntry {
	root := os.Getenv(cacheEnv)
	if root == "" {
		userCache, err := os.UserCacheDir()
		if err != nil {
			return cacheEntry{err: err}
		}
		root = filepath.Join(userCache, "awslbc")
	}
	origin := digestOf([]byte(repo.base.String()))[:16]
	return cacheEntry{dir: filepath.Join(root, "charts", cacheFormat, origin, version)}
}

// read returns the archive, or nil when there is no sound one.
func (e cacheEntry) read(log func(string)) []byte {
	entries, _ := os.ReadDir(e.dir)
	for _, entry := range entries {
		digest, isArchive := strings.CutSuffix(entry.Name(), ".tgz")
		if info, err := entry.Info(); !isArchive || err != nil || info.Size() > MaxArchiveBytes {
			continue
		}
		name := filepath.Join(e.dir, entry.Name())
		data, err := os.ReadFile(name)
		if err != nil {
			continue
		}
		if digestOf(data) == digest {
			return data
		}
		log("the cached chart " + name + " is corrupt, so it is downloaded again")
		_ = os.Remove(name) // If it stays, the next run finds it corrupt too.
	}
	return nil
}

func (e cacheEntry) write(data []byte) error {
	if e.err != nil {
		return e.err
	}
	if err := os.MkdirAll(e.dir, 0o700); err != nil {
		return err
	}
	partial, err := os.CreateTemp(e.dir, "*.partial")
	if err != nil {
		return err
	}
	_, err = partial.Write(data)
	if err = errors.Join(err, partial.Close()); err == nil {
		err = os.Rename(partial.Name(), filepath.Join(e.dir, digestOf(data)+".tgz"))
	}
	if err != nil {
		_ = os.Remove(partial.Name())
	}
	return err
}
