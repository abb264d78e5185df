// Package source finds the chart in a folder, a repository or a registry, and caches downloads.
package source

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

const (
	// DefaultRepository is where AWS publishes the chart.
	DefaultRepository = "https://aws.github.io/eks-charts"
	// repositoryEnv names a mirror that replaces DefaultRepository.
	repositoryEnv = "AWSLBC_CHART_REPOSITORY"

	versionInput    = "chart.version"
	repositoryInput = "chart.repository"
	pathInput       = "chart.path"
	usernameInput   = "chart.username"
	passwordInput   = "chart.password"
)

// Source says where the chart comes from. The zero value is the default chart.
type Source struct {
	// Version is an exact chart version.
	Version string `pulumi:"version,optional,plain"`
	// Repository is an https:// chart repository or an oci:// registry path.
	Repository string `pulumi:"repository,optional,plain"`
	// Path is a chart's folder or .tgz. It excludes Version and Repository.
	Path string `pulumi:"path,optional,plain"`
	// Username and Password log in to Repository. They win over a login in its URL and over those
	// that Helm and Docker store.
	Username string `pulumi:"username,optional"`
	Password string `pulumi:"password,optional"`
}

// Validate reports the problems that can be found without any I/O.
func (s Source) Validate() (problems problem.List) {
	switch {
	case s.Username == "" && s.Password == "":
	case s.Repository == "":
		// Without this, a machine that lacks the mirror's variable would send the login to the public repository.
		problems.Add(repositoryInput, "is not set, but %s or %s is; name the repository that the login is for, "+
			"or remove the login", usernameInput, passwordInput)
	case s.Username == "":
		problems.Add(usernameInput, "is empty, but %s is set; pass both or neither", passwordInput)
	case s.Password == "":
		problems.Add(passwordInput, "is empty, but %s is set; pass both or neither", usernameInput)
	}
	if s.Path != "" {
		if s.Version != "" || s.Repository != "" {
			problems.Add(pathInput, "cannot be combined with %s or %s, because the folder or .tgz already "+
				"decides both; remove one or the other", versionInput, repositoryInput)
		}
		if strings.Contains(s.Path, "://") {
			problems.Add(pathInput, "is a URL; pass a local folder or .tgz, or use %s", repositoryInput)
		}
		return problems
	}
	if err := checkVersion(s.Version, s.Repository == ""); s.Version != "" && err != nil {
		problems.Add(versionInput, "%v", err)
	}
	if _, err := parseRepository(s.Repository); s.Repository != "" && err != nil {
		problems.Add(repositoryInput, "%v", err)
	}
	return problems
}

func (s Source) repository() string {
	return cmp.Or(s.Repository, os.Getenv(repositoryEnv), DefaultRepository)
}

// Location returns where the helm command can find a chart that Load has accepted: the URL of a chart
// repository, the chart's path, or its reference in a registry. The result holds no login.
func (s Source) Location() (location string, isRepository bool) {
	repo, _ := parseRepository(s.repository())
	switch {
	case s.Path != "":
		return s.Path, false
	case repo.isOCI():
		return "oci://" + repo.chartReference().String(), false
	}
	return repo.String(), true
}

// The components of one program share their charts.
var (
	loading sync.Mutex
	loaded  = map[Source]*chart.Chart{}
)

// Load returns the chart that s names, reading it once per process. An error that is the input's
// fault is a problem.List. log is told of retries and of problems with the cache.
func Load(ctx context.Context, s Source, log func(string)) (_ *chart.Chart, err error) {
	if err := s.Validate().Err(); err != nil {
		return nil, err
	}
	s.Version = cmp.Or(strings.TrimPrefix(s.Version, "v"), chart.DefaultVersion)
	s.Repository = s.repository()

	loading.Lock()
	defer loading.Unlock()
	id := Source{Version: s.Version, Repository: s.Repository, Path: s.Path}
	switch {
	case loaded[id] != nil:
	case s.Path != "":
		loaded[id], err = loadPath(s.Path)
	default:
		loaded[id], err = loadRemote(ctx, s, log)
	}
	return loaded[id], err
}

func loadPath(path string) (*chart.Chart, error) {
	// An error then shows which folder a relative path was taken from.
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	c, err := chart.Open(absolute)
	if err != nil {
		return nil, problem.New(pathInput, "%q %v", path, err)
	}
	return c, nil
}
