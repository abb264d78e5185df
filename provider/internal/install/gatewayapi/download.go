package gatewayapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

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
	paths := s.files()
	files := make([][]byte, len(paths))
	all, ctx := errgroup.WithContext(ctx)
	for i, path := range paths {
		all.Go(func() error {
			return retry.Default.Do(ctx, log, what, func() (err error) {
				files[i], err = get(ctx, base.JoinPath(path))
				return err
			})
		})
	}
	if err := all.Wait(); err != nil {
		return nil, problem.New(input, "%s: %v; set %s to a mirror, or pass a copy as %s", what, err, mirrorEnv, pathInput)
	}
	raw := join(files)
	if got := fetch.Digest(raw); got != s.Digest {
		return nil, problem.New(input, "%s gave files with the digest %s, and the release has %s; check any mirror or proxy in between", what, got, s.Digest)
	}
	return raw, nil
}

// get leaves the address out of its errors.
func get(ctx context.Context, address *url.URL) ([]byte, error) {
	file, err := fetch.Get(ctx, &client, address, maxFileBytes)
	if status, ok := errors.AsType[fetch.StatusError](err); ok {
		return nil, fetch.StatusError{Code: status.Code, From: "it"}
	} else if withURL, ok := errors.AsType[*url.Error](err); ok {
		return nil, withURL.Err
	}
	return file, err
}
