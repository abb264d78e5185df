package certs

import (
	"crypto/x509"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// maxNamesShown keeps a certificate with hundreds of names from flooding the message.
const maxNamesShown = 10

func checkName(problems *problem.List, leaf *x509.Certificate, dnsName string) {
	if dnsName == "" || leaf.VerifyHostname(dnsName) == nil {
		return
	}
	if len(leaf.DNSNames) == 0 {
		problems.Add(certInput, "has no DNS names, and the API server ignores its common name (%q); issue it with "+
			"%s as a subject alternative name", leaf.Subject.CommonName, dnsName)
		return
	}
	found := strings.Join(leaf.DNSNames[:min(len(leaf.DNSNames), maxNamesShown)], ", ")
	if more := len(leaf.DNSNames) - maxNamesShown; more > 0 {
		found += fmt.Sprintf(" and %d more", more)
	}
	problems.Add(certInput, "does not cover %s, the name by which the API server calls the webhook; it covers %s. "+
		"Issue it for that name, or install into the namespace that it was issued for", dnsName, found)
}

func checkUsage(problems *problem.List, leaf *x509.Certificate) {
	if !allowsServerAuth(leaf) {
		problems.Add(certInput, "does not allow server authentication; issue it with the extended key usage serverAuth")
	}
}

func allowsServerAuth(certificate *x509.Certificate) bool {
	usages := certificate.ExtKeyUsage
	unrestricted := len(usages) == 0 && len(certificate.UnknownExtKeyUsage) == 0
	return unrestricted || slices.Contains(usages, x509.ExtKeyUsageServerAuth) ||
		slices.Contains(usages, x509.ExtKeyUsageAny)
}

func describe(certificate *x509.Certificate) string {
	name := certificate.Subject.String()
	if name == "" && len(certificate.DNSNames) > 0 {
		name = certificate.DNSNames[0]
	}
	return fmt.Sprintf("%q", name)
}
