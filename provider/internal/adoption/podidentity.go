package adoption

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/rollout"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

// podIdentityAgent names the EKS add-on, and its DaemonSet.
const podIdentityAgent = "eks-pod-identity-agent"

// podIdentity is what a cluster has of EKS Pod Identity.
type podIdentity struct {
	// agent says that the nodes can hand out a role, and associated that the running controller's service account has one.
	agent, associated bool
}

func readPodIdentity(ctx context.Context, c *kube.Client, running *appsv1.Deployment) (found podIdentity, err error) {
	trial, err := rollout.TryPod(ctx, c, running)
	pods := []*corev1.Pod{trial}
	if trial == nil && err == nil {
		pods, err = c.PodsOf(ctx, running)
	}
	if err != nil {
		return found, err
	}
	found.associated = slices.ContainsFunc(pods, manifest.HasPodIdentity)

	// The nodes of Auto Mode have the agent built in.
	if found.agent, err = c.RunsAutoMode(ctx); found.agent || err != nil {
		return found, err
	}
	err = kube.Each(ctx, c, manifest.Ref{APIVersion: "apps/v1", Kind: "DaemonSet"}, kube.Selector{}, func(set *kube.Meta) {
		found.agent = found.agent || strings.Contains(set.Name, podIdentityAgent) || set.Labels[manifest.LabelName] == podIdentityAgent
	})
	return found, err
}

// checkPodIdentity refuses an adoption whose new pods would not get the role that the inputs name.
func (k Candidate) checkPodIdentity() error {
	running, found := k.in.Running, k.podIdentity
	if !k.Identity.Given {
		return nil
	}
	account := running.Spec.Template.Spec.ServiceAccountName
	madeByAnAttempt := cmp.Or(k.in.Record, &ownership.Record{}).Associates || k.in.ID != "" && running.Labels[ownership.LabelID] == k.in.ID
	switch {
	case found.associated && k.keepsAccount() && !madeByAnAttempt:
		return fmt.Errorf("iam: the service account %s/%s already has a Pod Identity association. It can have only one, and its pods "+
			"take no other role. Leave iam out to keep that association. Or, to use iam, give the controller a service account of its "+
			"own, as with `serviceAccount: { name: %q }`, and delete the old association once `up` has passed",
			running.Namespace, account, account+"-awslbc")
	case k.Identity.PodIdentity && !found.agent && (!found.associated || madeByAnAttempt) && (!k.Preview || !k.Identity.AfterAddon):
		return fmt.Errorf("iam.podIdentity: the cluster does not run the add-on %s, so the new pods would have no access to AWS. "+
			"Install it, with dependsOn on the component if this program does. Or keep the running controller's role: leave iam out, "+
			"or name that role in iam.roleArn", podIdentityAgent)
	}
	return nil
}

// keepsAccount reports whether iam is for the service account of the running pods.
func (k Candidate) keepsAccount() bool {
	running := k.in.Running
	return running != nil && k.Identity.Account == manifest.Digest(running.Spec.Template.Spec.ServiceAccountName)
}
