package e2e

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/keyutil"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

func withCertificates(certificates values) pulumi.RunFunc {
	return stack.Install(values{"certificates": certificates})
}

// age edits the state so that a certificate ends at the given time: lifetimes are whole hours.
func (w *world) age(kind string, end time.Time) {
	state := w.state()
	state.OfKind(kind)[0].Outputs["validityEndTime"] = end.UTC().Format(time.RFC3339)
	require.NoError(w, w.stack.Import(w.Context(), state))
}

// rotate runs the program, and asserts that the pods got a new certificate with no refusal, and
// that the webhooks trust one CA, which is new or not.
func (w *world) rotate(program pulumi.RunFunc, newCA bool) {
	w.Helper()
	ca, certificate := w.trusted(), w.servingCertificate()
	w.unrefused(func() { w.up(program) })
	assert.NotEqual(w, certificate, w.servingCertificate())
	assert.Equal(w, newCA, w.trusted() != ca, "whether the CA changed")
	w.trustsOnlyTheCurrentCA()
}

func (w *world) trustsOnlyTheCurrentCA() {
	w.Helper()
	assert.Equal(w, w.decoded(w.get(w.mountedSecret(), `.data.ca\.crt`)), w.trusted())
	w.admits()
}

func TestManagedCertificatesRenewAndRotateWithoutARefusal(t *testing.T) {
	w := start(t)
	settings := values{"validityPeriodHours": 720, "earlyRenewalHours": 240}
	program := withCertificates(settings)
	w.up(program)
	assert.Equal(t, w.parse(w.servingCertificate()).NotAfter.UTC().Format(time.RFC3339), w.outputs()["certificateExpiresAt"])

	w.step("outside the window nothing changes", func(w *world) {
		w.age("LocallySignedCert", time.Now().Add(241*time.Hour))
		assert.Empty(w, w.up(program).Changes())
	})
	w.step("inside the window the certificate is renewed", func(w *world) {
		w.age("LocallySignedCert", time.Now().Add(239*time.Hour))
		w.rotate(program, false)
	})
	w.step("an expired CA is renewed", func(w *world) {
		w.age("SelfSignedCert", time.Now().Add(-time.Hour))
		w.rotate(program, true)
	})
	w.step("two rotations in a row", func(w *world) {
		for _, settings["caGeneration"] = range []int{2, 3} {
			key := w.parse(w.trusted()).RawSubjectPublicKeyInfo
			w.rotate(program, true)
			assert.NotEqual(w, key, w.parse(w.trusted()).RawSubjectPublicKeyInfo)
		}
	})
	w.step("another key algorithm, and one webhook fewer", func(w *world) {
		assert.Equal(w, x509.ECDSA, w.parse(w.servingCertificate()).PublicKeyAlgorithm)
		settings["keyAlgorithm"] = "RSA"
		w.rotate(stack.Install(values{"certificates": settings, "values": values{"webhookConfig": values{"disableIngressValidation": true}}}), true)
		assert.NotContains(w, w.get(validating, ".webhooks[*].name"), "vingress.")
		assert.Equal(w, x509.RSA, w.parse(w.servingCertificate()).PublicKeyAlgorithm)
		assert.Len(w, strings.Fields(w.kubectl("get", "secrets", "--namespace=kube-system", "--output=name")), 1)
		w.settled()
	})
}

// endIn makes the served certificate one that ends after so long, in the Secret and in the state.
func (w *world) endIn(left time.Duration) {
	inputs := w.state("--show-secrets").OfKind("LocallySignedCert")[0].Inputs
	// The export has a secret as an object, with its value in JSON.
	var keyPEM string
	require.NoError(w, json.Unmarshal([]byte(inputs["caPrivateKeyPem"].(values)["plaintext"].(string)), &keyPEM))
	caKey, err := keyutil.ParsePrivateKeyPEM([]byte(keyPEM))
	require.NoError(w, err)

	certificate := w.parse(w.servingCertificate())
	certificate.NotAfter = time.Now().Add(left)
	der, err := x509.CreateCertificate(rand.Reader, certificate, w.parse(w.trusted()), certificate.PublicKey, caKey)
	require.NoError(w, err)
	text := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	w.kubectl("patch", "--namespace=kube-system", w.mountedSecret(), "--patch", w.json(values{"stringData": values{"tls.crt": text}}))
	w.age("LocallySignedCert", certificate.NotAfter)
}

