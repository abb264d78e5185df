package certs

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"errors"
	"slices"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// clockSkew is how far ahead a certificate may start: its issuer's clock is not this machine's.
const clockSkew = 5 * time.Minute

// checkChain returns the chain from leaf to a certificate in authorities, or only leaf if none
// verifies. Dates are left to checkDates, so that an expiry does not hide another fault.
func checkChain(
	problems *problem.List, leaf *x509.Certificate, certificates, authorities []*x509.Certificate, now time.Time,
) []*x509.Certificate {
	undated := func(c *x509.Certificate) *x509.Certificate {
		copied := *c
		copied.NotBefore, copied.NotAfter = now, now
		return &copied
	}
	options := x509.VerifyOptions{
		Roots:         x509.NewCertPool(),
		Intermediates: x509.NewCertPool(),
		CurrentTime:   now,
	}
	if !allowsServerAuth(leaf) {
		// checkUsage has reported that.
		options.KeyUsages = []x509.ExtKeyUsage{x509.ExtKeyUsageAny}
	}
	dated := map[string]*x509.Certificate{}
	for _, c := range authorities {
		options.Roots.AddCert(undated(c))
	}
	for _, c := range slices.Concat(certificates, authorities) {
		options.Intermediates.AddCert(undated(c))
		dated[string(c.Raw)] = c
	}

	chains, err := undated(leaf).Verify(options)
	if err != nil {
		explainChain(problems, err, leaf, certificates, authorities)
		return []*x509.Certificate{leaf}
	}
	for _, chain := range chains {
		for i, c := range chain {
			chain[i] = dated[string(c.Raw)]
		}
	}
	return bestChain(chains, now)
}

// bestChain prefers a chain that is in date, then the one that lasts longest, as the API server
// accepts any. Then it prefers the longest, so that intermediates are served wherever they were given.
func bestChain(chains [][]*x509.Certificate, now time.Time) []*x509.Certificate {
	inDate := func(start, end time.Time) int {
		if start.After(now.Add(clockSkew)) || now.After(end) {
			return 0
		}
		return 1
	}
	return slices.MaxFunc(chains, func(a, b []*x509.Certificate) int {
		startA, endA := validity(a)
		startB, endB := validity(b)
		return cmp.Or(inDate(startA, endA)-inDate(startB, endB), endA.Compare(endB), len(a)-len(b))
	})
}

func explainChain(problems *problem.List, err error, leaf *x509.Certificate, certificates, authorities []*x509.Certificate) {
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); !unknown {
		problems.Add(certInput, "does not verify against caCert (%v); have it issued by a CA that may sign it", err)
		return
	}
	top := leaf
	for range certificates {
		i := slices.IndexFunc(certificates, func(c *x509.Certificate) bool { return c != top && namesIssuer(top, c) })
		if i < 0 {
			break
		}
		top = certificates[i]
	}
	if slices.ContainsFunc(authorities, func(c *x509.Certificate) bool { return namesIssuer(top, c) }) {
		problems.Add(caCertInput, "has the name of cert's issuer, %q, but does not verify it (%v); pass the very CA "+
			"certificate that signed it, which must be a CA and use SHA-256 or better", top.Issuer.String(), err)
		return
	}
	problems.Add(caCertInput, "does not hold %q, which issued %s; add that CA's certificate to caCert, or to cert "+
		"if it is an intermediate", top.Issuer.String(), describe(top))
}

func namesIssuer(child, parent *x509.Certificate) bool {
	return bytes.Equal(child.RawIssuer, parent.RawSubject)
}

func checkDates(problems *problem.List, chain, authorities []*x509.Certificate, now time.Time) {
	for i, c := range chain {
		input := certInput
		if i > 0 && slices.ContainsFunc(authorities, c.Equal) {
			input = caCertInput
		}
		switch {
		case now.After(c.NotAfter):
			problems.Add(input, "the certificate %s expired at %s; pass a renewed one",
				describe(c), c.NotAfter.UTC().Format(time.RFC3339))
		case c.NotBefore.After(now.Add(clockSkew)):
			problems.Add(input, "the certificate %s is not valid until %s; wait until then, or check this "+
				"machine's clock", describe(c), c.NotBefore.UTC().Format(time.RFC3339))
		}
	}
}

// validity returns the latest start and the earliest end in a chain.
func validity(chain []*x509.Certificate) (start, end time.Time) {
	start, end = chain[0].NotBefore, chain[0].NotAfter
	for _, c := range chain[1:] {
		if c.NotBefore.After(start) {
			start = c.NotBefore
		}
		if c.NotAfter.Before(end) {
			end = c.NotAfter
		}
	}
	return start, end
}
