package certs

import (
	"crypto/x509"
	"time"
)

// The tls provider counts its renewal window in whole hours, so a third of two hours is none at all.
// For such lives the component opens the window itself, by changing an input that makes the provider
// issue again from the same keys. That input must keep its new value afterwards, and a program cannot
// read its own state. So it is setSubjectKeyId, which does no harm either way and shows in the
// certificate: it follows the one that the pods serve, and is the opposite once that one is due.
//
// The engine's replacementTrigger would not do. It needs the same memory, and leaves no trace.

// wholeHoursSuffice is the life from which rounding down to hours costs the window less than a tenth.
const wholeHoursSuffice = 24

// keyID says what to ask of the tls provider for setSubjectKeyId.
type keyID int

const (
	withoutKeyID keyID = iota
	withKeyID
	// keyIDAsItIs keeps what the state has, so that only the provider's own window renews.
	keyIDAsItIs
)

func (a Args) keyIDFor(served Served, now time.Time) keyID {
	life := a.ValidityPeriodHours.Or(DefaultValidityHours)
	switch {
	case life.Unknown:
		return keyIDAsItIs
	case life.V%3 == 0 || life.V >= wholeHoursSuffice:
		return withoutKeyID
	case a.EarlyRenewalHours.Set:
		// Setting the window must not itself renew a certificate that has a key ID from earlier.
		return keyIDAsItIs
	}

	certificate := served()
	if certificate == nil {
		return keyIDAsItIs
	}
	hasKeyID := len(certificate.SubjectKeyId) > 0
	if hasKeyID != due(certificate, time.Duration(life.V)*time.Hour, now) {
		return withKeyID
	}
	return withoutKeyID
}

func due(certificate *x509.Certificate, life time.Duration, now time.Time) bool {
	return certificate.NotAfter.Sub(now) <= life/3
}
