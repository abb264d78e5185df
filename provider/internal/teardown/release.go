package teardown

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown/holders"
)

// Release says how the controller's load balancers are let go.
type Release struct {
	holders.Terms
	// Webhooks may be removed early if they refuse the controller's own requests.
	Webhooks []ownership.Removal
}

// Apply applies the teardown policy, and returns once the controller may be removed.
func (release Release) Apply(ctx context.Context, c *kube.Client, in manifest.Install) error {
	reader, err := holders.NewReader(ctx, c, release.Scope, nil)
	if err != nil {
		return err
	}

	var v holders.Verdict
	err = c.Wait(ctx, release.Timeout(), func() (string, error) {
		found, err := reader.Read(ctx)
		if err != nil {
			return "", err
		}
		v = release.Judge(found.Held)
		if err := refusal(c.Host(), v); err != nil || len(v.Awaited) == 0 {
			return "", err
		}
		if err := unblock(ctx, c, in, release.Webhooks); err != nil {
			return "", err
		}
		for _, o := range v.Doomed {
			c.Log.Info("deleting " + o.Ref.String())
			if err := c.Delete(ctx, o.Ref, o.UID); err != nil {
				return "", err
			}
		}
		return "the controller to release:" + manifest.Listed(v.Awaited), nil
	})

	if kube.TimedOut(err) {
		if release.Policy != holders.PolicyOrphan {
			return fmt.Errorf("%w\nThe controller's log and the objects' events say why; missing IAM permissions are the "+
				"usual cause. Run the command again, or with %s=orphan to leave them", err, holders.EnvPolicy)
		}
		c.Log.Warn(err.Error())
		err = nil
	}
	if err == nil && len(v.Orphaned) > 0 {
		c.Log.Warn("these objects keep their finalizers and load balancers, with no controller:" + manifest.Listed(v.Orphaned))
	}
	if err == nil && len(v.Shared) > 0 {
		c.Log.Warn("these objects stay, because another controller serves them too:" + manifest.Listed(v.Shared))
	}
	return err
}

func refusal(host string, v holders.Verdict) error {
	var refusals []error
	if len(v.Obstacles) > 0 {
		slices.Sort(v.Obstacles)
		refusals = append(refusals, fmt.Errorf("the load balancers of these objects in %s cannot be released:\n  %s\n"+
			"Then run the command again, or run it with %s=orphan to leave them", host, strings.Join(v.Obstacles, "\n  "), holders.EnvPolicy))
	}
	if len(v.Blocking) > 0 {
		refusals = append(refusals, fmt.Errorf("removing the controller from %s now would leave the load balancers of these objects behind:%s\n"+
			"The controller is still installed. Delete them and run the command again, or run it with %s=delete to "+
			"have them deleted, or with %[3]s=orphan to leave them. To have Pulumi delete this stack's objects first, give them "+
			"the component's ingressClassName output, or add the component to their dependsOn", host, manifest.Listed(v.Blocking), holders.EnvPolicy))
	}
	return errors.Join(refusals...)
}

// unblock removes webhooks whose certificate has ended. They refuse every request, also the one with
// which the controller removes a finalizer, and they would be the next to go.
func unblock(ctx context.Context, c *kube.Client, in manifest.Install, webhooks []ownership.Removal) error {
	if len(webhooks) == 0 {
		return nil
	}
	complaint, err := webhook.CertificateError(ctx, c, in)
	if complaint == "" {
		return err
	}
	c.Log.Warn("removing the webhooks first, because their certificate keeps the controller from releasing objects: " + complaint)
	return Remove(ctx, c, webhooks, PodWait{})
}
