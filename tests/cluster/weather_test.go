package cluster

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASpellFailsEveryCallUntilItEnds(t *testing.T) {
	c := &Cluster{aws: awsFront{aws: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}}
	server := httptest.NewServer(&c.aws)
	defer server.Close()
	call := func() (status int, err error) {
		response, err := http.Post(server.URL, "", strings.NewReader("Action=DescribeTargetGroups"))
		if err != nil {
			return 0, err
		}
		return response.StatusCode, response.Body.Close()
	}

	for weather, statuses := range map[Weather][]int{Throttling: {400}, ServerErrors: {500, 502, 503}} {
		c.Spell(weather, time.Hour)
		status, err := call()
		require.NoError(t, err)
		assert.Contains(t, statuses, status, weather)
	}
	c.Spell(Silence, 2*time.Second)
	_, err := call()
	require.Error(t, err)

	status, err := call()
	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, status)
	assert.Equal(t, 3, c.CallsInBadWeather())
}
