package certs

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// ownCA returns a certificate that is its own CA, and ends after so long.
func ownCA(t *testing.T, life time.Duration) []byte {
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
		ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Name: "webhook"}, CABundle: slices.Concat(certificates...)},
	}}}
}

func TestNoWritePartsTheCertificateFromTheTrust(t *testing.T) {
	old, next := ownCA(t, time.Hour), ownCA(t, time.Hour)
	ending, ended := ownCA(t, time.Minute), ownCA(t, -time.Minute)
	mounted, nextRef := manifest.CoreRef(manifest.KindSecret, "", "tls-1"), manifest.CoreRef(manifest.KindSecret, "", "tls-2")
	webhooks := manifest.Ref{Kind: manifest.KindMutatingWebhook, Name: "webhook"}

	widened := func(s *scene) { s.webhooks[webhooks] = trusting(next, ending, old) }
	mount := func(pod *corev1.PodSpec) { pod.Volumes[0].Secret.SecretName = nextRef.Name }
	writeDeployment := func(s *scene) { s.write = Write{Deployment: mounting(nextRef)} }
	templateRolled := func(s *scene) { mount(&s.running.Spec.Template.Spec) }
	podsRolled := func(s *scene) { mount(&s.pods[0].Spec) }
	deleted := func(in time.Duration) func(*scene) {
		return func(s *scene) { s.pods[0].DeletionTimestamp = new(metav1.NewTime(s.now.Add(in))) }
	}
	secret := func(ref manifest.Ref, o *corev1.Secret) func(*scene) { return func(s *scene) { s.secrets[ref] = o } }
	writeSecret := func(ref manifest.Ref, certificate []byte) func(*scene) {
		return func(s *scene) {
			s.write = Write{Ref: ref, Secret: holding(certificate)}
		}
	}
	writeWebhooks := func(certificates ...[]byte) func(*scene) {
		return func(s *scene) {
			s.write = Write{Ref: webhooks, Webhooks: trusting(certificates...)}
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
		"webhooks with no Deployment":        {edits{writeWebhooks(old), func(s *scene) { s.running = nil }}, "to answer it"},
		"a certificate that is about to end": {edits{writeSecret(nextRef, ending)}, tooSoon},
		"also if its Secret is there":        {edits{widened, secret(nextRef, holding(ending)), writeDeployment}, tooSoon},
		"in place of one that has ended":     {edits{secret(mounted, holding(ended)), writeSecret(nextRef, ending)}, ""},
	} {
		s := &scene{Serving: Serving{
			now: time.Now(), running: mounting(mounted),
			install:  manifest.Install{Names: manifest.Names{Service: "webhook"}, Webhooks: []manifest.Ref{webhooks}},
			webhooks: map[manifest.Ref]*admissionv1.MutatingWebhookConfiguration{webhooks: trusting(old)},
			secrets:  map[manifest.Ref]*corev1.Secret{mounted: holding(old), nextRef: holding(next)},
			pods:     []*corev1.Pod{{Spec: mounting(mounted).Spec.Template.Spec, Status: corev1.PodStatus{Phase: corev1.PodRunning}}},
		}}
		for _, edit := range row.edits {
			edit(s)
		}
		if err := errors.Join(s.CheckTrust(s.write), s.CheckLifetime(s.write)); row.says == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, row.says, name)
		}
	}
}

// scene is what the pods serve, and the write to judge.
type scene struct {
	Serving
	write Write
}

func mounting(secret manifest.Ref) *appsv1.Deployment {
	d := &appsv1.Deployment{}
	d.Spec.Template.Spec = corev1.PodSpec{
		Containers: []corev1.Container{{Args: []string{"--cluster-name=demo"}, VolumeMounts: []corev1.VolumeMount{{Name: "cert", MountPath: "/serving-certs"}}}},
		Volumes:    []corev1.Volume{{Name: "cert", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secret.Name}}}},
	}
	return d
}
