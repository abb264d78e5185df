package fetch

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

func getWith(t *testing.T, timeout time.Duration, handler http.HandlerFunc) ([]byte, error) {
	server := httptest.NewServer(handler)
	defer server.Close()
	address, err := url.Parse(server.URL)
	require.NoError(t, err)
	return Get(t.Context(), &http.Client{Transport: stallTransport{http.DefaultTransport, timeout}}, address, 100)
}

func TestABodyThatStallsIsEndedAndTriedAgain(t *testing.T) {
	_, err := getWith(t, 10*time.Millisecond, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "half")
		assert.NoError(t, http.NewResponseController(w).Flush())
		<-r.Context().Done()
	})
	require.ErrorContains(t, err, "has stalled")
	assert.True(t, retry.Transient(err))
}

func TestASlowBodyIsNoStall(t *testing.T) {
	const timeout = 2 * time.Second
	body, err := getWith(t, timeout, func(w http.ResponseWriter, _ *http.Request) {
		for range 25 {
			_, _ = io.WriteString(w, "x")
			assert.NoError(t, http.NewResponseController(w).Flush())
			time.Sleep(timeout / 20)
		}
	})
	require.NoError(t, err)
	assert.Len(t, body, 25)
}
