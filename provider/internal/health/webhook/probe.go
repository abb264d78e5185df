package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
)

const (
	// Each API server learns of the webhooks by itself, and each new connection may reach another.
	// With three API servers, 20 answers miss one of them about once in 3,000 runs.
	answersWanted = 20
	// distrustTimeout is how long a certificate error may come from an API server that still has the old caBundle.
	distrustTimeout = 30 * time.Second
	probedResource  = "ingressclassparams"
)

// A prober dry-runs an object that only the webhook knows to be invalid. An accepted request would prove nothing.
type prober struct {
	*kube.Client
	hook string
	// label, if it is set, is the label by which the webhook selects objects.
	label string
}

// ask returns "" if the webhook denies the object, and otherwise what happened instead.
func (p prober) ask(ctx context.Context) (pending string, err error) {
	o := manifest.Object{"apiVersion": lbc.ELBAPIVersion, "kind": manifest.KindIngressClassParams}
	o.Set("awslbc-probe-", "metadata", "generateName")
	o.Set([]string{"not-a-cidr"}, "spec", "inboundCIDRs")
	if p.label != "" {
		o.Set("true", "metadata", "labels", p.label)
	}
	answer, err := p.DryRun(ctx, o.Ref(), o, nil)
	if err != nil || strings.Contains(answer, fmt.Sprintf("admission webhook %q denied", p.hook)) {
		return "", err
	}
	return cmp.Or(answer, "the API server does not call it yet"), nil
}

// askOnNewConnections asks several times in parallel, each time over a new connection.
func (p prober) askOnNewConnections(ctx context.Context, times int) (pending string, err error) {
	// Each question has its own copy of the prober, so that it can have its own client.
	copies := slices.Repeat([]prober{p}, times)
	answers, err := parallel.Map(copies, func(apart prober) (_ string, err error) {
		if apart.Client, err = p.WithNewConnection(); err != nil {
			return "", err
		}
		return apart.ask(ctx)
	})
	if err != nil {
		return "", err
	}
	return cmp.Or(answers...), nil
}

// await returns when the webhook has answered once, and then again over the given number of new connections.
func (p prober) await(ctx context.Context, timeout time.Duration, connections int) error {
	start := time.Now()
	err := p.Wait(ctx, timeout, func() (pending string, err error) {
		if pending, err = p.ask(ctx); pending == "" && err == nil {
			pending, err = p.askOnNewConnections(ctx, connections)
		}
		switch {
		case pending == "":
			return "", err
		case strings.Contains(pending, "denied the request"):
			// Validating webhooks run in parallel, so another one's denial can come first by chance. Ask again.
			return "another webhook to admit the probe: " + pending, nil
		case strings.Contains(pending, "x509:") && time.Since(start) > distrustTimeout:
			return "", fmt.Errorf("the API server does not accept the webhook's certificate: %s\n"+
				"Run `pulumi up --refresh` to restore the Secret and the caBundles", pending)
		}
		return "the webhook to answer: " + pending, nil
	})
	if deniedByPolicy(err) {
		return errors.Join(err, errDenied)
	}
	if kube.TimedOut(err) {
		return errors.Join(err, errors.New("the control plane must reach the pods on the webhook's port, 9443 by default: check the "+
			"nodes' security group, and set values.hostNetwork if the pods have no VPC addresses. If an object was edited by "+
			"hand, run `pulumi up --refresh`"))
	}
	return err
}

var errDenied = errors.New("an admission policy has denied an object that awslbc checks the webhook with. If it asks for a label, " +
	"add that to values.additionalLabels; otherwise exempt objects whose names start with awslbc-")

// deniedByPolicy reports whether a policy or some other webhook has refused a request.
func deniedByPolicy(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "denied request") || strings.Contains(err.Error(), "denied the request"))
}

// prober returns a prober for the webhook that validates IngressClassParams. Its hook is "" if there is no such webhook.
func (configs Configs) prober(c *kube.Client) prober {
	for _, config := range configs {
		for _, hook := range config.Webhooks {
			if len(hook.Rules) > 0 && slices.Contains(hook.Rules[0].Resources, probedResource) {
				return prober{Client: c, hook: hook.Name}
			}
		}
	}
	return prober{}
}

// Await returns when every API server gets an answer from the install's webhook.
func Await(ctx context.Context, c *kube.Client, in manifest.Install, timeout time.Duration) error {
	configs, err := Read(ctx, c, in)
	if err != nil {
		return err
	}
	p := configs.prober(c)
	if p.hook == "" {
		c.Log.Warn("no webhook validates IngressClassParams, so admission was not checked")
		return nil
	}
	return p.await(ctx, timeout, answersWanted)
}

// ProbeOnce probes the install's webhook once. It returns "" if the webhook answers, and otherwise the reason.
func (configs Configs) ProbeOnce(ctx context.Context, c *kube.Client) (string, error) {
	p := configs.prober(c)
	if p.hook == "" {
		return "", nil
	}
	return p.ask(ctx)
}

// CertificateError returns the API server's complaint if it does not accept the webhook's certificate, or else "".
func CertificateError(ctx context.Context, c *kube.Client, in manifest.Install) (string, error) {
	configs, err := Read(ctx, c, in)
	if err != nil {
		return "", err
	}
	pending, err := configs.ProbeOnce(ctx, c)
	if !strings.Contains(pending, "x509:") {
		return "", err
	}
	return pending, err
}
