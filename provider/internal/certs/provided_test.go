package certs

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCheckedCertificateCompletesAHandshake(t *testing.T) {
	root := selfSigned(t, asCA("root"))
	middle := root.issue(t, nil, asCA("middle"))
	rsaKey, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	p521, err := ecdsa.GenerateKey(elliptic.P521(), rand.Reader)
	require.NoError(t, err)
	_, edKey, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)

	for _, key := range []crypto.Signer{nil, rsaKey, p521, edKey} {
		leaf := middle.issue(t, key)
		checked := mustPass(t, provided{middle.cert + root.cert, leaf.cert, leaf.key})
		pair, err := tls.X509KeyPair([]byte(checked.Cert), []byte(checked.Key))
		require.NoError(t, err)
		roots := x509.NewCertPool()
		require.True(t, roots.AppendCertsFromPEM([]byte(checked.CACert)))

		near, far := net.Pipe()
		go func() { _ = tls.Server(far, &tls.Config{Certificates: []tls.Certificate{pair}}).Handshake() }()
		client := &tls.Config{RootCAs: roots, ServerName: providedName, Time: func() time.Time { return providedNow }}
		require.NoError(t, tls.Client(near, client).Handshake())
		require.NoError(t, near.Close())
	}
}

func TestChainInAnyOrderOrFieldGivesTheSamePEM(t *testing.T) {
	root := selfSigned(t, asCA("root"))
	upper := root.issue(t, nil, asCA("upper"))
	lower := upper.issue(t, nil, asCA("lower"))
	leaf := lower.issue(t, nil)
	everything := leaf.key + root.key + lower.cert + root.cert + leaf.cert + upper.cert
	want := verified{root.cert, leaf.cert + lower.cert + upper.cert, leaf.key, providedDay(-10), providedDay(90)}
	for name, p := range map[string]provided{
		"in order":                {root.cert, want.Cert, leaf.key},
		"reversed, with the root": {root.cert, root.cert + upper.cert + lower.cert + leaf.cert, leaf.key},
		"intermediates in caCert": {lower.cert + upper.cert + root.cert, leaf.cert, leaf.key},
		"split and repeated":      {root.cert + upper.cert + root.cert, leaf.cert + lower.cert + leaf.cert, leaf.key},
		"keys pasted beside":      {everything, everything, leaf.cert + leaf.key},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, want, mustPass(t, p)) })
	}
}

