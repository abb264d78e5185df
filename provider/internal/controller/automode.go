package controller

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// EKS Auto Mode gives its own class to each new LoadBalancer Service that has none. So does the chart's
// Service webhook, which would take those Services away from it.
const (
	// serviceWebhookValue switches that webhook, and serviceWebhook is its name.
	serviceWebhookValue = "enableServiceMutatorWebhook"
	serviceWebhook      = "mservice." + lbc.ELBGroup
)

func runsAutoMode(ctx context.Context, req Request, shortTimeout bool) (bool, error) {
	if !req.Connection.Live() {
		return false, nil
	}
	c, err := kube.Connect(req.Connection.Target, shortTimeout, req.Log)
	if err != nil {
		return false, err
	}
	autoMode, err := c.RunsAutoMode(ctx)
	return autoMode, c.Explain(ctx, err)
}

// yieldToAutoMode leaves the Service webhook out on such a cluster, unless the user has chosen.
func (p *prepared) yieldToAutoMode(ctx *pulumi.Context, req Request, detected func() (bool, error)) error {
	if p.moreValues || p.given.Values[serviceWebhookValue] != nil || !slices.Contains(p.rendered.Install.Hooks, serviceWebhook) {
		return nil
	}
	autoMode, unread := detected()
	if unread != nil {
		// Failing at once would also fail a destroy, a refresh or a targeted `up` that runs the program.
		p.beforeMutating = func(ctx context.Context) error { return ruleOutAutoMode(ctx, req) }
		return nil
	}
	if !autoMode || !valuecheck.Reads(p.chart, serviceWebhookValue) {
		return nil
	}

	p.given.Values[serviceWebhookValue] = false
	if err := p.render(); err != nil {
		return err
	}
	removes, err := p.hasServiceWebhook(ctx, req)
	if removes {
		p.warnings.Add("values."+serviceWebhookValue, "the running controller takes each new LoadBalancer Service that has no class. "+
			"This cluster runs EKS Auto Mode, which gets those from now on; set this to true to keep them with the controller")
	}
	if ctx.DryRun() {
		return nil
	}
	return err
}

// hasServiceWebhook reports whether the install's live configuration has the webhook, whoever made it.
func (p *prepared) hasServiceWebhook(ctx *pulumi.Context, req Request) (bool, error) {
	c, err := kube.Connect(req.Connection.Target, ctx.DryRun(), req.Log)
	if err != nil {
		return false, err
	}
	live, err := webhook.Read(ctx.Context(), c, p.rendered.Install)
	for _, config := range live {
		if slices.ContainsFunc(config.Webhooks, func(hook admissionv1.MutatingWebhook) bool { return hook.Name == serviceWebhook }) {
			return true, nil
		}
	}
	return false, c.Explain(ctx.Context(), err)
}

// ruleOutAutoMode asks again, for a run that could not tell at first and so has the chart's default.
func ruleOutAutoMode(ctx context.Context, req Request) error {
	const fix = "run `pulumi up` again, or set values." + serviceWebhookValue
	switch autoMode, err := runsAutoMode(ctx, req, false); {
	case err != nil:
		return fmt.Errorf("cannot tell whether the cluster runs EKS Auto Mode, whose Services this webhook would take; %s: %w", fix, err)
	case autoMode:
		return fmt.Errorf("the cluster runs EKS Auto Mode, whose Services this webhook would take, but said so too late; %s", fix)
	}
	return nil
}
