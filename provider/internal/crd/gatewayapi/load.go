package gatewayapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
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

const pathAdvice = "pass a release's standard-install.yaml, or a folder such as its config/crd/standard"

// readPath reads a file, or the YAML files in a folder. It ignores subfolders, because upstream's config/crd has a
// subfolder for each channel.
func readPath(path string) ([]byte, error) {
	names := []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		names = nil
		for _, entry := range entries {
			if slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(entry.Name())) {
				names = append(names, filepath.Join(path, entry.Name()))
			}
		}
	}
	var files [][]byte
	for _, name := range names {
		file, err := os.ReadFile(name)
		if err != nil {
			return nil, problem.New(pathInput, "%v; %s", err, pathAdvice)
		}
		// A checkout on Windows must give the same digest, or it would roll the pods.
		files = append(files, bytes.ReplaceAll(file, []byte("\r\n"), []byte("\n")))
	}
	raw := join(files)
	if !bytes.Contains(raw, []byte("gateways."+group)) {
		return nil, problem.New(pathInput, "%s has no CRD for Gateways; %s", path, pathAdvice)
	}
	return raw, nil
}

const (
	upstream  = "https://raw.githubusercontent.com/kubernetes-sigs/gateway-api"
	mirrorEnv = "AWSLBC_GATEWAY_API_MIRROR"
	// maxFileBytes is many times the largest CRD.
	maxFileBytes = 8 << 20
)

var client = http.Client{Timeout: time.Minute, Transport: fetch.EndStalls(http.DefaultTransport)}

func (s Source) download(ctx context.Context, log func(string)) ([]byte, error) {
	base, err := url.Parse(cmp.Or(os.Getenv(mirrorEnv), upstream))
	if err != nil || base.Host == "" {
		return nil, problem.New(mirrorEnv, "is not a URL; pass one such as https://mirror.example/gateway-api")
	}
	// Errors name only the host, since the rest of a mirror's URL may hold a token.
	what := fmt.Sprintf("downloading Gateway API %s from %s", s.Version, base.Host)
	files, err := parallel.Map(s.files(), func(path string) (file []byte, err error) {
		err = retry.Default.Do(ctx, log, what, func() (err error) {
			file, err = get(ctx, base.JoinPath(path))
			return err
		})
		return file, err
	})
	if err != nil {
		return nil, problem.New(input, "%s: %v; set %s to a mirror, or pass a copy as %s", what, err, mirrorEnv, pathInput)
	}
	raw := join(files)
	if got := fetch.Digest(raw); got != s.Digest {
		return nil, problem.New(input, "%s gave files with the digest %s, and the release has %s; check any mirror or proxy in between", what, got, s.Digest)
	}
	return raw, nil
}

// get downloads one file. Its errors leave out the URL, which may hold a token.
func get(ctx context.Context, address *url.URL) ([]byte, error) {
	file, err := fetch.Get(ctx, &client, address, maxFileBytes)
	if status, ok := errors.AsType[fetch.StatusError](err); ok {
		return nil, fetch.StatusError{Code: status.Code, From: "the server"}
	} else if withURL, ok := errors.AsType[*url.Error](err); ok {
		return nil, withURL.Err
	}
	return file, err
}
