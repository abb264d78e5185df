package source

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/testchart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
)

// push publishes a chart as a registry would, and returns the paths of its manifest and archive.
func (s *server) push(t *testing.T, name, version string) (manifest, blob string) {
	t.Helper()
	pushed := testchart.Push(t, name, version)
	maps.Copy(s.files, pushed.Files)
	return pushed.Manifest, pushed.Archive
}

func (s *server) oci(path string) Source {
	return Source{Repository: "oci://" + s.Listener.Addr().String() + path}
}

// requireToken asks for a bearer token, which /token gives to the login, or to anyone if it is empty.
func (s *server) requireToken(password string) {
	s.admit = func(w http.ResponseWriter, r *http.Request) bool {
		switch _, given, _ := r.BasicAuth(); {
		case r.URL.Path == "/token" && given == password:
			send([]byte(`{"token": "granted"}`))(w, r)
		case r.Header.Get("Authorization") == "Bearer granted":
			return true
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="`+s.URL+`/token",service="charts"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		return false
	}
}

func TestRegistryURLMayOmitOrEndInTheChartsName(t *testing.T) {
	s, _ := newRepository(t)
	for _, name := range []string{chart.Name, "team/" + chart.Name} {
		s.push(t, name, chart.DefaultVersion)
	}
	for _, path := range []string{"", "/team", "/team/" + chart.Name + "/"} {
		mustLoad(t, s.oci(path))
	}
	before := s.requestCount()
	mustLoad(t, s.oci("/team"))
	assert.Equal(t, before, s.requestCount(), "a warm cache needs no registry")
}

func TestRegistryInPlainHTTPIsRefused(t *testing.T) {
	isolate(t)
	s := newServer(t)
	s.Start()
	s.push(t, chart.Name, chart.DefaultVersion)
	assertRefused(t, s.oci(""), repositoryInput, "plain HTTP; serve it over TLS")
}

func TestRegistryServesAVersionWithBuildMetadata(t *testing.T) {
	s, _ := newRepository(t)
	s.push(t, chart.Name, "3.7.1+fork")
	source := s.oci("/" + chart.Name)
	source.Version = "3.7.1+fork"
	assert.Equal(t, source.Version, mustLoad(t, source).Version())
}

func TestRegistryLoginsOfHelmAndDockerAreUsed(t *testing.T) {
	for name, configFile := range map[string]func(*testing.T) string{
		"Helm's default": func(*testing.T) string {
			return filepath.Join(os.Getenv("HELM_CONFIG_HOME"), "registry", "config.json")
		},
		"HELM_REGISTRY_CONFIG": func(t *testing.T) string {
			t.Setenv("HELM_REGISTRY_CONFIG", filepath.Join(t.TempDir(), "logins.json"))
			return os.Getenv("HELM_REGISTRY_CONFIG")
		},
		"Docker's": func(*testing.T) string { return filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json") },
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := newRepository(t)
			s.push(t, chart.Name, chart.DefaultVersion)
			s.requireToken("hunter2")
			assertRefused(t, s.oci(""), repositoryInput, "401.*helm registry login "+s.Listener.Addr().String())

			writeFile(t, configFile(t), fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`,
				s.Listener.Addr(), base64.StdEncoding.EncodeToString([]byte("me:hunter2"))))
			mustLoad(t, s.oci(""))
		})
	}
}

func TestRegistryLoginMayBeInTheURL(t *testing.T) {
	s, _ := newRepository(t)
	s.push(t, chart.Name, chart.DefaultVersion)
	s.requireLogin("me", "hunter2")
	assertRefused(t, s.oci(""), repositoryInput, "helm registry login")
	mustLoad(t, Source{Repository: "oci://me:hunter2@" + s.Listener.Addr().String()})
}

func TestBrokenDockerConfigDoesNotBlockAPublicRegistry(t *testing.T) {
	s, _ := newRepository(t)
	s.push(t, chart.Name, chart.DefaultVersion)
	s.requireToken("")
	writeFile(t, filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"), "{")
	_, logged, err := newRun(t, s.oci(""))
	require.NoError(t, err)
	assert.Contains(t, strings.Join(logged, "\n"), "docker login")
}

func TestRegistryFaultsAreRetriedWithoutShowingSignedURLs(t *testing.T) {
	s, _ := newRepository(t)
	manifest, blob := s.push(t, chart.Name, chart.DefaultVersion)
	allowAttempts(t, 6)
	s.fail(manifest, reset, status(http.StatusServiceUnavailable), dropHalfway(s.files[manifest]))
	s.fail(blob, dropHalfway(s.files[blob]), redirect("/storage?signature=hunter2"))
	s.fail("/storage", reset)
	_, logged, err := newRun(t, s.oci(""))
	require.NoError(t, err)
	assert.Len(t, logged, 5)
	assert.NotContains(t, credential.Hide(strings.Join(logged, "\n")), "hunter2")
}

func TestAlteredLayerIsNotCached(t *testing.T) {
	s, _ := newRepository(t)
	_, blob := s.push(t, chart.Name, chart.DefaultVersion)
	s.files[blob][4]++ // The archive's timestamp, which no checksum of its own covers.
	_, _, err := newRun(t, s.oci(""))
	require.ErrorContains(t, err, "digest")
	assert.Empty(t, cachedFiles(t))
}

func TestWhatTheRegistryLacksIsNamed(t *testing.T) {
	s, _ := newRepository(t)
	s.push(t, "old/"+chart.Name, "3.5.0")
	assertRefused(t, s.oci("/old"), versionInput, "no chart "+chart.DefaultVersion+"; the nearest it has: 3.5.0")
	assertRefused(t, s.oci("/missing"), repositoryInput, "missing/"+chart.Name+" answered 404")

	s.push(t, "team/fork", chart.DefaultVersion)
	assertRefused(t, s.oci("/team/fork"), repositoryInput, "a renamed fork needs chart.path")

	manifest, _ := s.push(t, "image/"+chart.Name, chart.DefaultVersion)
	s.files[manifest] = []byte(`{"schemaVersion": 2, "layers": []}`)
	assertRefused(t, s.oci("/image"), repositoryInput, "is not a Helm chart")
}
