package main

import (
	"fmt"
	"path/filepath"

	"github.com/pulumi/pulumi-tls/sdk/v5/go/tls"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

// A contender is one way to install the chart.
type contender struct {
	name    string
	program pulumi.RunFunc
}

// contenders all read the chart from one folder. The third is the one that ratios are against.
func contenders() ([]contender, error) {
	chart, err := toolchain.Chart()
	local := stack.Values{"path": chart}
	return []contender{
		{"awslbc", stack.Install(stack.Values{"chart": local})},
		{"with `gatewayApi`", stack.Install(stack.Values{"chart": local, "gatewayApi": stack.Values{"path": filepath.Join(toolchain.GatewayCRDs(), "standard")}})},
		{"`helm.v4.Chart` + tls", chartWithTLS(chart)},
		{"`helm.v3.Release`", func(ctx *pulumi.Context) error { return stack.PlainRelease(ctx, chart, nil) }},
		{"no controller", func(*pulumi.Context) error { return nil }},
	}, err
}

// amongConfigMaps adds 200 ConfigMaps to a program. The first holds the revision.
func amongConfigMaps(program pulumi.RunFunc, revision int) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		for i := range 200 {
			data := stack.Values{"key": "value"}
			if i == 0 {
				data["revision"] = fmt.Sprint(revision)
			}
			name := fmt.Sprint("other-", i)
			object := stack.Values{"apiVersion": "v1", "kind": "ConfigMap", "metadata": stack.Values{"name": name}, "data": data}
			if _, err := stack.Register(ctx, "kubernetes:core/v1:ConfigMap", name, object); err != nil {
				return err
			}
		}
		return program(ctx)
	}
}

// chartWithTLS is what people write by hand: certificates from the tls provider, passed as values.
func chartWithTLS(chart string) pulumi.RunFunc {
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
		return stack.PlainChart(ctx, chart, stack.Values{
			"webhookTLS": stack.Values{"caCert": ca.CertPem, "cert": cert.CertPem, "key": key.PrivateKeyPem},
		})
	}
}
