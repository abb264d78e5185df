package gate

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

const (
	longestSkew = 6 * time.Minute
	stopTimeout = 90 * time.Second
	// leaseName is the controller's leader-election lock, which it makes and never deletes.
	leaseName = "aws-load-balancer-controller-leader"
)

// trust makes the live webhooks trust a new CA before any pod serves a certificate from it. The
// webhook configurations narrow the trust again, once the rollout gate has passed. At teardown it
// holds back the pods' permissions until the pods are gone.
type trust struct{}

type trustSubject struct {
	manifest.Install
	// CA and Cert are PEM, and empty when cert-manager issues them.
	CA   string `json:"ca"`
	Cert string `json:"cert"`
}

func (trust) Pass(ctx context.Context, call Call) (*Outputs, error) {
	now, old, err := subjects[trustSubject](call)
	if err != nil {
		return nil, err
	}
	out := &Outputs{Certificates: call.OldOutputs.Certificates, Revision: call.OldOutputs.Revision}
	newCertificate := old == nil || old.CA != now.CA || old.Cert != now.Cert
	if newCertificate {
		out.Certificates++
	}
	if newCertificate || !slices.Equal(old.Hooks, now.Hooks) {
		out.Revision++
	}
	// The old Deployment goes only at the end of the run, after trust has narrowed.
	if old != nil && old.CA != now.CA && old.Deployment != now.Deployment && old.Service == now.Service {
		return nil, errors.New("the Deployment's name and the webhook's CA cannot change together without refusing " +
			"requests; change values.fullnameOverride in one `up` and the certificates in another")
	}
	if call.Preview {
		if now.Certificate != "" || old != nil && !known(now.CA, now.Cert) {
			return nil, nil
		}
		return out, nil
	}

	return out, onCluster(ctx, call, func(c *cluster, s trustSubject) error {
		if s.Certificate != "" {
			if s.CA, s.Cert, err = c.awaitIssued(ctx, s.Install, call.Settings.readyTimeout()); err != nil {
				return err
			}
		}
		notBefore, notAfter := validity(s.Cert)
		if s.Certificate != "" {
			out.CABundle, out.ExpiresAt = s.CA, notAfter.UTC().Format(time.RFC3339)
		}
		if err := c.awaitClock(ctx, notBefore); err != nil {
			return err
		}
		for _, ref := range s.Webhooks {
			err := c.edit(ctx, ref, func(config manifest.Object) (bool, error) {
				dropped := s.drop(config, old)
				return s.widen(config) || dropped, nil
			})
			if err != nil {
				return fmt.Errorf("preparing %s for the new pods: %w", ref, err)
			}
		}
		if old == nil && call.Settings.Adopt {
			return c.beginDrain(ctx, s.Install)
		}
		return nil
	})
}

// drop removes the webhooks that the install no longer has, or on adoption never had. The new pods
// may not serve them, and an apply could not remove one whose caBundle another manager has written.
func (s trustSubject) drop(config manifest.Object, old *trustSubject) (changed bool) {
	hooks, _ := config["webhooks"].([]any)
	kept := slices.DeleteFunc(slices.Clone(hooks), func(item any) bool {
		hook, _ := item.(map[string]any)
		name := manifest.Object(hook).Text("name")
		return s.serves(hook) && !slices.Contains(s.Hooks, name) && (old == nil || slices.Contains(old.Hooks, name))
	})
	config["webhooks"] = kept
	return len(kept) < len(hooks)
}

func (s trustSubject) serves(hook manifest.Object) bool {
	return hook.Text("clientConfig", "service", "name") == s.Service
}

// widen adds the CA to each caBundle that lacks it.
func (s trustSubject) widen(config manifest.Object) (changed bool) {
	if config.Annotation(manifest.AnnotationInjectCA) != "" {
		if s.Certificate != "" {
			return false
		}
		// Or cert-manager would put its own CA back, alone.
		delete(config.Map("metadata", "annotations"), manifest.AnnotationInjectCA)
		changed = true
	}
	for _, hook := range config.Items("webhooks") {
		bundle := decode(hook.Text("clientConfig", "caBundle"))
		if s.serves(hook) && !bytes.Contains(bundle, []byte(s.CA)) {
			// The new CA goes first, so that nothing malformed in the live bundle can hide it.
			hook.Set(base64.StdEncoding.EncodeToString(slices.Concat([]byte(s.CA+"\n"), bundle)), "clientConfig", "caBundle")
			changed = true
		}
	}
	return changed
}