func TestACertificateOfOneHourIsRenewedInItsLastThird(t *testing.T) {
	w := start(t)
	program := stack.Install(values{"replicaCount": 1, "certificates": values{"validityPeriodHours": 1}})
	w.up(program)

	w.step("outside the window nothing changes", func(w *world) {
		w.endIn(25 * time.Minute)
		w.settled()
	})
	w.step("inside it the certificate is renewed once, with the same key", func(w *world) {
		key := w.parse(w.servingCertificate()).RawSubjectPublicKeyInfo
		w.endIn(19 * time.Minute)
		w.rotate(program, false)
		assert.Equal(w, key, w.parse(w.servingCertificate()).RawSubjectPublicKeyInfo)
		w.settled()
	})
	w.step("and the next one has its window too", func(w *world) {
		w.endIn(19 * time.Minute)
		assert.Contains(w, w.ok(w.preview(program)).Changes(), "replace LocallySignedCert lbc-webhook-1")
	})
}

func TestProvidedCertificates(t *testing.T) {
	w := start(t)
	w.up(stack.Install(nil))
	provided := w.provided()

	w.step("from resources of the same up, the preview deletes no object", func(w *world) {
		result := w.ok(w.preview(func(ctx *pulumi.Context) error {
			return withCertificates(values{"provided": values{
				"caCert": provided["caCert"], "key": provided["key"], "cert": later(ctx, "issuer", provided["cert"]),
			}})(ctx)
		}))
		assert.Equal(w, []string{
			"create PrivateKey issuer", "delete CertRequest lbc-webhook-1", "delete LocallySignedCert lbc-webhook-1",
			"delete PrivateKey lbc-ca-1", "delete PrivateKey lbc-webhook-1", "delete SelfSignedCert lbc-ca-1",
			"replace Secret lbc-tls", "update Deployment lbc-" + stack.Release,
			"update MutatingWebhookConfiguration lbc-aws-load-balancer-webhook",
			"update ValidatingWebhookConfiguration lbc-aws-load-balancer-webhook",
		}, ofKubernetes(result.Changes()))
	})
	w.step("from managed, with a key that is not marked secret", func(w *world) {
		log := w.logPluginVerbosely()
		program := withCertificates(values{"provided": provided})
		diff := w.ok(w.preview(program, "--diff")).Output
		w.rotate(program, true)
		assert.Equal(w, provided["caCert"], w.trusted())
		w.keyNotIn(provided["key"].(string), w.state().Text+diff+log())
		w.settled()
	})
	w.step("back to managed", func(w *world) {
		w.rotate(stack.Install(nil), true)
	})
	w.step("once the certificate has expired and requests are refused, a plain up mends it", func(w *world) {
		expired := w.issue("webhook", webhookHost, nil, -time.Minute)
		w.kubectl("patch", "--namespace=kube-system", w.mountedSecret(), "--patch",
			w.json(values{"stringData": values{"tls.crt": expired.certPEM, "tls.key": expired.keyPEM}}))
		w.age("LocallySignedCert", expired.cert.NotAfter)
		// New pods, so that the API server has to verify the certificate again.
		w.kubectl("delete", "pods", "--all", "--namespace=kube-system")
		w.eventually("refusals", func() bool {
			return strings.Contains(strings.Join(w.Cluster.Probe(w.Context()).Stop().Refusals, ""), "certificate has expired")
		})
		w.up(stack.Install(nil))
		w.admits()
		w.settled()
	})
}

