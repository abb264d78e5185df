package retry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type status int

func (s status) Error() string       { return "connection reset, says the body" }
func (s status) HTTPStatusCode() int { return int(s) }

func TestOnlyTransientFaultsAreRetried(t *testing.T) {
	for _, err := range []error{syscall.ECONNRESET, io.ErrUnexpectedEOF, context.DeadlineExceeded, status(429), status(503)} {
		assert.True(t, Transient(fmt.Errorf("wrapped: %w", err)), "%#v", err)
	}
	for _, err := range []error{status(403), status(404), status(422), errors.New("x509: certificate signed by unknown authority")} {
		assert.False(t, Transient(fmt.Errorf("wrapped: %w", err)), "%#v", err)
	}
}

func TestRetriesAreBoundedAndLogged(t *testing.T) {
	var logged []string
	calls := 0
	err := Policy{Attempts: 3}.Do(t.Context(), func(line string) { logged = append(logged, line) }, "the call", func() error {
		calls++
		return syscall.ECONNRESET
	})
	require.ErrorIs(t, err, syscall.ECONNRESET)
	assert.Equal(t, 3, calls)
	require.Len(t, logged, 2)
	assert.Contains(t, logged[1], "the call failed (attempt 2 of 3)")
}

func TestPausesGrowToALimitAndAreJittered(t *testing.T) {
	seen := map[time.Duration]bool{}
	for range 100 {
		assert.InDelta(t, 375*time.Millisecond, Default.pause(2), float64(125*time.Millisecond))
		assert.InDelta(t, 6*time.Second, Default.pause(100), float64(2*time.Second))
		seen[Default.pause(2)] = true
	}
	assert.Greater(t, len(seen), 1)
}
