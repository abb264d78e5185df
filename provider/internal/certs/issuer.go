package certs

import (
	"context"
	"fmt"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

// ReadIssuer returns the issuer of the install's live cert-manager Certificate, or "" if it has none.
func ReadIssuer(ctx context.Context, c *kube.Client, names manifest.Names) (string, error) {
	if names.Certificate == "" {
		return "", nil
	}
	certificate, err := kube.Get[manifest.Object](ctx, c, names.CertificateRef())
	if certificate == nil {
		return "", err
	}
	return manifest.Issuer(*certificate), nil
}

// CheckIssuer refuses an issuer that would replace the certificate in the Secret that the running pods mount.
func CheckIssuer(in ownership.Install, liveIssuer string) error {
	if in.Running == nil || in.Certificate == "" || ownership.MountedSecret(in.Running).Name != in.Secret || liveIssuer == in.Issuer {
		return nil
	}
	return fmt.Errorf("certificates.certManager: %s would replace the certificate in Secret %s while the pods "+
		"mount it, and requests would be refused until every kubelet had noticed. Do it in two steps: 1. remove "+
		"certificates.certManager and run `pulumi up`; 2. add it again with this issuer and run `pulumi up`", in.Issuer, in.Secret)
}
