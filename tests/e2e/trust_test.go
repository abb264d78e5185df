package e2e

import (
	"encoding/base64"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

func TestTrustNeverNarrowsBeforeThePodsHaveTheCertificate(t *testing.T) {
	w := start(t)
	generation := func(n int) pulumi.RunFunc {
		return stack.Install(lone("fail", values{"certificates": values{"caGeneration": n}}))
	}
	const advice = "with no --target or --exclude"
	w.up(generation(1))
	first := w.state()

	w.step("whichever step of a rotation is left out", func(w *world) {
		certificate := w.servingCertificate()
		w.unrefused(func() {
			w.fails(w.tryUp(generation(2), "--exclude", w.urnOf("Trust")), "does not trust the new certificate yet", advice)
			w.fails(w.tryUp(generation(2), "--exclude", w.urnOf("Secret"), "--continue-on-error"), "would have no certificate", advice)
			w.fails(w.tryUp(generation(2), "--exclude", w.urnOf("Deployment")), "which pods still serve", advice)
			assert.Equal(w, certificate, w.servingCertificate())
			w.up(generation(2), "--refresh")
		})
		assert.NotEqual(w, certificate, w.servingCertificate())
		w.trustsOnlyTheCurrentCA()
		w.settled()
	})
	w.step("from a state that is older than the rotation", func(w *world) {
		require.NoError(w, w.stack.Import(w.Context(), first))
		w.unrefused(func() { w.up(generation(1), "--refresh") })
		w.trustsOnlyTheCurrentCA()
		w.settled()
	})
	w.step("another CA in one configuration is mended by a plain up", func(w *world) {
		stranger := base64.StdEncoding.EncodeToString([]byte(w.issue("stranger", "", nil, time.Hour).certPEM))
		w.kubectl("patch", mutating, "--patch",
			w.json(values{"webhooks": []any{values{"name": "mservice.elbv2.k8s.aws", "clientConfig": values{"caBundle": stranger}}}}))
		w.up(generation(1))
		w.trustsOnlyTheCurrentCA()
		w.settled()
	})
	w.step("a certificate that is about to end is refused before the pods roll", func(w *world) {
		ca := w.issue("root", "", nil, time.Hour)
		leaf := w.issue("webhook", webhookHost, ca, 2*time.Minute)
		ending := stack.Install(lone("fail", values{"certificates": values{
			"provided": values{"caCert": ca.certPEM, "cert": leaf.certPEM, "key": leaf.keyPEM},
		}}))
		w.keepsThePods(func() {
			w.fails(w.preview(ending), "too soon to roll the pods")
			w.unrefused(func() { w.fails(w.tryUp(ending), "too soon to roll the pods") })
		})
	})
}
