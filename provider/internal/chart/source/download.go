package source

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

// A download gets one version of the chart from one repository.
type download struct {
	repo    repository
	version string
	log     func(string)
}

func (d download) String() string { return fmt.Sprintf("chart %s from %s", d.version, d.repo) }

func loadRemote(ctx context.Context, s Source, log func(string)) (c *chart.Chart, err error) {
	repo, err := parseRepository(s.Repository)
	if err != nil {
		// Validate has checked chart.repository, so the faulty URL comes from the environment variable.
		return nil, fmt.Errorf("%s: %w", repositoryEnv, err)
	}
	if s.Username != "" {
		repo.login = url.UserPassword(s.Username, s.Password)
	}
	d := download{repo: repo, version: s.Version, log: log}
	dir, cacheErr := d.cacheDir()
	if cacheErr == nil {
		if c, err := d.open(d.readCache(dir), ""); err == nil {
			return c, nil
		}
	}

	get, login := d.fromRegistry, helmRepository{}
	if !repo.isOCI() {
		get, login = d.fromIndex, d.repositoryLogin()
	}
	var archive []byte
	// Each attempt also opens the archive, because a body that a proxy ended early looks complete to HTTP.
	err = retry.Default.Do(ctx, log, "downloading "+d.String(), func() error {
		// A new client keeps the attempt off a connection that has stalled.
		client, err := newClient(repo, login)
		if err != nil {
			return err
		}
		var digest string
		if archive, digest, err = get(ctx, client); err != nil {
			return asStatusError(err)
		}
		c, err = d.open(archive, digest)
		return err
	})
	if err != nil {
		return nil, d.explain(err, s.Username != "")
	}
	if cacheErr == nil {
		cacheErr = fetch.Store(dir, ".tgz", archive)
	}
	if cacheErr != nil {
		log(fmt.Sprintf("the chart could not be cached, so every run downloads it; set %s to a writable folder: %v",
			fetch.CacheEnv, cacheErr))
	}
	return c, nil
}

// open unpacks an archive and checks its version and digest. digest is empty if the repository lists none.
func (d download) open(data []byte, digest string) (*chart.Chart, error) {
	switch c, err := chart.Unpack(data); {
	case err != nil:
		return nil, problem.New(repositoryInput, "%s %v", d, err)
	case digest != "" && !strings.EqualFold(strings.TrimPrefix(digest, "sha256:"), fetch.Digest(data)):
		return nil, problem.New(repositoryInput, "%s has the SHA-256 digest %s, but the repository lists %s; either the "+
			"archive was altered in transit, or the repository's index is out of date", d, fetch.Digest(data), digest)
	case !sameVersion(c.Version(), d.version):
		return nil, problem.New(repositoryInput, "%s is really version %s; publish it again under its own version",
			d, c.Version())
	default:
		return c, nil
	}
}

// explain turns a failed download into advice, as a problem.List where the input is at fault.
func (d download) explain(err error, hasLoginInputs bool) error {
	if problems, ok := errors.AsType[problem.List](err); ok {
		return problems
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return problem.New(repositoryInput, "%s sent more than %d MiB, the limit; check the URL, or download the "+
			"chart and use %s", d.repo, maxDownloadBytes>>20, pathInput)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("downloading %s: %w; to trust a private CA, set %s to its PEM file", d, err, certFileEnv)
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return problem.New(repositoryInput, "%s answers in plain HTTP; serve it over TLS, or download the chart "+
			"and use %s", d.repo, pathInput)
	}
	checkURL := "check the URL"
	if d.repo.isOCI() {
		// Registries answer 401, 403 or 404 alike for a name that they do not have.
		checkURL = fmt.Sprintf("check that the URL holds a chart named %s (a renamed fork needs %s)", chart.Name, pathInput)
	}
	switch status, _ := errors.AsType[fetch.StatusError](err); status.Code {
	case http.StatusUnauthorized, http.StatusForbidden:
		fix := "log in with `helm repo add NAME URL --username USER`"
		if hasLoginInputs {
			fix = "that " + usernameInput + " and " + passwordInput + " are current"
		} else if d.repo.isOCI() {
			fix = "log in with `helm registry login " + problem.ShellQuote(d.repo.base.Host) + "`"
		}
		return problem.New(repositoryInput, "%s was refused: %v; %s, and %s", d, status, checkURL, fix)
	case http.StatusNotFound, http.StatusGone:
		return problem.New(repositoryInput, "%s was not found: %v; %s", d, status, checkURL)
	}
	return fmt.Errorf("downloading %s: %w; if this machine cannot reach it, set HTTPS_PROXY, or use a mirror "+
		"through %s or a local copy through %s", d, err, repositoryInput, pathInput)
}
