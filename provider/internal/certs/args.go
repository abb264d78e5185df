// Package certs supplies the webhook's certificate: managed by the tls provider, provided by the
// user, or issued by cert-manager.
package certs

import (
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

const (
	// DefaultValidityHours is long, as in the chart, because renewal happens only during `up`.
	DefaultValidityHours = 10 * 365 * 24
	longestValidityHours = 10 * DefaultValidityHours
)

// Args is the component's certificates input.
type Args struct {
	KeyAlgorithm        *string       `pulumi:"keyAlgorithm,optional"`
	ValidityPeriodHours *int64        `pulumi:"validityPeriodHours,optional"`
	EarlyRenewalHours   *int64        `pulumi:"earlyRenewalHours,optional"`
	CAGeneration        *int64        `pulumi:"caGeneration,optional,plain"`
	Provided            *ProvidedArgs `pulumi:"provided,optional,plain"`
	CertManager         *CertManager  `pulumi:"certManager,optional,plain"`
}

// ProvidedArgs is the user's own PEM.
type ProvidedArgs struct {
	CACert string `pulumi:"caCert"`
	Cert   string `pulumi:"cert"`
	Key    string `pulumi:"key"`
}

// CertManager leaves the certificate to cert-manager.
type CertManager struct {
	IssuerRef *IssuerRef `pulumi:"issuerRef,optional"`
}

// IssuerRef names a cert-manager issuer.
type IssuerRef struct {
	Name  string `pulumi:"name"`
	Kind  string `pulumi:"kind,optional"`
	Group string `pulumi:"group,optional"`
}

// Validate checks all that needs no chart. validityKnown is false at a preview that does not know validityPeriodHours.
func (a Args) Validate(validityKnown bool) (problems problem.List) {
	managed := a.KeyAlgorithm != nil || a.ValidityPeriodHours != nil || a.EarlyRenewalHours != nil || a.CAGeneration != nil
	switch {
	case a.Provided != nil && a.CertManager != nil:
		problems.Add("certificates", "has both provided and certManager; keep one")
	case managed && (a.Provided != nil || a.CertManager != nil):
		problems.Add("certificates", "keyAlgorithm, validityPeriodHours, earlyRenewalHours and caGeneration apply only to "+
			"managed certificates; remove them, or remove provided or certManager")
	}
	if algorithm := or(a.KeyAlgorithm, "ECDSA"); algorithm != "ECDSA" && algorithm != "RSA" && algorithm != prop.UnknownString {
		problems.Add("certificates.keyAlgorithm", "%q is not supported; use ECDSA or RSA", algorithm)
	}
	if generation := or(a.CAGeneration, 1); generation < 0 {
		problems.Add("certificates.caGeneration", "is %d; use a number from 0 up, and raise it to get a new CA", generation)
	}

	validity := or(a.ValidityPeriodHours, DefaultValidityHours)
	switch early := or(a.EarlyRenewalHours, 0); {
	case validity < 1 || validity > longestValidityHours:
		problems.Add("certificates.validityPeriodHours", "is %d; use 1 to %d hours", validity, longestValidityHours)
	case early < 0:
		problems.Add("certificates.earlyRenewalHours", "is %d; use 0 or more", early)
	case early >= validity && validityKnown:
		problems.Add("certificates.earlyRenewalHours", "is %d but the certificate lasts %d hours, so every `up` would "+
			"renew it; use less than validityPeriodHours, such as %d", early, validity, validity/3)
	}
	return problems
}

func or[T any](v *T, fallback T) T {
	if v == nil {
		return fallback
	}
	return *v
}
