package cluster

import (
	"crypto/rand"
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestADistantConnectionDeliversEveryByteAndNoneEarly(t *testing.T) {
	const delay = 40 * time.Millisecond
	sender, from := net.Pipe()
	to, receiver := net.Pipe()
	sent := make([]byte, 1<<20)
	_, _ = rand.Read(sent)

	start := time.Now()
	go copyLate(to, from, delay)
	go func() {
		_, _ = sender.Write(sent)
		_ = sender.Close()
	}()
	first := make([]byte, 1)
	_, err := receiver.Read(first)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, time.Since(start), delay)

	rest, err := io.ReadAll(receiver)
	require.NoError(t, err)
	assert.Equal(t, sent, append(first, rest...))
}