func TestEveryKeyEncodingGivesTheSamePEM(t *testing.T) {
	root := selfSigned(t, asCA("root"))
	rsaKey, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	rsaLeaf, ecLeaf := root.issue(t, rsaKey), root.issue(t, nil)
	sec1, err := x509.MarshalECPrivateKey(ecLeaf.signer.(*ecdsa.PrivateKey))
	require.NoError(t, err)
	parameters := pemBlock("EC PARAMETERS", []byte{6, 8, 42, 134, 72, 206, 61, 3, 1, 7})

	pkcs1 := pemBlock("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(rsaKey))
	assert.Equal(t, rsaLeaf.key, mustPass(t, provided{root.cert, rsaLeaf.cert, pkcs1}).Key)
	assert.Equal(t, ecLeaf.key, mustPass(t, provided{root.cert, ecLeaf.cert, parameters + pemBlock("EC PRIVATE KEY", sec1)}).Key)
}

func TestEveryWayOfAnchoringTrustIsAccepted(t *testing.T) {
	root, next := selfSigned(t, asCA("root")), selfSigned(t, asCA("next"))
	middle := root.issue(t, nil, asCA("middle"))
	leaf, own := middle.issue(t, nil), selfSigned(t)

	assert.Equal(t, own.cert, mustPass(t, provided{own.cert, own.cert, own.key}).CACert)
	assert.Equal(t, middle.cert, mustPass(t, provided{middle.cert, leaf.cert, leaf.key}).CACert)
	both := mustPass(t, provided{root.cert + next.cert, leaf.cert + middle.cert, leaf.key})
	assert.Contains(t, both.CACert, next.cert, "a CA that is staged for a rotation stays")
	assert.Equal(t, both, mustPass(t, provided{next.cert + root.cert, leaf.cert + middle.cert, leaf.key}))
}

func TestValidityIsThatOfTheWholeChain(t *testing.T) {
	root := selfSigned(t, asCA("root"), validFor(providedDay(-1), providedDay(400)))
	middle := root.issue(t, nil, asCA("middle"), validFor(providedDay(-20), providedDay(30)))
	leaf := middle.issue(t, nil)
	checked := mustPass(t, provided{root.cert, leaf.cert + middle.cert, leaf.key})
	assert.Equal(t, providedDay(-1), checked.NotBefore)
	assert.Equal(t, providedDay(30), checked.NotAfter)
}

func TestRenewedCABesideItsExpiredSelfIsUsed(t *testing.T) {
	expired := selfSigned(t, asCA("root"), validFor(providedDay(-20), providedDay(-1)))
	renewed := (*issued)(nil).issue(t, expired.signer, asCA("root"))
	leaf := expired.issue(t, nil)
	assert.Equal(t, providedDay(90), mustPass(t, provided{expired.cert + renewed.cert, leaf.cert, leaf.key}).NotAfter)
}

func TestOfTwoCertificatesForTheKeyTheLaterIsServed(t *testing.T) {
	root := selfSigned(t, asCA("root"))
	old := root.issue(t, nil, validFor(providedDay(-9), providedDay(1)))
	renewed := root.issue(t, old.signer)
	assert.Equal(t, renewed.cert, mustPass(t, provided{root.cert, old.cert + renewed.cert, old.key}).Cert)
}

func TestCertificateFromAClockSlightlyAheadIsAccepted(t *testing.T) {
	leaf := selfSigned(t, validFor(providedNow.Add(5*time.Minute), providedDay(1)))
	mustPass(t, provided{leaf.cert, leaf.cert, leaf.key})
}

func TestEmptyNameSkipsTheNameCheck(t *testing.T) {
	leaf := selfSigned(t, func(c *x509.Certificate) { c.DNSNames = nil })
	_, problems := provided{leaf.cert, leaf.cert, leaf.key}.check("", providedNow)
	assert.Empty(t, problems)
}

func TestEachFaultIsNamedAtItsField(t *testing.T) {
	root := selfSigned(t, asCA("root"))
	middle := root.issue(t, nil, asCA("middle"))
	leaf := root.issue(t, nil)
	under := func(ca *issued, key crypto.Signer, edits ...func(*x509.Certificate)) provided {
		leaf := ca.issue(t, key, edits...)
		return provided{ca.cert, leaf.cert, leaf.key}
	}
	withKey := func(key string) provided { return provided{root.cert, leaf.cert, key} }
	withCert := func(cert string) provided { return provided{root.cert, cert, leaf.key} }
	weakRSA, err := rsa.GenerateKey(rand.Reader, 1024)
	require.NoError(t, err)
	p224, err := ecdsa.GenerateKey(elliptic.P224(), rand.Reader)
	require.NoError(t, err)
	clientOnly := func(c *x509.Certificate) { c.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth} }
	deep := middle.issue(t, nil)

	for name, c := range map[string]struct {
		given provided
		want  string
	}{
		"another namespace": {
			under(root, nil, func(c *x509.Certificate) { c.DNSNames = []string{"a.lbc.svc", "a.lbc"} }),
			`cert: does not cover ` + providedName + `.* covers a.lbc.svc, a.lbc`,
		},
		"common name only": {
			under(root, nil, func(c *x509.Certificate) { c.DNSNames, c.Subject.CommonName = nil, providedName }),
			`cert: .*ignores its common name`,
		},
		"client certificate": {under(root, nil, clientOnly), `cert: .*serverAuth`},
		"CA for clients":     {under(selfSigned(t, asCA("ca"), clientOnly), nil), `cert: does not verify.*key usage`},
		"CA for other names": {
			under(selfSigned(t, asCA("ca"), func(c *x509.Certificate) { c.PermittedDNSDomains = []string{"corp.test"} }), nil),
			`cert: does not verify.*not permitted`,
		},
		"expired":       {under(root, nil, validFor(providedDay(-9), providedDay(-1))), `cert: .*valid only from .* to 2029-12-31`},
		"not yet valid": {under(root, nil, validFor(providedNow.Add(6*time.Minute), providedDay(1))), `cert: .*valid only from 2030-01-01T00:06`},
		"expired CA": {
			under(selfSigned(t, asCA("old"), validFor(providedDay(-9), providedDay(-1))), nil), `caCert: .*CN=old.* to 2029-12-31`,
		},
		"another CA":           {provided{selfSigned(t, asCA("other")).cert, leaf.cert, leaf.key}, `caCert: does not hold the "CN=root"`},
		"namesake CA":          {provided{selfSigned(t, asCA("root")).cert, leaf.cert, leaf.key}, `caCert: does not hold the "CN=root".*verification failure`},
		"missing intermediate": {provided{root.cert, deep.cert, deep.key}, `caCert: does not hold the "CN=middle"`},
		"swapped certificates": {provided{leaf.cert, root.cert, leaf.key}, `key: .*cert and caCert are not swapped`},
		"another key":          {withKey(root.key), `key: is not the key of`},
		"two keys":             {withKey(leaf.key + root.key), `key: holds 2 private keys`},
		"certificate as key":   {withKey(leaf.cert), `key: .*swapped`},
		"key as certificate":   {withCert(leaf.key), `cert: .*swapped`},
		"short RSA key":        {under(root, weakRSA), `key: .*2048`},
		"P-224 key":            {under(root, p224), `key: .*P-256`},
		"encrypted PKCS#8":     {withKey(pemBlock("ENCRYPTED PRIVATE KEY", []byte("x"))), `key: is encrypted.*ACM.*openssl pkey`},
		"encrypted by header": {
			withKey(strings.Replace(pemBlock("RSA PRIVATE KEY", []byte("x")), "\n", "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-256-CBC,00\n\n", 1)),
			`key: is encrypted`,
		},
		"OpenSSH key":         {withKey(pemBlock("OPENSSH PRIVATE KEY", []byte("x"))), `key: .*PKCS#8`},
		"damaged key":         {withKey(pemBlock("PRIVATE KEY", []byte("x"))), `key: is damaged`},
		"cut short":           {withKey(leaf.key[:100]), `key: is damaged or cut short`},
		"mislabelled key":     {withKey(strings.ReplaceAll(leaf.key, "PRIVATE", "RSA PRIVATE")), `key: .*matching BEGIN line`},
		"escaped line breaks": {withKey(strings.ReplaceAll(leaf.key, "\n", `\n`)), `key: has escapes`},
		"UTF-16":              {withCert(inUTF16(t, leaf.cert)), `cert: is UTF-16.*UTF-8`},
		"base64 of UTF-16":    {withKey(inBase64(inUTF16(t, leaf.key))), `key: is UTF-16`},
		"not X.509":           {withCert(pemBlock("CERTIFICATE", []byte("x"))), `cert: .*not valid X.509`},
		"second CA cut short": {provided{root.cert + middle.cert[:100], leaf.cert, leaf.key}, `caCert: has 2 .* only 1`},
		"stray character":     {withCert(leaf.cert + root.cert[:50] + "*" + root.cert[50:]), `cert: has 2 .* only 1 .*cut short or damaged`},
		"ACM ARN":             {withCert("arn:aws:acm:us-east-1:123456789012:certificate/1"), `cert: is an ACM ARN.*webhook.*load balancer's`},
		"secret's ARN":        {withKey("arn:aws:secretsmanager:us-east-1:123456789012:secret:a"), `key: is not PEM.*ARN`},
		"path":                {withCert("certs/tls.crt"), `cert: is not PEM.*file's path`},
		"Windows path":        {withKey(`C:\new\tls`), `key: is not PEM.*file's path`},
		"DER":                 {withCert(base64.StdEncoding.EncodeToString(leaf.certificate.Raw)), `cert: is not PEM.*DER`},
		"OpenSSL trust form":  {withCert(pemBlock("TRUSTED CERTIFICATE", []byte("x"))), `cert: holds no -----BEGIN CERTIFICATE`},
		"signing request":     {withCert(pemBlock("CERTIFICATE REQUEST", []byte("x"))), `cert: .*not its request`},
		"empty":               {provided{" \n", leaf.cert, leaf.key}, `caCert: is not PEM`},
	} {
		t.Run(name, func(t *testing.T) {
			checked, problems := c.given.check(providedName, providedNow)
			require.Len(t, problems, 1)
			assert.Regexp(t, `^certificates\.provided\.`+c.want, problems[0].String())
			assert.NotContains(t, problems[0].Reason, strings.Split(leaf.key, "\n")[2])
			assert.Zero(t, checked)
		})
	}
}

func TestIndependentFaultsAreReportedTogether(t *testing.T) {
	other := selfSigned(t, asCA("other"))
	leaf := selfSigned(t, asCA("root")).issue(t, nil, validFor(providedDay(-9), providedDay(-1)), func(c *x509.Certificate) {
		c.DNSNames, c.ExtKeyUsage = []string{"a.test"}, []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
	})
	_, problems := provided{other.cert, leaf.cert, leaf.key}.check(providedName, providedNow)
	assert.Len(t, problems, 2, "the name and the date")
	_, problems = provided{}.check(providedName, providedNow)
	assert.Len(t, problems, 3)
}
