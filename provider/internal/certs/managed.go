package certs

import (
	"fmt"
	"time"

	"github.com/pulumi/pulumi-tls/sdk/v5/go/tls"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Material is a certificate with its CA and its key, as PEM. ExpiresAt is when the first certificate of the chain
// expires.
type Material struct {
	CA, Cert, Key, ExpiresAt pulumi.StringOutput
	// Resources are the tls resources to depend on. Only a managed certificate has any.
	Resources []pulumi.Resource
	// ExpiresSoon says that a provided certificate is so close to expiry that it gets a warning.
	ExpiresSoon bool
}

// Managed registers a CA and a serving certificate with the tls provider.
func (a Args) Managed(
	ctx *pulumi.Context, name string, dnsNames []prop.Value[string], served Served, opts ...pulumi.ResourceOption,
) (*Material, error) {
	// A generation has its own resources, so a new one has new keys and the old keys leave the state.
	generation := a.CAGeneration.Or(1).V
	caName, leafName := fmt.Sprintf("%s-ca-%d", name, generation), fmt.Sprintf("%s-webhook-%d", name, generation)
	// Renewal replaces these resources, which protect would block.
	opts = append(opts, pulumi.Protect(false))

	life := a.ValidityPeriodHours.Or(defaultValidityHours)
	validity, early := hours(life.V, life), hours(life.V/3, life)
	if a.EarlyRenewalHours.Set {
		early = hours(a.EarlyRenewalHours.V, a.EarlyRenewalHours)
	}
	// The CA lasts at least ten years, so that renewing a short-lived certificate seldom changes the webhooks'
	// caBundle.
	caValidity := hours(max(life.V, defaultValidityHours), life)
	var names pulumi.StringArray
	for _, name := range dnsNames {
		names = append(names, prop.String(name))
	}

	key := func(name string) (*tls.PrivateKey, error) {
		return tls.NewPrivateKey(ctx, name, &tls.PrivateKeyArgs{
			Algorithm:  prop.String(a.KeyAlgorithm.Or("ECDSA")),
			EcdsaCurve: pulumi.String("P256"),
			RsaBits:    pulumi.Int(2048),
		}, opts...)
	}
	caKey, err := key(caName)
	if err != nil {
		return nil, err
	}
	ca, err := tls.NewSelfSignedCert(ctx, caName, &tls.SelfSignedCertArgs{
		PrivateKeyPem:       caKey.PrivateKeyPem,
		IsCaCertificate:     pulumi.Bool(true),
		Subject:             tls.SelfSignedCertSubjectArgs{CommonName: pulumi.String("aws-load-balancer-controller-ca")},
		AllowedUses:         pulumi.ToStringArray([]string{"cert_signing", "digital_signature"}),
		ValidityPeriodHours: caValidity,
		EarlyRenewalHours:   early,
	}, opts...)
	if err != nil {
		return nil, err
	}

	leafKey, err := key(leafName)
	if err != nil {
		return nil, err
	}
	request, err := tls.NewCertRequest(ctx, leafName, &tls.CertRequestArgs{
		PrivateKeyPem: leafKey.PrivateKeyPem,
		Subject:       tls.CertRequestSubjectArgs{CommonName: pulumi.String("aws-load-balancer-controller")},
		DnsNames:      names,
	}, opts...)
	if err != nil {
		return nil, err
	}
	leafArgs := &tls.LocallySignedCertArgs{
		CertRequestPem:      request.CertRequestPem,
		CaPrivateKeyPem:     caKey.PrivateKeyPem,
		CaCertPem:           ca.CertPem,
		AllowedUses:         pulumi.ToStringArray([]string{"server_auth", "digital_signature", "key_encipherment"}),
		ValidityPeriodHours: validity,
		EarlyRenewalHours:   early,
	}
	switch a.keyIDFor(served, time.Now()) {
	case withKeyID:
		leafArgs.SetSubjectKeyId = pulumi.Bool(true)
	case keyIDAsItIs:
		opts = append(opts, pulumi.IgnoreChanges([]string{"setSubjectKeyId"}))
	case withoutKeyID:
		// Existing stacks have no such input. Setting it to false would be a change, and would issue a new
		// certificate.
	}
	leaf, err := tls.NewLocallySignedCert(ctx, leafName, leafArgs, opts...)
	if err != nil {
		return nil, err
	}
	return &Material{
		Resources: []pulumi.Resource{leaf},
		CA:        ca.CertPem,
		Cert:      leaf.CertPem,
		Key:       leafKey.PrivateKeyPem,
		ExpiresAt: pulumi.StringArray{ca.ValidityEndTime, leaf.ValidityEndTime}.ToStringArrayOutput().ApplyT(earliest).(pulumi.StringOutput),
	}, nil
}

// hours returns n as an output, which is unknown or secret if source is.
func hours(n int64, source prop.Marked) pulumi.IntOutput {
	return prop.Output[pulumi.IntOutput](prop.Derive(func() int { return int(n) }, source))
}

// earliest returns the first of some RFC 3339 times, in UTC.
func earliest(times []string) (string, error) {
	var first time.Time
	for _, text := range times {
		t, err := time.Parse(time.RFC3339, text)
		if err != nil {
			return "", fmt.Errorf("reading a certificate's validityEndTime: %w", err)
		}
		if first.IsZero() || t.Before(first) {
			first = t
		}
	}
	return first.UTC().Format(time.RFC3339), nil
}
