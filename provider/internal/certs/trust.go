package certs

import (
	"bytes"
	"context"
	"crypto/x509"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
)

// Write is the write of an object that bears on the webhooks' certificate. One of the three objects is set.
type Write struct {
	Ref        manifest.Ref
	Secret     *corev1.Secret
	Deployment *appsv1.Deployment
	Webhooks   *webhook.Config
}

// Serving is the certificates that an install's pods serve, and the CAs that its webhooks trust.
type Serving struct {
	install  manifest.Install
	now      time.Time
	running  *appsv1.Deployment
	pods     []*corev1.Pod
	webhooks webhook.Configs
	// secrets are those that the pods mount, and the one that a written Deployment would.
	secrets map[manifest.Ref]*corev1.Secret
}

// ReadServing reads what a write is judged against. running is the live Deployment, or nil.
func ReadServing(ctx context.Context, c *kube.Client, in manifest.Install, running *appsv1.Deployment, write Write) (s Serving, err error) {
	s = Serving{install: in, now: time.Now(), running: running}
	if running != nil {
		if s.pods, err = c.PodsOf(ctx, running); err != nil {
			return s, err
		}
	}
	refs := s.mountedSecrets()
	if write.Deployment != nil {
		refs = append(refs, ownership.MountedSecret(write.Deployment))
	}
	err = parallel.Do(
		func() (err error) {
			// A ref with no name stands for a whole kind.
			s.secrets, err = kube.GetAll[corev1.Secret](ctx, c, slices.DeleteFunc(refs, func(ref manifest.Ref) bool { return ref.Name == "" }))
			return err
		},
		func() (err error) {
			s.webhooks, err = webhook.Read(ctx, c, in)
			return err
		})
	return s, err
}

// shortestLifetime is what a certificate must have left for the pods to roll to it.
const shortestLifetime = 10 * time.Minute

const runWhole = "Run `pulumi up --refresh`, with no --target or --exclude, which widens the trust, rolls the pods and then narrows it"

// CheckTrust refuses a write after which a webhook would not trust a certificate that a pod serves.
// The gates order a plain `up` so that there is none, but a flag can leave any of them out.
func (s Serving) CheckTrust(write Write) error {
	mounted := s.mountedSecrets()
	switch {
	case write.Webhooks != nil && s.running == nil:
		return fmt.Errorf("%s is not written, because the cluster has no %s to answer it. %s", write.Ref, s.install.DeploymentRef(), runWhole)
	case write.Webhooks != nil:
		return s.checkNarrowing(write, mounted)
	case write.Secret != nil && slices.Contains(mounted, write.Ref):
		return s.checkServing(write, write.Secret)
	case write.Deployment != nil && (s.running == nil || ownership.MountedSecret(write.Deployment) != ownership.MountedSecret(s.running)):
		return s.checkServing(write, s.secrets[ownership.MountedSecret(write.Deployment)])
	}
	return nil
}

// checkNarrowing judges new webhooks against every pod that may still answer.
func (s Serving) checkNarrowing(write Write, mounted []manifest.Ref) error {
	live := s.bundles(s.webhooks[write.Ref])
	for hook, bundle := range s.bundles(write.Webhooks) {
		if kept, exists := live[hook]; exists && bytes.Equal(kept, bundle) {
			continue
		}
		for _, ref := range mounted {
			if !trusts(bundle, s.secrets[ref], s.now) {
				return fmt.Errorf("%s is not written, because it would refuse requests: its new caBundle is not known to trust the "+
					"certificate in %s, which pods still serve. %s", write.Ref, ref, runWhole)
			}
		}
	}
	return nil
}

// checkServing judges a certificate that the pods are about to serve against the live webhooks.
func (s Serving) checkServing(write Write, secret *corev1.Secret) error {
	if len(servedChain(secret)) == 0 {
		return fmt.Errorf("%s is not written, because the pods would have no certificate. %s", write.Ref, runWhole)
	}
	for _, ref := range s.install.Webhooks {
		for _, bundle := range s.bundles(s.webhooks[ref]) {
			if !trusts(bundle, secret, s.now) {
				return fmt.Errorf("%s is not written, because requests would be refused: %s does not trust the new certificate yet. %s",
					write.Ref, ref, runWhole)
			}
		}
	}
	return nil
}

// CheckLifetime refuses to take working pods to a certificate that may end before they have rolled.
func (s Serving) CheckLifetime(write Write) error {
	running := s.running
	next := write.Secret
	if write.Deployment != nil {
		next = s.secrets[ownership.MountedSecret(write.Deployment)]
	}
	if running == nil {
		return nil
	}
	present, coming := expiryOf(s.secrets[ownership.MountedSecret(running)]), expiryOf(next)
	if coming.IsZero() || !coming.Before(present) || coming.Sub(s.now) >= shortestLifetime {
		return nil
	}
	return fmt.Errorf("certificates: the new certificate ends at %s, which is too soon to roll the pods to it; pass one that lasts "+
		"longer. The pods keep the one that they have, which ends at %s", coming.Format(time.RFC3339), present.Format(time.RFC3339))
}

// mountedSecrets lists the Secrets of the pods that are there, and of those that the Deployment would start.
func (s Serving) mountedSecrets() []manifest.Ref {
	mounted := map[manifest.Ref]bool{}
	if s.running != nil {
		mounted[ownership.MountedSecret(s.running)] = true
	}
	for _, pod := range s.pods {
		if mayAnswer(pod, s.now) {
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
func (s Serving) bundles(config *webhook.Config) map[string][]byte {
	bundles := map[string][]byte{}
	if config == nil {
		return bundles
	}
	for _, hook := range config.Webhooks {
		if service := hook.ClientConfig.Service; service != nil && service.Name == s.install.Service {
			bundles[hook.Name] = hook.ClientConfig.CABundle
		}
	}
	return bundles
}

// servedChain returns what a Secret has the pods serve, the leaf first, or nothing if it is absent or unreadable.
func servedChain(secret *corev1.Secret) []*x509.Certificate {
	if secret == nil {
		return nil
	}
	chain, _ := cert.ParseCertsPEM(secret.Data[corev1.TLSCertKey])
	return chain
}

// expiryOf returns the zero time for a Secret with no certificate.
func expiryOf(secret *corev1.Secret) time.Time {
	chain := servedChain(secret)
	if len(chain) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(chain, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter.UTC()
}

// trusts verifies a Secret's certificate as an API server with that bundle would. Expiry is
// not the question here, so it verifies at a time when the certificate is valid.
func trusts(bundle []byte, secret *corev1.Secret, now time.Time) bool {
	chain := servedChain(secret)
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
