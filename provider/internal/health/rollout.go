package health

import (
	"context"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/rollout"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// RollOut waits until only new, ready pods are left and the API server can call them. It restarts pods that are
// outdated although their template is not. makesIAM says that the pods' role or association is the component's.
func RollOut(ctx context.Context, c *kube.Client, in manifest.Install, makesIAM bool, timeout time.Duration) (rollout.State, error) {
	// restartOutdated restarts the pods if they are outdated. It waits up to wait for EKS to see an association that the
	// component has made.
	restartOutdated := func(state rollout.State, wait time.Duration) (restarted bool, err error) {
		why := ""
		err = c.Wait(ctx, min(wait, timeout), func() (_ string, err error) {
			if why, err = state.RestartReason(ctx, c); why != "" || !makesIAM || !state.LacksIdentity() {
				return "", err
			}
			return "EKS to see the Pod Identity association", err
		})
		switch {
		case why != "":
			return true, rollout.Restart(ctx, c, in.Names, why)
		case kube.TimedOut(err):
			// The check of the access to AWS names the cause.
			return false, nil
		}
		return false, err
	}

	state, err := rollout.Observe(ctx, c, in.Names)
	if err != nil {
		return state, err
	}
	// Outdated pods may never get ready, so they are looked for before the wait too.
	if _, err := restartOutdated(state, 0); err != nil {
		return state, err
	}
	if state, err = rollout.Await(ctx, c, in, timeout); err != nil {
		return state, err
	}
	restarted, err := restartOutdated(state, iamDelay)
	if restarted && err == nil {
		state, err = rollout.Await(ctx, c, in, timeout)
	}
	if err != nil {
		return state, err
	}
	return state, webhook.ProbeWithCanary(ctx, c, in, manifest.PodSecret(state.Deployment.Spec.Template.Spec), timeout)
}