// awaitClock waits until the cluster's time has reached the certificate's start, which the tls
// provider takes from this machine's clock and does not backdate.
func (c *cluster) awaitClock(ctx context.Context, notBefore time.Time) error {
	return c.poll(ctx, longestSkew, func() (string, error) {
		now, err := c.clock(ctx)
		switch ahead := notBefore.Sub(now); {
		case err != nil || ahead <= 0:
			return "", err
		case ahead > longestSkew:
			return "", fmt.Errorf("the certificate starts %s after the cluster's present time; "+
				"set this machine's clock, and change certificates.caGeneration to get a new one", ahead)
		}
		return "the cluster's clock to reach the start of the certificate", nil
	})
}

// awaitIssued returns the CA and the certificate, once cert-manager has issued them.
func (c *cluster) awaitIssued(ctx context.Context, in manifest.Install, timeout time.Duration) (ca, cert string, err error) {
	ref := certificateRef(in.Namespace, in.Certificate)
	err = c.poll(ctx, timeout, func() (string, error) {
		certificate, err := c.get(ctx, ref)
		ready := condition(certificate, "Ready")
		if ready.Text("status") != "True" || ready.Number("observedGeneration") < certificate.Number("metadata", "generation") {
			return fmt.Sprintf("cert-manager to issue %s from %s. %s", ref, in.Issuer, ready.Text("message")), err
		}
		secret, err := c.get(ctx, coreRef(manifest.KindSecret, in.Namespace, in.Secret))
		if secret == nil {
			return "cert-manager to write Secret " + in.Secret, err
		}
		ca, cert = string(decode(secret.Text("data", "ca.crt"))), string(decode(secret.Text("data", "tls.crt")))
		if ca == "" {
			return "", fmt.Errorf("certificates.certManager.issuerRef: %s gives no ca.crt, so the API server has "+
				"nothing to trust; use a CA issuer, or leave issuerRef out", in.Issuer)
		}
		return "", nil
	})
	return ca, cert, err
}

func (trust) Leave(ctx context.Context, call Call) error {
	return leaveCluster(ctx, call, func(c *cluster, s trustSubject) error {
		retained := false
		err := c.poll(ctx, stopTimeout, func() (string, error) {
			// The provider deletes in the foreground: the Deployment goes when its pods have.
			deployment, err := c.get(ctx, deploymentRef(s.Namespace, s.Deployment))
			if retained = deployment != nil && !terminating(deployment); deployment == nil || retained {
				return "", err
			}
			return "the controller's pods to stop", nil
		})
		if errors.As(err, &timedOut{}) {
			c.log.Warn(err.Error() + "; going on, since their nodes may be gone")
			return nil
		}
		if err != nil || retained {
			return err
		}
		lease, err := c.get(ctx, manifest.Ref{APIVersion: "coordination.k8s.io/v1", Kind: "Lease", Namespace: s.Namespace, Name: leaseName})
		if lease == nil {
			return err
		}
		return c.remove(ctx, lease)
	})
}

// validity returns the dates of the first certificate in the PEM, or zero times.
func validity(text string) (notBefore, notAfter time.Time) {
	if block, _ := pem.Decode([]byte(text)); block != nil {
		if cert, err := x509.ParseCertificate(block.Bytes); err == nil {
			return cert.NotBefore, cert.NotAfter
		}
	}
	return notBefore, notAfter
}

// decode reads a bytes field, which the API server has already checked.
func decode(field string) []byte {
	decoded, _ := base64.StdEncoding.DecodeString(field)
	return decoded
}

func condition(o manifest.Object, kind string) manifest.Object {
	for _, c := range o.Items("status", "conditions") {
		if c.Text("type") == kind {
			return c
		}
	}
	return nil
}
