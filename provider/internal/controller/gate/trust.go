package gate

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Trust makes the live webhooks trust a new CA before any pod serves a certificate from it. The
// webhook configurations narrow the trust again, once the rollout gate has passed. Its delete
// removes the pods, and so holds back their permissions until they are gone.
var Trust = Kind[TrustArgs]{
	Type: "awslbc:gate:Trust", Suffix: "trust", earliestPhase: manifest.PhaseSecret,
	plan: planTrust, pass: passTrust, compare: compareTrust,
	reasons: reasons{
		onChange: "prepares the webhooks for the new certificate or hooks, before the pods change",
		onDrift:  "gives the CA back to a webhook that has lost it",
	},
}

// TrustArgs are what the webhooks must be ready for.
type TrustArgs struct {
	manifest.Names
	Hooks []string `json:"hooks"`
	// CA and Cert are PEM, and empty when cert-manager issues them.
	CA   string `json:"ca"`
	Cert string `json:"cert"`
	// Digests change with the webhook configurations under cert-manager, whose next apply needs its latest CA.
	Digests []string `json:"digests"`
}

func planTrust(now, old *TrustArgs, before Outputs) (*Outputs, error) {
	switch {
	case old == nil:
		return &Outputs{Certificates: 1, Revision: 1}, nil
	case now == nil:
		return nil, nil
	case old.CA != now.CA && old.Deployment != now.Deployment && old.Service == now.Service:
		// The old Deployment goes only at the end of the run, after trust has narrowed.
		return nil, errors.New("the Deployment's name and the webhook's CA cannot change together without refusing " +
			"requests; change values.fullnameOverride in one `up` and the certificates in another")
	}
	out := &Outputs{Certificates: before.Certificates, Revision: before.Revision}
	newCertificate := old.CA != now.CA || old.Cert != now.Cert
	if newCertificate {
		out.Certificates++
	}
	// Unless cert-manager keeps the bundles, even a run for the same CA may have to fix them.
	if newCertificate || !slices.Equal(old.Hooks, now.Hooks) || now.Certificate == "" {
		out.Revision++
	}
	return out, nil
}

func passTrust(ctx context.Context, op *operation, now TrustArgs, old *TrustArgs) (err error) {
	if now.Certificate != "" {
		if now.CA, now.Cert, err = webhook.AwaitIssued(ctx, op.Client, now.Names, op.timeout()); err != nil {
			return err
		}
	}
	certificate, err := webhook.Parse(now.Cert)
	if err != nil {
		return err
	}
	if now.Certificate != "" {
		op.outputs.CABundle, op.outputs.ExpiresAt = now.CA, certificate.NotAfter.UTC().Format(time.RFC3339)
	}
	if err := webhook.AwaitClock(ctx, op.Client, certificate.NotBefore); err != nil {
		return err
	}
	return webhook.EditAll(ctx, op.Client, op.Manifest(), func(config *webhook.Config) {
		// A webhook that the last run did not have either is a transform's, and stays. Before the gate's first
		// run, and after an attempt that was undone, it is the old owner's.
		webhook.Drop(config, now.Service, func(name string) bool {
			return !slices.Contains(now.Hooks, name) && (old == nil || op.Attempt != op.former.Settings.Attempt || slices.Contains(old.Hooks, name))
		})
		webhook.Widen(config, now.Names, now.CA)
	})
}

// compareTrust asks for a run if a live webhook lacks the CA, as after an edit by hand, or when the
// state is older than a rotation.
func compareTrust(ctx context.Context, op *operation, now TrustArgs) (Verdict, error) {
	if now.Certificate != "" {
		return Same, nil
	}
	configs, err := op.liveWebhooks(ctx)
	return updateIf(configs.Lack(op.Service, now.CA)), err
}
