package certs

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

func TestAProvidedCertificateGetsAWarningNearItsEnd(t *testing.T) {
	for daysLeft, want := range map[int]int{29: 1, 31: 0} {
		leaf := selfSigned(t, validFor(providedDay(-300), providedDay(daysLeft)))
		_, warnings, problems := ProvidedArgs{prop.Of(leaf.cert), prop.Of(leaf.cert), prop.Of(leaf.key)}.Material(prop.Of(""), providedNow)
		require.Empty(t, problems)
		assert.Len(t, warnings, want, "%d days before its end", daysLeft)
	}
}
