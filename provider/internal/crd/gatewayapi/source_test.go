package gatewayapi

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
)

const madeUpFile = "# A made-up CRD.\n"

// madeUpRelease is pinned to what mirror serves.
func madeUpRelease() Source {
	s := release("1.6.0", standard)
	s.Digest = fetch.Digest(join(slices.Repeat([][]byte{[]byte(madeUpFile)}, len(s.files()))))
	return s
}

// mirror serves a release, with an empty cache. A fault that returns true has answered the request.
func mirror(t *testing.T, fault func(n int64, w http.ResponseWriter) bool) *atomic.Int64 {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Regexp(t, "^/made-up-token/v1.6.0/config/crd/standard/", r.URL.Path)
		if n := requests.Add(1); fault == nil || !fault(n, w) {
			_, _ = io.WriteString(w, madeUpFile)
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv(mirrorEnv, server.URL+"/made-up-token")
	t.Setenv("AWSLBC_CACHE_DIR", t.TempDir())
	return &requests
}

func quiet(string) {}

// otherYAML returns a new file that holds no CRD.
func otherYAML(t *testing.T) string {
	file := filepath.Join(t.TempDir(), "kustomization.yaml")
	require.NoError(t, os.WriteFile(file, []byte("resources: []\n"), 0o600))
	return file
}

func TestTheControllerDecidesReleaseAndChannel(t *testing.T) {
	for _, c := range []struct{ controller, version, want string }{
		{"v3.7.1", "", "1.6.0 standard"},
		{"", "", "1.6.0 standard"},
		{"3.5.0-build.1", "v1.6.1", "1.6.1 standard"},
		{"3.4.3", "", "1.5.0 experimental"},
		{"3.4.3", "1.6.0", "1.6.0 experimental"},
		{"2.14.0", "", "1.3.0 experimental"},
	} {
		s, err := Args{Version: c.version}.Resolve(c.controller)
		require.NoError(t, err)
		assert.Equal(t, c.want, s.Version+" "+s.Channel, c.controller)
		assert.Len(t, s.Digest, 64)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	for _, c := range []struct {
		args             Args
		controller, want string
	}{
		{Args{Version: "1.6.0", Path: "."}, "3.7.1", "gatewayApi: has both"},
		{Args{Version: "latest"}, "3.7.1", `gatewayApi.version: "latest" is not a release whose digest is known; use one of 1.2.0`},
		{Args{Version: "1.5.1"}, "3.7.1", "gatewayApi.version: 1.5.1 is too old for controller 3.7.1"},
		{Args{}, "2.13.4", "use chart 1.14.0 or later"},
		{Args{Path: filepath.Join(t.TempDir(), "none.yaml")}, "3.7.1", "gatewayApi.path: open "},
		{Args{Path: filepath.Dir(otherYAML(t))}, "3.7.1", "has no CRD for Gateways"},
	} {
		err := c.args.Validate().Err()
		if err == nil {
			_, err = c.args.Resolve(c.controller)
		}
		assert.ErrorContains(t, err, c.want)
	}
}

func TestADownloadIsRetriedAndCached(t *testing.T) {
	requests := mirror(t, func(n int64, w http.ResponseWriter) bool {
		if n == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return n == 1
	})
	s := madeUpRelease()
	for range 2 {
		_, err := s.Read(t.Context(), quiet)
		require.NoError(t, err)
		assert.EqualValues(t, 11, requests.Load())
	}

	require.NoError(t, os.Truncate(filepath.Join(os.Getenv("AWSLBC_CACHE_DIR"), "gateway-api", "v1", s.Digest+".yaml"), 100))
	raw, err := s.Read(t.Context(), quiet)
	require.NoError(t, err)
	assert.Equal(t, s.Digest, fetch.Digest(raw), "a corrupt cache is not used")
}

func TestACacheThatCannotBeWrittenIsAWarning(t *testing.T) {
	mirror(t, nil)
	t.Setenv("AWSLBC_CACHE_DIR", otherYAML(t))
	var logged string
	_, err := madeUpRelease().Read(t.Context(), func(line string) { logged = line })
	require.NoError(t, err)
	assert.Contains(t, logged, "not cached")
}

func TestABadDownloadIsRefusedWithoutTheMirrorsPath(t *testing.T) {
	for status, want := range map[int]string{http.StatusOK: "gave files with the digest", http.StatusNotFound: "404 Not Found; set " + mirrorEnv} {
		mirror(t, func(_ int64, w http.ResponseWriter) bool {
			w.WriteHeader(status)
			return true
		})
		_, err := madeUpRelease().Read(t.Context(), quiet)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "made-up-token")
		assert.NoDirExists(t, filepath.Join(os.Getenv("AWSLBC_CACHE_DIR"), "gateway-api"))
	}
}

const (
	unreleasedCRD = "kind: CustomResourceDefinition\nspec: {group: " + group + "}\nmetadata:\n  name: a\n"
	releasedCRD   = unreleasedCRD + "  annotations: {" + group + "/bundle-version: v1.6.0}\n"
)

func parseFiles(texts ...string) ([]CRD, error) {
	var files [][]byte
	for _, text := range texts {
		files = append(files, []byte(text))
	}
	return parse(join(files))
}

func TestParseRefusesWhatCannotBeCompared(t *testing.T) {
	for file, want := range map[string]string{
		unreleasedCRD:                       "has no annotation",
		releasedCRD + "---\n" + releasedCRD: "has a twice",
		releasedCRD + "---\na:\n\tb: 1\n":   "gatewayApi.path: line 8: a tab",
	} {
		_, err := parseFiles(file)
		assert.ErrorContains(t, err, want)
	}
}

func TestFilesWithAByteOrderMarkGiveTheSameCRDs(t *testing.T) {
	other := "# A licence.\n" + strings.Replace(releasedCRD, "name: a", "name: b", 1)
	clean, err := parseFiles(releasedCRD, other)
	require.NoError(t, err)
	require.Len(t, clean, 2)

	marked, err := parseFiles("\ufeff"+releasedCRD, "\ufeff"+other)
	require.NoError(t, err)
	assert.Equal(t, clean, marked)
}

func TestValuesRollThePodsAndSwitchOnOlderControllers(t *testing.T) {
	s := release("1.6.0", standard)
	assert.NotEqual(t, s.Values("3.7.1"), release("1.6.1", standard).Values("3.7.1"))
	assert.NotContains(t, s.Values("3.2.0"), "controllerConfig")
	assert.Equal(t, map[string]any{"featureGates": map[string]any{"ALBGatewayAPI": true, "NLBGatewayAPI": true}}, s.Values("3.1.0")["controllerConfig"])
}
