package chart

import (
	"cmp"
	"os"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

const (
	versionInput    = "chart.version"
	repositoryInput = "chart.repository"
	pathInput       = "chart.path"

	// repositoryEnv names a mirror that replaces DefaultRepository.
	repositoryEnv = "AWSLBC_CHART_REPOSITORY"
)

// Source says where the chart comes from. The zero value is the default chart.
type Source struct {
	// Version is an exact chart version.
	Version string
	// Repository is an https:// chart repository or an oci:// registry path.
	Repository string
	// Path is a chart's folder or .tgz. It excludes Version and Repository.
	Path string
}

// Validate reports the faults that show without any I/O.
func (s Source) Validate() problem.List {
	var problems problem.List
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
	if s.Version != "" {
		if err := checkVersion(s.Version, s.Repository == ""); err != nil {
			problems.Add(versionInput, "%v", err)
		}
	}
	if s.Repository != "" {
		if _, err := parseRepository(s.Repository); err != nil {
			problems.Add(repositoryInput, "%v", err)
		}
	}
	return problems
}

func (s Source) withDefaults() Source {
	if s.Path != "" {
		return s
	}
	return Source{
		Version:    cmp.Or(strings.TrimPrefix(s.Version, "v"), DefaultVersion),
		Repository: cmp.Or(s.Repository, os.Getenv(repositoryEnv), DefaultRepository),
	}
}
