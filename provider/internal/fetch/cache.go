package fetch

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// CacheEnv names the variable that moves the cache.
const CacheEnv = "AWSLBC_CACHE_DIR"

// CachePath returns a path below the cache's root. If there is an error, do not use the path.
func CachePath(below ...string) (path string, err error) {
	root := os.Getenv(CacheEnv)
	if root == "" {
		root, err = os.UserCacheDir()
		root = filepath.Join(root, "awslbc")
	}
	return filepath.Join(root, filepath.Join(below...)), err
}

// Store writes dir/<digest><extension>. A file is named for its content and arrives by rename,
// so processes need no lock.
func Store(dir, extension string, data []byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	partial := filepath.Join(dir, rand.Text()+".partial")
	defer func() { _ = os.Remove(partial) }()
	if err := os.WriteFile(partial, data, 0o600); err != nil {
		return err
	}
	return os.Rename(partial, filepath.Join(dir, Digest(data)+extension))
}

// Digest is the SHA-256 sum in hexadecimal.
func Digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
