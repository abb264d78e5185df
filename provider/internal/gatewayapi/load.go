package gatewayapi

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// Read returns the CRDs as a stream of YAML documents, from the path, the cache or upstream.
func (s Source) Read(ctx context.Context, log func(string)) ([]byte, error) {
	if s.Path != "" {
		raw, err := readPath(s.Path)
		if err == nil && digestOf(raw) != s.Digest {
			return nil, problem.New(pathInput, "%s changed during this run; run it again", s.Path)
		}
		return raw, err
	}
	file, cacheErr := s.cacheFile()
	if raw, err := os.ReadFile(file); err == nil && digestOf(raw) == s.Digest {
		return raw, nil
	}
	raw, err := s.download(ctx, log)
	if err != nil {
		return nil, err
	}
	if cacheErr == nil {
		cacheErr = writeCache(file, raw)
	}
	if cacheErr != nil {
		log("the Gateway API's CRDs are not cached, so they will be downloaded again: " + cacheErr.Error())
	}
	return raw, nil
}

// cacheFile is <cache>/gateway-api/v1/<sha256>.yaml.
func (s Source) cacheFile() (string, error) {
	root := os.Getenv("AWSLBC_CACHE_DIR")
	if root == "" {
		userCache, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		root = filepath.Join(userCache, "awslbc")
	}
	return filepath.Join(root, "gateway-api", "v1", s.Digest+".yaml"), nil
}

// writeCache needs no lock or rename: every writer has the same bytes, and a reader checks them.
func writeCache(file string, raw []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, raw, 0o600))
}
