package source

import (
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
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
)

func TestRepositoryServesTheChosenVersion(t *testing.T) {
	_, source := newRepository(t, "1.13.0", "3.0.0+fork")
	assert.Equal(t, chart.DefaultVersion, mustLoad(t, source).Version())
	assert.Equal(t, "1.13.0", mustLoad(t, Source{Version: "v1.13.0", Repository: source.Repository + "/"}).Version())
	assert.Equal(t, "3.0.0+fork", mustLoad(t, Source{Version: "3.0.0", Repository: source.Repository + "/index.yaml"}).Version())
}

func TestMirrorReplacesOnlyTheDefaultRepository(t *testing.T) {
	_, source := newRepository(t)
	_, _, err := newRun(t, Source{})
	require.ErrorContains(t, err, repositoryEnv+": is not a URL")
	mustLoad(t, source)
	t.Setenv(repositoryEnv, source.Repository)
	mustLoad(t, Source{})
}

func TestFolderWithTheChartsNameIsNotPickedUp(t *testing.T) {
	_, source := newRepository(t)
	t.Chdir(t.TempDir())
	require.NoError(t, os.Rename(testchart.Tiny("9.9.9").Folder(t), chart.Name))
	t.Setenv(repositoryEnv, source.Repository)
	assert.Equal(t, chart.DefaultVersion, mustLoad(t, Source{}).Version())
}

func TestUnknownVersionNamesTheNearest(t *testing.T) {
	_, source := newRepository(t, "1.6.0", "1.9.0", "1.13.0", "1.10.0", "3.0.0", "3.1.0")
	source.Version = "1.14.0"
	assertRefused(t, source, versionInput, `no chart 1.14.0; .*: 1.10.0, 1.13.0, 3.0.0, 3.1.0$`)
	source.Version = "2.13.0"
	assertRefused(t, source, versionInput, `controller's version, whose chart is 1.13.0`)
}

func TestTransientFaultsAreRetriedAndLogged(t *testing.T) {
	s, source := newRepository(t)
	data := s.files[archivePath]
	allowAttempts(t, 6)
	s.fail(indexPath, reset, dropHalfway(s.files[indexPath]))
	s.fail(archivePath, status(http.StatusBadGateway), dropHalfway(data), send(data[:len(data)/2]))
	_, logged, err := newRun(t, source)
	require.NoError(t, err)
	require.Len(t, logged, 5)
	assert.Contains(t, logged[0], "downloading chart "+chart.DefaultVersion+" from "+source.Repository+" failed (attempt 1 of 6)")
}

func TestRefusalsFailAtOnce(t *testing.T) {
	for code, want := range map[int]string{403: "403 Forbidden.*helm repo add", 404: "index.yaml answered 404"} {
		s, source := newRepository(t)
		s.fail(indexPath, status(code))
		assertRefused(t, source, repositoryInput, want)
		assert.Equal(t, 1, s.requestCount())
	}
}

func TestWhatIsNotTheChartIsRefusedAndNotCached(t *testing.T) {
	s, source := newRepository(t)
	for want, data := range map[string][]byte{
		"not a valid Helm chart":  []byte("<html>Sign in</html>"),
		"do not install":          testchart.Files{"Chart.yaml": "apiVersion: v2\nname: nginx\nversion: 3.7.1"}.Archive(t),
		"is really version 3.0.0": testchart.Tiny("3.0.0").Archive(t),
	} {
		s.listOnly(chart.Name, "other.tgz")
		s.files["/charts/other.tgz"] = data
		assertRefused(t, source, repositoryInput, want)
	}
	for want, listing := range map[string]string{
		"not a chart repository's index": "<html>Sign in</html>",
		"has no chart named":             "entries: {nginx: [{version: 1.0.0, urls: [a.tgz]}]}",
		"pass oci://r.invalid/c$":        "entries: {" + chart.Name + ": [{version: " + chart.DefaultVersion + ", urls: ['oci://r.invalid/c:1']}]}",
	} {
		s.files[indexPath] = []byte(listing)
		assertRefused(t, source, repositoryInput, want)
	}
	assert.Empty(t, cachedFiles(t))
}

func TestRepositoryOfOneRenamedForkWorks(t *testing.T) {
	s, source := newRepository(t)
	s.listOnly("lbc", s.URL+archivePath)
	mustLoad(t, source)
}

func TestArchiveLabelledAsGzipEncodedKeepsItsDigest(t *testing.T) {
	s, source := newRepository(t)
	s.fail(archivePath, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		send(s.files[archivePath])(w, r)
	})
	mustLoad(t, source)
}

func TestOversizedDownloadsAreRefused(t *testing.T) {
	s, source := newRepository(t)
	s.fail(archivePath, send(make([]byte, maxDownloadBytes+1)))
	assertRefused(t, source, repositoryInput, "32 MiB, the limit")
}

func TestUntrustedServerFailsAtOnceWithTheFix(t *testing.T) {
	_, source := newRepository(t)
	t.Setenv(certFileEnv, "")
	_, logged, err := newRun(t, source)
	require.ErrorContains(t, err, "set SSL_CERT_FILE")
	assert.Empty(t, logged)
}

func TestLoginOfHelmRepoAddIsUsedForTheSameURL(t *testing.T) {
	s, source := newRepository(t)
	s.requireLogin("me", "hunter2")
	caFile := os.Getenv(certFileEnv)
	add := func(file, url string) string {
		return writeFile(t, file, "repositories:\n- {url: '"+url+"', username: me, password: hunter2, caFile: '"+caFile+"'}")
	}
	add(filepath.Join(os.Getenv("HELM_CONFIG_HOME"), "repositories.yaml"), s.URL+"/other")
	assertRefused(t, source, repositoryInput, "401 Unauthorized")

	t.Setenv(certFileEnv, "")
	t.Setenv("HELM_REPOSITORY_CONFIG", add(filepath.Join(t.TempDir(), "repositories.yaml"), source.Repository+"/"))
	mustLoad(t, source)
}

func TestCredentialsInTheURLWorkAndAreNeverShown(t *testing.T) {
	s, source := newRepository(t)
	s.requireLogin("me", "hunter2")
	source.Repository = strings.Replace(source.Repository, "//", "//me:hunter2@", 1) + "?token=hunter2"

	s.fail(indexPath, reset, reset, reset, reset, status(http.StatusNotFound))
	for _, want := range []string{"gave up after 4 attempts", "404"} {
		_, logged, err := newRun(t, source)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, credential.Hide(err.Error()+strings.Join(logged, "\n")), "hunter2")
	}
	mustLoad(t, source)
	assert.NotContains(t, cachedFiles(t)[0], "hunter2")
}

func TestLoginIsNotSentToAnotherServer(t *testing.T) {
	s, source := newRepository(t)
	source.Repository = strings.Replace(source.Repository, "//", "//me:hunter2@", 1) + "?token=hunter2"
	storage := newServer(t)
	storage.files[archivePath] = s.files[archivePath]
	storage.admit = func(_ http.ResponseWriter, r *http.Request) bool {
		return assert.Empty(t, r.Header.Get("Authorization")+r.Referer()+r.URL.RawQuery)
	}
	storage.Start()

	s.fail(archivePath, redirect(storage.URL+archivePath))
	mustLoad(t, source)
	t.Setenv(fetch.CacheEnv, t.TempDir())
	s.listOnly(chart.Name, storage.URL+archivePath)
	mustLoad(t, source)
	assert.Equal(t, 2, storage.requestCount())
}
