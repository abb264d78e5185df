// Package certs supplies the webhook's certificate: managed by the tls provider, provided by the
// user, or issued by cert-manager.
package certs

import (
	"maps"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

const (
	// defaultValidityHours is ten years, as in the chart, because only an `up` can renew a certificate.
	defaultValidityHours = 10 * 365 * 24
	longestValidityHours = 10 * defaultValidityHours
)

// Args is the component's certificates input.
type Args struct {
	KeyAlgorithm        prop.Value[string] `pulumi:"keyAlgorithm,optional"`
	ValidityPeriodHours prop.Value[int64]  `pulumi:"validityPeriodHours,optional"`
	EarlyRenewalHours   prop.Value[int64]  `pulumi:"earlyRenewalHours,optional"`
	CAGeneration        prop.Value[int64]  `pulumi:"caGeneration,optional,plain"`
	Provided            *ProvidedArgs      `pulumi:"provided,optional,plain"`
	CertManager         *CertManager       `pulumi:"certManager,optional,plain"`
}

// ProvidedArgs is the user's own certificate, with its CA and its key, as PEM.
type ProvidedArgs struct {
	CACert prop.Value[string] `pulumi:"caCert"`
	Cert   prop.Value[string] `pulumi:"cert"`
	Key    prop.Value[string] `pulumi:"key"`
}

// CertManager leaves the certificate to cert-manager.
type CertManager struct {
	IssuerRef prop.Value[IssuerRef] `pulumi:"issuerRef,optional"`
}

// IssuerRef names a cert-manager issuer.
type IssuerRef struct {
	Name  prop.Value[string] `pulumi:"name"`
	Kind  prop.Value[string] `pulumi:"kind,optional"`
	Group prop.Value[string] `pulumi:"group,optional"`
}

// Validate returns the faults that can be found without the chart.
func (a Args) Validate() (problems problem.List) {
	managed := a.KeyAlgorithm.Set || a.ValidityPeriodHours.Set || a.EarlyRenewalHours.Set || a.CAGeneration.Set
	switch {
	case a.Provided != nil && a.CertManager != nil:
		problems.Add("certificates", "has both provided and certManager; keep one")
	case managed && (a.Provided != nil || a.CertManager != nil):
		problems.Add("certificates", "keyAlgorithm, validityPeriodHours, earlyRenewalHours and caGeneration apply only to "+
			"managed certificates; remove them, or remove provided or certManager")
	}
	if algorithm := a.KeyAlgorithm.V; a.KeyAlgorithm.Known() && algorithm != "ECDSA" && algorithm != "RSA" {
		problems.Add("certificates.keyAlgorithm", "%q is not supported; use ECDSA or RSA", algorithm)
	}
	if generation := a.CAGeneration.V; generation < 0 {
		problems.Add("certificates.caGeneration", "is %d; use a number from 0 up, and raise it to get a new CA", generation)
	}

	validity := a.ValidityPeriodHours.Or(defaultValidityHours).V
	switch early := a.EarlyRenewalHours.V; {
	case a.ValidityPeriodHours.Unknown:
	case validity < 1 || validity > longestValidityHours:
		problems.Add("certificates.validityPeriodHours", "is %d; use 1 to %d hours", validity, longestValidityHours)
	case early < 0:
		problems.Add("certificates.earlyRenewalHours", "is %d; use 0 or more", early)
	case early >= validity:
		problems.Add("certificates.earlyRenewalHours", "is %d but the certificate lasts %d hours, so every `up` would "+
			"renew it; use less than validityPeriodHours, such as %d", early, validity, validity/3)
	}
	return problems
}

// Issuer returns the issuerRef as a chart value, or nil if there is none.
func (a Args) Issuer() map[string]any {
	if a.CertManager == nil || !a.CertManager.IssuerRef.Set {
		return nil
	}
	ref := a.CertManager.IssuerRef
	if ref.Unknown {
		return map[string]any{"name": prop.Unknown{}}
	}
	issuer := map[string]any{"name": ref.V.Name.Or("").Tree(), "kind": ref.V.Kind.Tree(), "group": ref.V.Group.Tree()}
	maps.DeleteFunc(issuer, func(_ string, v any) bool { return v == nil })
	return issuer
}
