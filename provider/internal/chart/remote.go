package chart

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

func loadRemote(ctx context.Context, source Source, log func(string)) (*Chart, error) {
	repo, err := parseRepository(source.Repository)
	if err != nil {
		// Validate has passed the input, so this URL is the environment's.
		return nil, fmt.Errorf("%s: %w", repositoryEnv, err)
	}
	d := download{repo: repo, version: source.Version, log: log}
	cache := newCacheEntry(repo, source.Version)
	if data := cache.read(log); data != nil {
		if chart, err := d.open(data); err == nil {
			return chart, nil
		}
	}

	fetch := d.fromIndex
	if repo.isOCI() {
		fetch = d.fromRegistry
	}
	data, err := fetch(ctx)
	if err != nil {
		return nil, d.explain(err)
	}
	chart, err := d.open(data)
	if err != nil {
		return nil, err
	}
	if err := cache.write(data); err != nil {
		log(fmt.Sprintf("the chart could not be cached, so every run downloads it; set %s to a writable folder: %v",
			cacheEnv, err))
	}
	return chart, nil
}

// download is the fetching of one version from one repository.
type download struct {
	repo    repository
	version string
	log     func(string)
}

func (d download) String() string { return fmt.Sprintf("chart %s from %s", d.version, d.repo) }

func (d download) retry(ctx context.Context, op func() error) error {
	return retry.Default.Do(ctx, d.log, "downloading "+d.String(), func() error { return redact(op()) })
}

// readArchive reads a download to its end. digest is empty when the repository gives none.
func readArchive(body io.Reader, size int64, digest string) ([]byte, error) {
	data, err := readLimited(body, size, tooLargeError{MaxArchiveBytes, "a chart's archive"})
	if err != nil {
		return nil, err
	}
	digest = strings.ToLower(strings.TrimPrefix(digest, "sha256:"))
	actual := digestOf(data)
	if actual == digest {
		return data, nil
	}
	// A body that a proxy ended early looks complete to HTTP, and is worth another attempt.
	if err := checkGzip(data); errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("the archive %w", err)
	}
	if digest != "" {
		return nil, fmt.Errorf("the archive's SHA-256 digest is %s, but the repository lists %s; it was "+
			"altered on its way, or the repository's index is stale", actual, digest)
	}
	return data, nil
}

func (d download) open(data []byte) (*Chart, error) {
	files, err := unpack(data)
	if err != nil {
		return nil, problem.New(repositoryInput, "%s %v", d, err)
	}
	chart, err := newChart(files)
	if err != nil {
		return nil, problem.New(repositoryInput, "%s %v", d, err)
	}
	if !sameVersion(chart.Version(), d.version) {
		return nil, problem.New(repositoryInput, "%s is really version %s; publish it again under its own version",
			d, chart.Version())
	}
	return chart, nil
}

// explain turns a failed download into advice, as a problem.List where the input is at fault.
func (d download) explain(err error) error {
	if problems, ok := errors.AsType[problem.List](err); ok {
		return problems
	}
	if tooLarge, ok := errors.AsType[tooLargeError](err); ok {
		return problem.New(repositoryInput, "what %s sent %v; check the URL, or download the chart and use %s",
			d.repo, tooLarge, pathInput)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("downloading %s: %w; to trust a private CA, set %s to its PEM file", d, err, certFileEnv)
	}
	switch status, _ := errors.AsType[statusError](err); status.code {
	case http.StatusUnauthorized, http.StatusForbidden:
		login := "`helm repo add NAME " + d.repo.String() + " --username USER`"
		if d.repo.isOCI() {
			login = "`helm registry login " + d.repo.base.Host + "`"
		}
		return problem.New(repositoryInput, "%s was refused: %v; check the URL, and log in with %s", d, status, login)
	case http.StatusNotFound, http.StatusGone:
		return problem.New(repositoryInput, "%s was not found: %v; check the URL", d, status)
	}
	return fmt.Errorf("downloading %s: %w; if this machine cannot reach it, set HTTPS_PROXY, or use a mirror "+
		"through %s or a local copy through %s", d, err, repositoryInput, pathInput)
}
