package e2e

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

func TestCertManager(t *testing.T) {
	w := start(t)
	require.NoError(t, w.Cluster.StartCertManager(t.Context()))
	ownIssuer := withCertificates(values{"certManager": values{}})
	corporate := values{"certManager": values{"issuerRef": values{"kind": "Issuer", "name": "corporate"}}}
	ca := w.issue("corporate", "", nil, 5*365*24*time.Hour)
	w.apply(
		values{"apiVersion": "v1", "kind": "Secret", "metadata": values{"namespace": "kube-system", "name": "corporate"},
			"stringData": values{"tls.crt": ca.certPEM, "tls.key": ca.keyPEM}},
		values{"apiVersion": "cert-manager.io/v1", "kind": "Issuer", "metadata": values{"namespace": "kube-system", "name": "corporate"},
			"spec": values{"ca": values{"secretName": "corporate"}}})

	w.step("the first up refuses nothing and keeps no key", func(w *world) {
		w.unrefused(func() { w.up(ownIssuer) })
		w.trustsOnlyTheCurrentCA()
		state := w.state()
		assert.Empty(w, append(state.OfKind("PrivateKey"), state.OfKind("Secret")...))
		assert.Equal(w, w.trusted(), state.OfKind("Controller")[0].Outputs["caBundle"])
	})
	w.step("an injected CA is no drift", func(w *world) {
		more := w.trusted() + ca.certPEM
		w.kubectl("patch", "--namespace=kube-system", w.mountedSecret(), "--type=merge",
			`--patch={"data":{"ca.crt":"`+base64.StdEncoding.EncodeToString([]byte(more))+`"}}`)
		w.eventually("cert-manager to inject the CA", func() bool {
			return !strings.Contains(w.kubectl("get", mutating, validating, "--output=jsonpath={..caBundle}")+" ",
				base64.StdEncoding.EncodeToString([]byte(strings.TrimSuffix(more, ca.certPEM)))+" ")
		})
		w.settled()
		assert.Empty(w, w.ok(w.stack.Refresh(w.Context())).Changes())
		w.settled()
	})
	w.step("a change to the list of webhooks applies", func(w *world) {
		w.unrefused(func() {
			w.up(stack.Install(values{"certificates": values{"certManager": values{}},
				"values": values{"webhookConfig": values{"disableIngressValidation": true}}}))
		})
		assert.NotContains(w, w.get(validating, ".webhooks[*].name"), "vingress.")
	})
	w.step("a change of issuer is refused with the steps", func(w *world) {
		result := w.fails(w.tryUp(withCertificates(corporate)), "Issuer corporate", "Do it in two steps")
		assert.Empty(w, ofKubernetes(result.Changes()))
	})
	w.step("to managed in one up", func(w *world) {
		w.rotate(stack.Install(nil), true)
	})
	w.step("to the user's issuer in one up", func(w *world) {
		w.unrefused(func() { w.up(withCertificates(corporate)) })
		assert.Contains(w, w.trusted(), ca.certPEM)
		assert.Equal(w, "corporate", w.parse(w.servingCertificate()).Issuer.CommonName)
		w.admits()
		w.settled()
	})
}
