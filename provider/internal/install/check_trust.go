package install

import (
	"bytes"
	"crypto/x509"
	"fmt"
	"maps"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// shortestLife is what a certificate must have left for the pods to roll to it.
const shortestLife = 10 * time.Minute

const runWhole = "Run `pulumi up --refresh`, with no --target or --exclude, which widens the trust, rolls the pods and then narrows it"

// checkTrust refuses a write after which a webhook would not trust a certificate that a pod serves.
// The gates order a plain `up` so that there is none, but a flag can leave any of them out.
func (s situation) checkTrust() error {
	step, mounted := s.step(), mountedSecrets(s.cluster.Running, s.cluster.Pods, s.cluster.Now)
	switch {
	case s.Preview:
		// The writes that come first have not been made.
		return nil
	case step.Webhooks != nil && s.cluster.Running == nil:
		return fmt.Errorf("%s is not written, because the cluster has no %s to answer it. %s", step.Ref, s.Install.DeploymentRef(), runWhole)
	case step.Webhooks != nil:
		return s.checkNarrowing(step, mounted)
	case step.Secret != nil && slices.Contains(mounted, step.Ref):
		return s.checkServing(step, step.Secret)
	case step.Deployment != nil && (s.cluster.Running == nil || mountedSecret(step.Deployment) != mountedSecret(s.cluster.Running)):
		return s.checkServing(step, s.cluster.Secrets[mountedSecret(step.Deployment)])
	}
	return nil
}

// checkNarrowing judges new webhooks against every pod that may still answer.
func (s situation) checkNarrowing(step Step, mounted []manifest.Ref) error {
	live := s.bundles(s.cluster.Webhooks[step.Ref])
	for hook, bundle := range s.bundles(step.Webhooks) {
		if kept, exists := live[hook]; exists && bytes.Equal(kept, bundle) {
			continue
		}
		for _, ref := range mounted {
			if !trusts(bundle, s.cluster.Secrets[ref], s.cluster.Now) {
				return fmt.Errorf("%s is not written, because it would refuse requests: its new caBundle is not known to trust the "+
					"certificate in %s, which pods still serve. %s", step.Ref, ref, runWhole)
			}
		}
	}
	return nil
}

// checkServing judges a certificate that the pods are about to serve against the live webhooks.
func (s situation) checkServing(step Step, secret *corev1.Secret) error {
	if len(chainIn(secret)) == 0 {
		return fmt.Errorf("%s is not written, because the pods would have no certificate. %s", step.Ref, runWhole)
	}
	for _, ref := range s.Install.Webhooks {
		for _, bundle := range s.bundles(s.cluster.Webhooks[ref]) {
			if !trusts(bundle, secret, s.cluster.Now) {
				return fmt.Errorf("%s is not written, because requests would be refused: %s does not trust the new certificate yet. %s",
					step.Ref, ref, runWhole)
			}
		}
	}
	return nil
}

// checkLife refuses to take working pods to a certificate that may end before they have rolled.
func (s situation) checkLife() error {
	step, running := s.step(), s.cluster.Running
	next := step.Secret
	if step.Deployment != nil {
		next = s.cluster.Secrets[mountedSecret(step.Deployment)]
	}
	if running == nil {
		return nil
	}
	present, coming := endOf(s.cluster.Secrets[mountedSecret(running)]), endOf(next)
	if coming.IsZero() || !coming.Before(present) || coming.Sub(s.cluster.Now) >= shortestLife {
		return nil
	}
	return fmt.Errorf("certificates: the new certificate ends at %s, which is too soon to roll the pods to it; pass one that lasts "+
		"longer. The pods keep the one that they have, which ends at %s", coming.Format(time.RFC3339), present.Format(time.RFC3339))
}

// mountedSecrets lists the Secrets of the pods that are there, and of those that the Deployment would start.
func mountedSecrets(running *appsv1.Deployment, pods []*corev1.Pod, now time.Time) []manifest.Ref {
	mounted := map[manifest.Ref]bool{}
	if running != nil {
		mounted[mountedSecret(running)] = true
	}
	for _, pod := range pods {
		if mayAnswer(pod, now) {
			mounted[manifest.CoreRef(manifest.KindSecret, pod.Namespace, manifest.PodSecret(pod.Spec))] = true
		}
	}
	return slices.Collect(maps.Keys(mounted))
}

// mayAnswer is false for a pod that has stopped, or that is past its grace period on a lost node.
func mayAnswer(pod *corev1.Pod, now time.Time) bool {
	return pod.Status.Phase == corev1.PodRunning && (pod.DeletionTimestamp == nil || now.Before(pod.DeletionTimestamp.Time))
}

// bundles returns the caBundle of each webhook that calls the install, by the webhook's name.
func (s situation) bundles(config *admissionv1.MutatingWebhookConfiguration) map[string][]byte {
	bundles := map[string][]byte{}
	if config == nil {
		return bundles
	}
	for _, hook := range config.Webhooks {
		if service := hook.ClientConfig.Service; service != nil && service.Name == s.Install.Service {
			bundles[hook.Name] = hook.ClientConfig.CABundle
		}
	}
	return bundles
}

// chainIn returns what a Secret has the pods serve, the leaf first, or nothing if it is absent or unreadable.
func chainIn(secret *corev1.Secret) []*x509.Certificate {
	if secret == nil {
		return nil
	}
	chain, _ := cert.ParseCertsPEM(secret.Data[corev1.TLSCertKey])
	return chain
}

// endOf returns the zero time for a Secret with no certificate.
func endOf(secret *corev1.Secret) time.Time {
	chain := chainIn(secret)
	if len(chain) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(chain, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter.UTC()
}

// trusts verifies a Secret's certificate as an API server with that bundle would. Its dates are
// no matter of trust, so this is done at a time when it is valid.
func trusts(bundle []byte, secret *corev1.Secret, now time.Time) bool {
	chain := chainIn(secret)
	if len(chain) == 0 {
		return false
	}
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), CurrentTime: now}
	options.Roots.AppendCertsFromPEM(bundle)
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	leaf := chain[0]
	switch {
	case now.Before(leaf.NotBefore):
		options.CurrentTime = leaf.NotBefore
	case now.After(leaf.NotAfter):
		options.CurrentTime = leaf.NotAfter
	}
	_, err := leaf.Verify(options)
	return err == nil
}
