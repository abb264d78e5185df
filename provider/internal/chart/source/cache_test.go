package source

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/testchart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
)

func TestWarmCacheNeedsNoNetwork(t *testing.T) {
	s, source := newRepository(t)
	mustLoad(t, source)
	mustLoad(t, source)
	assert.Equal(t, 2, s.requestCount(), "the index and the archive, once each")
}

func TestRepositoriesDoNotShareCacheEntries(t *testing.T) {
	s, source := newRepository(t)
	mustLoad(t, source)
	assertRefused(t, Source{Repository: s.URL + "/other"}, repositoryInput, "404")
}

// The folder's name is the start of the SHA-256 of the URL.
func TestEntryInTheLayoutOfTheFirstReleaseIsUsed(t *testing.T) {
	isolate(t)
	data := testchart.Tiny("3.7.1").Archive(t)
	writeFile(t, filepath.Join(os.Getenv(fetch.CacheEnv), "charts", "v1", "aae5e7fa8ae0d046", "3.7.1", fetch.Digest(data)+".tgz"), string(data))
	mustLoad(t, Source{Repository: "https://me:hunter2@127.0.0.1:1/charts/", Version: "v3.7.1"})
}

func TestTruncatedDownloadNeverEntersTheCache(t *testing.T) {
	s, source := newRepository(t)
	data := s.files[archivePath]
	s.listOnly(chart.Name, s.URL+archivePath)
	s.fail(archivePath, slices.Repeat([]http.HandlerFunc{send(data[:len(data)/2])}, 4)...)
	_, _, err := newRun(t, source)
	require.ErrorContains(t, err, "unexpected EOF")
	assert.Empty(t, cachedFiles(t))
}

func TestDigestMismatchFailsAtOnceAndIsNotCached(t *testing.T) {
	s, source := newRepository(t)
	s.files[archivePath] = testchart.Tiny(chart.DefaultVersion).With("extra", "x").Archive(t)
	_, logged, err := newRun(t, source)
	require.ErrorContains(t, err, "digest")
	assert.Empty(t, logged)
	assert.Empty(t, cachedFiles(t))
}

func TestCorruptCacheEntryIsDownloadedAgain(t *testing.T) {
	s, source := newRepository(t)
	mustLoad(t, source)
	entry := writeFile(t, cachedFiles(t)[0], string(testchart.Tiny(chart.DefaultVersion).With("extra", "x").Archive(t)))

	_, logged, err := newRun(t, source)
	require.NoError(t, err)
	require.Len(t, logged, 1)
	assert.Contains(t, logged[0], "corrupt")
	repaired, err := os.ReadFile(entry)
	require.NoError(t, err)
	assert.Equal(t, s.files[archivePath], repaired)
}

func TestUnwritableCacheIsOnlyLogged(t *testing.T) {
	_, source := newRepository(t)
	t.Setenv(fetch.CacheEnv, writeFile(t, filepath.Join(t.TempDir(), "a-file"), ""))
	_, logged, err := newRun(t, source)
	require.NoError(t, err)
	require.Len(t, logged, 1)
	assert.Contains(t, logged[0], fetch.CacheEnv)
}

func TestProcessesShareAColdCache(t *testing.T) {
	const processes = 4
	s, source := newRepository(t)
	// All are held at the download, so that all write the entry at once.
	var arrived, finished sync.WaitGroup
	arrived.Add(processes)
	together := func(w http.ResponseWriter, r *http.Request) {
		arrived.Done()
		arrived.Wait()
		send(s.files[archivePath])(w, r)
	}
	s.fail(archivePath, slices.Repeat([]http.HandlerFunc{together}, processes)...)
	for range processes {
		child := childProcess(t, repositoryEnv+"="+source.Repository)
		finished.Go(func() {
			output, err := child.CombinedOutput()
			assert.NoError(t, err)
			assert.Empty(t, string(output))
		})
	}
	finished.Wait()
	assert.Len(t, cachedFiles(t), 1)
	mustLoad(t, source)
	assert.Equal(t, 2*processes, s.requestCount())
}

func TestTenControllersLoadTheChartOnce(t *testing.T) {
	s, source := newRepository(t)
	clear(loaded)
	charts := make([]*chart.Chart, 10)
	var group sync.WaitGroup
	for i := range charts {
		group.Go(func() { charts[i], _ = Load(t.Context(), source, func(string) {}) })
	}
	group.Wait()
	require.NotNil(t, charts[0])
	assert.Len(t, slices.Compact(charts), 1)
	assert.Equal(t, 2, s.requestCount())
}

func TestFailedLoadIsTriedAgain(t *testing.T) {
	s, source := newRepository(t)
	s.fail(indexPath, status(http.StatusForbidden))
	assertRefused(t, source, repositoryInput, "403")
	_, err := Load(t.Context(), source, func(string) {})
	assert.NoError(t, err)
}

func TestCancellingOneLoadSparesTheOthers(t *testing.T) {
	s, source := newRepository(t)
	clear(loaded)
	started := make(chan struct{})
	s.fail(indexPath, func(_ http.ResponseWriter, r *http.Request) {
		close(started)
		<-r.Context().Done()
	})
	ctx, cancel := context.WithCancel(t.Context())
	cancelled := make(chan error)
	go func() {
		_, err := Load(ctx, source, func(string) {})
		cancelled <- err
	}()
	<-started
	go cancel()
	_, err := Load(t.Context(), source, func(string) {})
	require.NoError(t, err)
	assert.ErrorIs(t, <-cancelled, context.Canceled)
}
