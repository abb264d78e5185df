package certs

import (
	"crypto/x509"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

func TestAShortLifeIsRenewedInItsLastThird(t *testing.T) {
	now := time.Now()
	for hours, window := range map[int64]time.Duration{1: 20 * time.Minute, 2: 40 * time.Minute, 5: 100 * time.Minute} {
		args := Args{ValidityPeriodHours: prop.Of(hours)}
		ask := func(left time.Duration, id []byte) keyID {
			return args.keyIDFor(func() *x509.Certificate { return &x509.Certificate{NotAfter: now.Add(left), SubjectKeyId: id} }, now)
		}
		assert.Equal(t, withoutKeyID, ask(window+time.Second, nil), "before the window of %d hours", hours)
		assert.Equal(t, withKeyID, ask(window, nil), "inside it")
		assert.Equal(t, withKeyID, ask(-time.Hour, nil), "after the end")
		assert.Equal(t, withKeyID, ask(3*window, []byte{1}), "straight after the renewal")
		assert.Equal(t, withoutKeyID, ask(window, []byte{1}), "inside the next window")
	}
}

func TestACertificateThatCannotBeReadIsLeftAsItIs(t *testing.T) {
	args := Args{ValidityPeriodHours: prop.Of[int64](1)}
	assert.Equal(t, keyIDAsItIs, args.keyIDFor(func() *x509.Certificate { return nil }, time.Now()))
}

func TestOtherLivesAreLeftToTheProviderWithoutAskingTheCluster(t *testing.T) {
	for name, c := range map[string]struct {
		args Args
		want keyID
	}{
		"the default":            {Args{}, withoutKeyID},
		"one that three divides": {Args{ValidityPeriodHours: prop.Of[int64](6)}, withoutKeyID},
		"more than a day":        {Args{ValidityPeriodHours: prop.Of[int64](25)}, withoutKeyID},
		"a window that is given": {Args{ValidityPeriodHours: prop.Of[int64](2), EarlyRenewalHours: prop.Of[int64](0)}, keyIDAsItIs},
		"an unknown life":        {Args{ValidityPeriodHours: prop.Value[int64]{Marks: prop.Marks{Set: true, Unknown: true}}}, keyIDAsItIs},
	} {
		served := func() *x509.Certificate {
			t.Errorf("%s: the cluster was asked", name)
			return nil
		}
		assert.Equal(t, c.want, c.args.keyIDFor(served, time.Now()), name)
	}
}
