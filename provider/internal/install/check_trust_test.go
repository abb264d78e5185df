package install

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// selfSigned returns a certificate that is its own CA, and ends after so long.
func selfSigned(t *testing.T, life time.Duration) []byte {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(life)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

func holding(certificate []byte) *corev1.Secret {
	return &corev1.Secret{Data: map[string][]byte{corev1.TLSCertKey: certificate}}
}

func trusting(certificates ...[]byte) *admissionv1.MutatingWebhookConfiguration {
	return &admissionv1.MutatingWebhookConfiguration{Webhooks: []admissionv1.MutatingWebhook{{
		Name:         "hook",
		ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Name: names.Service}, CABundle: slices.Concat(certificates...)},
	}}}
}

func TestNoWritePartsTheCertificateFromTheTrust(t *testing.T) {
	old, next := selfSigned(t, time.Hour), selfSigned(t, time.Hour)
	ending, ended := selfSigned(t, time.Minute), selfSigned(t, -time.Minute)
	nextRef := mounted.Named("ns", "tls-aaaaaaaaaa")

	widened := func(s *scene) { s.Webhooks[webhooks] = trusting(next, ending, old) }
	mount := func(pod *corev1.PodSpec) { pod.Volumes[0].Secret.SecretName = nextRef.Name }
	writeDeployment := func(s *scene) { s.writes(); mount(&s.Steps[0].Deployment.Spec.Template.Spec) }
	templateRolled := func(s *scene) { mount(&s.Running.Spec.Template.Spec) }
	podsRolled := func(s *scene) { mount(&s.Pods[0].Spec) }
	deleted := func(in time.Duration) func(*scene) {
		return func(s *scene) { s.Pods[0].DeletionTimestamp = new(metav1.NewTime(s.Now.Add(in))) }
	}
	secret := func(ref manifest.Ref, o *corev1.Secret) func(*scene) { return func(s *scene) { s.Secrets[ref] = o } }
	writeSecret := func(ref manifest.Ref, certificate []byte) func(*scene) {
		return func(s *scene) {
			s.Steps = []Step{{Phase: manifest.PhaseSecret, Ref: ref, Secret: holding(certificate)}}
		}
	}
	writeWebhooks := func(certificates ...[]byte) func(*scene) {
		return func(s *scene) {
			s.Steps = []Step{{Phase: manifest.PhaseWebhooks, Ref: webhooks, Webhooks: trusting(certificates...)}}
		}
	}
	const stillServed, untrusted, tooSoon = "which pods still serve", "does not trust the new certificate", "too soon"

	type edits = []func(*scene)
	for name, row := range map[string]struct {
		edits edits
		says  string
	}{
		"a new Secret":                       {edits{writeSecret(nextRef, next)}, ""},
		"another certificate in the pods'":   {edits{writeSecret(mounted, next)}, untrusted},
		"rolling once trust is wide":         {edits{widened, writeDeployment}, ""},
		"rolling before":                     {edits{writeDeployment}, untrusted},
		"rolling to no Secret":               {edits{widened, secret(nextRef, nil), writeDeployment}, "no certificate"},
		"narrowing once the pods are new":    {edits{widened, templateRolled, podsRolled, writeWebhooks(next)}, ""},
		"narrowing before they roll":         {edits{widened, writeWebhooks(next)}, stillServed},
		"while they roll":                    {edits{widened, templateRolled, writeWebhooks(next)}, stillServed},
		"while the last one stops":           {edits{widened, templateRolled, deleted(time.Second), writeWebhooks(next)}, stillServed},
		"beside one on a lost node":          {edits{widened, templateRolled, deleted(-time.Minute), writeWebhooks(next)}, ""},
		"when their Secret cannot be read":   {edits{secret(mounted, nil), writeWebhooks(next, old)}, stillServed},
		"with no bundle at all":              {edits{writeWebhooks()}, stillServed},
		"the same bundle, whatever is there": {edits{secret(mounted, nil), writeWebhooks(old)}, ""},
		"a certificate that has ended":       {edits{secret(mounted, holding(ended)), writeWebhooks(ended)}, ""},
		"webhooks with no Deployment":        {edits{writeWebhooks(old), (*scene).withoutPods}, "to answer it"},
		"a preview":                          {edits{writeWebhooks(next), func(s *scene) { s.Preview = true }}, ""},
		"a certificate that is about to end": {edits{writeSecret(nextRef, ending)}, tooSoon},
		"also if its Secret is there":        {edits{widened, secret(nextRef, holding(ending)), writeDeployment}, tooSoon},
		"in place of one that has ended":     {edits{secret(mounted, holding(ended)), writeSecret(nextRef, ending)}, ""},
	} {
		s := working()
		s.Now, s.Judged, s.Install.Webhooks = time.Now(), true, []manifest.Ref{webhooks}
		s.Webhooks = map[manifest.Ref]*admissionv1.MutatingWebhookConfiguration{webhooks: trusting(old)}
		s.Secrets = map[manifest.Ref]*corev1.Secret{mounted: holding(old), nextRef: holding(next)}
		s.Pods = []*corev1.Pod{{
			ObjectMeta: metav1.ObjectMeta{Namespace: "ns"},
			Spec:       *s.Running.Spec.Template.Spec.DeepCopy(),
			Status:     corev1.PodStatus{Phase: corev1.PodRunning},
		}}
		for _, edit := range row.edits {
			edit(s)
		}
		if err := s.decide(Write).Refusal; row.says == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, row.says, name)
		}
	}
}
