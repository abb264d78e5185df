package component

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// EKS Auto Mode gives its own class to each new LoadBalancer Service that has none. So does the chart's
// Service webhook, which would take those Services away from it.
const (
	autoModeGroup = "eks.amazonaws.com"
	// serviceWebhookValue switches that webhook, and serviceWebhook is its name.
	serviceWebhookValue = "enableServiceMutatorWebhook"
	serviceWebhook      = "mservice." + lbc.ELBGroup
)

// detectAutoMode starts to ask the cluster, and returns a function that waits for the answer. The
// chart is loaded and rendered meanwhile, and later reads find the connection open.
func detectAutoMode(ctx context.Context, req Request) func() (bool, error) {
	// A cluster that is away is for the preflight gate to wait for and to report.
	answer := sync.OnceValues(func() (bool, error) { return runsAutoMode(ctx, req, true) })
	go func() { _, _ = answer() }()
	return answer
}

func runsAutoMode(ctx context.Context, req Request, impatient bool) (bool, error) {
	if !req.Connection.Live() {
		return false, nil
	}
	c, err := kube.Connect(req.Connection.Target, impatient, req.Log)
	if err != nil {
		return false, err
	}
	served, err := c.ServesGroup(ctx, autoModeGroup)
	return served, c.Explain(ctx, err)
}

// yieldToAutoMode leaves the Service webhook out on such a cluster, unless the user has chosen. It
// returns an option for the component.
func (p *prepared) yieldToAutoMode(ctx *pulumi.Context, req Request, detected func() (bool, error)) (pulumi.ResourceOption, error) {
	none := pulumi.Composite()
	if p.moreValues || p.given.Values[serviceWebhookValue] != nil || !slices.Contains(p.rendered.Install.Hooks, serviceWebhook) {
		return none, nil
	}
	autoMode, unread := detected()
	if unread != nil {
		return askBeforeWriting(ctx, req)
	}
	if !autoMode || !valuecheck.Reads(p.chart, serviceWebhookValue) {
		return none, nil
	}

	p.given.Values[serviceWebhookValue] = false
	if err := p.render(); err != nil {
		return nil, err
	}
	removes, err := p.hasServiceWebhook(ctx, req)
	if removes {
		p.warnings.Add("values."+serviceWebhookValue, "the running controller takes each new LoadBalancer Service that has no class. "+
			"This cluster runs EKS Auto Mode, which gets those from now on; set this to true to keep them with the controller")
	}
	if ctx.DryRun() {
		return none, nil
	}
	return none, err
}

// hasServiceWebhook reports whether the install's live configuration has the webhook, whoever made it.
func (p *prepared) hasServiceWebhook(ctx *pulumi.Context, req Request) (bool, error) {
	c, err := kube.Connect(req.Connection.Target, ctx.DryRun(), req.Log)
	if err != nil {
		return false, err
	}
	mutating := slices.DeleteFunc(slices.Clone(p.rendered.Install.Webhooks), func(ref manifest.Ref) bool {
		return ref.Kind != manifest.KindMutatingWebhook
	})
	live, err := kube.GetAll[admissionv1.MutatingWebhookConfiguration](ctx.Context(), c, mutating)
	for _, config := range live {
		if slices.ContainsFunc(config.Webhooks, func(hook admissionv1.MutatingWebhook) bool { return hook.Name == serviceWebhook }) {
			return true, nil
		}
	}
	return false, c.Explain(ctx.Context(), err)
}

// askBeforeWriting is for a run that could not tell, and so has the chart's default. Failing at once would
// also fail a destroy, a refresh or a targeted `up` that runs the program. So only the write of the
// webhook is held back, until the cluster has said that the default is right.
func askBeforeWriting(ctx *pulumi.Context, req Request) (pulumi.ResourceOption, error) {
	// The hook may outlive the call that registered it.
	background := context.WithoutCancel(ctx.Context())
	hook, err := ctx.RegisterResourceHook("awslbc-auto-mode-"+manifest.Digest(req.URN), func(*pulumi.ResourceHookArgs) error {
		const fix = "run `pulumi up` again, or set values." + serviceWebhookValue
		switch autoMode, err := runsAutoMode(background, req, false); {
		case kube.IsUnreachable(err) && req.Connection.SkipsUnreachable():
			// The provider skips the write.
		case err != nil:
			return fmt.Errorf("cannot tell whether the cluster runs EKS Auto Mode, whose Services this webhook would take; %s: %w", fix, err)
		case autoMode:
			return fmt.Errorf("the cluster runs EKS Auto Mode, whose Services this webhook would take, but said so too late; %s", fix)
		}
		return nil
	}, nil)
	hooks := pulumi.ResourceHooks(&pulumi.ResourceHookBinding{
		BeforeCreate: []*pulumi.ResourceHook{hook}, BeforeUpdate: []*pulumi.ResourceHook{hook},
	})
	guard := func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		if args.Type != "kubernetes:admissionregistration.k8s.io/v1:"+manifest.KindMutatingWebhook {
			return nil
		}
		return &pulumi.ResourceTransformationResult{Props: args.Props, Opts: append(slices.Clip(args.Opts), hooks)}
	}
	return pulumi.Transformations([]pulumi.ResourceTransformation{guard}), err
}
