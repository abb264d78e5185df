package gatewayapi

import (
	"context"
	"os"
	"path/filepath"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// Read returns the CRDs as a stream of YAML documents, from the path, the cache or upstream.
func (s Source) Read(ctx context.Context, log func(string)) ([]byte, error) {
	if s.Path != "" {
		raw, err := readPath(s.Path)
		if err == nil && fetch.Digest(raw) != s.Digest {
			return nil, problem.New(pathInput, "%s changed during this run; run it again", s.Path)
		}
		return raw, err
	}
	dir, cacheErr := fetch.CachePath("gateway-api", "v1")
	if raw, err := os.ReadFile(filepath.Join(dir, s.Digest+".yaml")); err == nil && fetch.Digest(raw) == s.Digest {
		return raw, nil
	}
	raw, err := s.download(ctx, log)
	if err != nil {
		return nil, err
	}
	if cacheErr == nil {
		cacheErr = fetch.Store(dir, ".yaml", raw)
	}
	if cacheErr != nil {
		log("the Gateway API's CRDs are not cached, so they will be downloaded again: " + cacheErr.Error())
	}
	return raw, nil
}
