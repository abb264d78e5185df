package gate

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

const (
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
		return s.Serves(hook) && !slices.Contains(s.Hooks, name) && (old == nil || slices.Contains(old.Hooks, name))
	})
	config["webhooks"] = kept
	return len(kept) < len(hooks)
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
		if s.Serves(hook) && !bytes.Contains(bundle, []byte(s.CA)) {
			// The new CA goes first, so that nothing malformed in the live bundle can hide it.
			hook.Set(base64.StdEncoding.EncodeToString(slices.Concat([]byte(s.CA+"\n"), bundle)), "clientConfig", "caBundle")
			changed = true
		}
	}
	return changed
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