// A killPoint is a request that comes no sooner than one for the path after.
type killPoint struct {
	name, methods, path, after string
	// rolling is set where the kill leaves old pods stopping.
	rolling bool
}

// killAt runs the program through the proxy and kills it outright at the first request that
// matches the point, which the cluster still carries out.
func (w *world) killAt(program pulumi.RunFunc, at killPoint) {
	ctx, kill := context.WithCancel(w.Context())
	defer kill()
	var armed atomic.Bool
	w.Cluster.Proxy().SetRule(func(r *http.Request) cluster.Fault {
		if strings.Contains(r.URL.Path, at.after) {
			armed.Store(true)
		}
		if ctx.Err() != nil || !armed.Load() || !strings.Contains(at.methods, r.Method) || !strings.Contains(r.URL.Path, at.path) || isManagerFix(r) {
			return cluster.Pass
		}
		// The write needs a moment to land, since the proxy drops a request whose client is gone.
		time.AfterFunc(100*time.Millisecond, kill)
		return cluster.ResetAfter
	})
	w.stack.Program = program
	require.ErrorContains(w, w.stack.Up(ctx).Err, "killed")
	w.Cluster.Proxy().SetRule(nil)
	require.NoError(w, w.stack.Unlock(w.Context()))
}

// isManagerFix reports whether r is the patch with which the provider tidies field managers before an update.
func isManagerFix(r *http.Request) bool {
	return r.Header.Get("Content-Type") == "application/json-patch+json"
}

// admitsUnattended allows for the one request that is lost if the pod in use stops while no `up`
// is there to move the API server off it, and for one more if its next pod is old too.
func (w *world) admitsUnattended(run func()) {
	w.Helper()
	refusals := w.refusals(run)
	assert.LessOrEqual(w, len(refusals), 2, refusals)
	for _, refusal := range refusals {
		assert.Regexp(w, `(EOF|connection reset by peer|server closed idle connection)$`, refusal)
	}
}

func TestAKilledRotationLeavesAdmissionWorking(t *testing.T) {
	w := start(t)
	w.stack.Env["KUBECONFIG"] = w.Cluster.Proxy().Kubeconfig
	generation := func(n int) pulumi.RunFunc { return withCertificates(values{"caGeneration": n}) }
	w.up(generation(0))

	points := []killPoint{
		{name: "while trust widens", methods: "PUT", path: "/mutatingwebhookconfigurations/"},
		{name: "as the Secret is made", methods: "POST PATCH", path: "/secrets"},
		{name: "as the pods begin to roll", methods: "PATCH", path: "/deployments/", rolling: true},
		{name: "as an old pod is about to stop", methods: "PUT", path: "/mutatingwebhookconfigurations/", after: "/endpointslices", rolling: true},
		{name: "while trust narrows", methods: "PATCH", path: "/mutatingwebhookconfigurations/"},
		{name: "as the old Secret is deleted", methods: "DELETE", path: "/secrets/"},
	}
	for i, point := range points {
		w.step(point.name, func(w *world) {
			ca := w.trusted()
			probed := w.unrefused
			if point.rolling {
				probed = w.admitsUnattended
			}
			probed(func() {
				w.killAt(generation(i+1), point)
				w.admits()
				w.up(generation(i + 1))
			})
			assert.NotEqual(w, ca, w.trusted())
			w.trustsOnlyTheCurrentCA()
		})
	}

	w.step("and the program goes back instead", func(w *world) {
		ca := w.trusted()
		w.admitsUnattended(func() {
			w.killAt(generation(99), killPoint{methods: "GET", path: "/replicasets"})
			w.up(generation(len(points)))
		})
		assert.Equal(w, ca, w.trusted())
		w.trustsOnlyTheCurrentCA()
		assert.Len(w, strings.Fields(w.kubectl("get", "secrets", "--namespace=kube-system", "--output=name")), 1)
		w.settled()
	})
}
