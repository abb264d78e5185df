package main

import (
	"github.com/pulumi/pulumi-tls/sdk/v5/go/tls"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// A contender is one way to install the chart. Its program gets the URL of the chart repository.
type contender struct {
	name    string
	program func(repository string) pulumi.RunFunc
}

func contenders(floor *recording) []contender {
	return []contender{
		{"awslbc", func(string) pulumi.RunFunc { return stack.Install(nil) }},
		{"floor", func(string) pulumi.RunFunc { return floor.program }},
		{"`helm.v4.Chart`", func(repository string) pulumi.RunFunc {
			return func(ctx *pulumi.Context) error { return stack.PlainChart(ctx, repository, nil) }
		}},
		{"`helm.v4.Chart` + tls", chartWithTLS},
		{"`helm.v3.Release`", func(repository string) pulumi.RunFunc {
			return func(ctx *pulumi.Context) error { return stack.PlainRelease(ctx, repository, nil) }
		}},
	}
}

// chartWithTLS is what people write by hand: certificates from the tls provider, passed as values.
func chartWithTLS(repository string) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		ecdsa := &tls.PrivateKeyArgs{Algorithm: pulumi.String("ECDSA"), EcdsaCurve: pulumi.String("P256")}
		caKey, err := tls.NewPrivateKey(ctx, "ca", ecdsa)
		if err != nil {
			return err
		}
		key, err := tls.NewPrivateKey(ctx, "webhook", ecdsa)
		if err != nil {
			return err
		}
		ca, err := tls.NewSelfSignedCert(ctx, "ca", &tls.SelfSignedCertArgs{
			PrivateKeyPem: caKey.PrivateKeyPem, IsCaCertificate: pulumi.Bool(true), ValidityPeriodHours: pulumi.Int(87600),
			Subject: tls.SelfSignedCertSubjectArgs{CommonName: pulumi.String("ca")}, AllowedUses: pulumi.ToStringArray([]string{"cert_signing"}),
		})
		if err != nil {
			return err
		}
		request, err := tls.NewCertRequest(ctx, "webhook", &tls.CertRequestArgs{
			PrivateKeyPem: key.PrivateKeyPem, DnsNames: pulumi.ToStringArray([]string{"aws-load-balancer-webhook-service.kube-system.svc"}),
		})
		if err != nil {
			return err
		}
		cert, err := tls.NewLocallySignedCert(ctx, "webhook", &tls.LocallySignedCertArgs{
			CertRequestPem: request.CertRequestPem, CaPrivateKeyPem: caKey.PrivateKeyPem, CaCertPem: ca.CertPem,
			ValidityPeriodHours: pulumi.Int(87600), AllowedUses: pulumi.ToStringArray([]string{"server_auth", "digital_signature"}),
		})
		if err != nil {
			return err
		}
		return stack.PlainChart(ctx, repository, stack.Values{
			"webhookTLS": stack.Values{"caCert": ca.CertPem, "cert": cert.CertPem, "key": key.PrivateKeyPem},
		})
	}
}
