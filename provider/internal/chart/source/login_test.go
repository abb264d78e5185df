package source

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
)

func TestLoginInputsWinAndAreNeitherShownNorCached(t *testing.T) {
	const password = "hunter2 :/@%"
	for _, scheme := range []string{"https", "oci"} {
		t.Run(scheme, func(t *testing.T) {
			s, source := newRepository(t)
			s.requireLogin("me", password)
			if scheme == "oci" {
				s.push(t, chart.Name, chart.DefaultVersion)
				s.requireToken(password)
				source = s.oci("")
			}
			helm := os.Getenv("HELM_CONFIG_HOME")
			writeFile(t, filepath.Join(helm, "repositories.yaml"),
				"repositories: [{url: '"+source.Repository+"', username: me, password: stale}]")
			writeFile(t, filepath.Join(helm, "registry", "config.json"), fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`,
				s.Listener.Addr(), base64.StdEncoding.EncodeToString([]byte("me:stale"))))

			source.Username, source.Password = "me", "hunter2-expired"
			_, logged, err := newRun(t, source)
			require.ErrorContains(t, err, "chart.username and chart.password are current")
			assert.NotContains(t, err.Error()+strings.Join(logged, ""), "hunter2")

			source.Password = password
			mustLoad(t, source)
			before := s.requestCount()
			source.Password = "rotated"
			mustLoad(t, source)
			assert.Equal(t, before, s.requestCount(), "a new password finds the same cache entry")
		})
	}
}
