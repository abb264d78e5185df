package certs

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAProvidedCertificateGetsAWarningNearItsEnd(t *testing.T) {
	for daysLeft, want := range map[int]int{29: 1, 31: 0} {
		leaf := selfSigned(t, validFor(providedDay(-300), providedDay(daysLeft)))
		_, warnings, problems := Supplied(map[string]any{"caCert": leaf.cert, "cert": leaf.cert, "key": leaf.key}, nil, providedNow)
		require.Empty(t, problems)
		assert.Len(t, warnings, want, "%d days before its end", daysLeft)
	}
}
