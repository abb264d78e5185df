package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// startTimeout is how long a pod that has a node may take to become ready. A slower pod is a fault.
const startTimeout = 2 * time.Minute

// Health is the condition of the pods outside a rollout. It is the zero Health if they are healthy.
type Health struct {
	// Fault says what is wrong with pods that could run.
	Fault string
	// Asleep says why no pod can run.
	Asleep string
}

// CheckHealth judges the pods of the install's Deployment. deployment is nil if it does not exist. A lack of nodes is never a fault.
func CheckHealth(ctx context.Context, c *kube.Client, in manifest.Names, deployment *appsv1.Deployment) (Health, error) {
	switch {
	case deployment == nil:
		return Health{Fault: in.DeploymentRef().String() + " is not in the cluster; run `pulumi up --refresh`"}, nil
	case *deployment.Spec.Replicas == 0:
		return Health{Asleep: in.DeploymentRef().String() + " has been scaled to 0, which `pulumi up --refresh` undoes"}, nil
	}
	state, err := observePods(ctx, c, in, deployment)
	if err != nil {
		return Health{}, err
	}
	lost, err := state.lostNodes(ctx, c)
	if err != nil {
		return Health{}, err
	}
	health, lacksNodes := state.health(lost, time.Now())
	if health.Fault != "" || lacksNodes {
		return health, nil
	}
	why, err := state.RestartReason(ctx, c)
	if why != "" {
		health.Fault = "its pods " + why + ", and must be restarted"
	}
	return health, err
}

// lostNodes names the nodes that are gone or not ready, among those of the pods that are not ready.
func (s State) lostNodes(ctx context.Context, c *kube.Client) (lost []string, err error) {
	ready := func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}
	for _, pod := range s.Fresh {
		if Ready(pod) || pod.Spec.NodeName == "" {
			continue
		}
		node, err := kube.Get[corev1.Node](ctx, c, manifest.CoreRef("Node", "", pod.Spec.NodeName))
		if err != nil {
			return nil, err
		}
		if node == nil || !slices.ContainsFunc(node.Status.Conditions, ready) {
			lost = append(lost, pod.Spec.NodeName)
		}
	}
	return lost, nil
}

// health judges the new pods. lacksNodes says that some pod has no node to run on, so that a rollout could not end.
func (s State) health(lostNodes []string, now time.Time) (_ Health, lacksNodes bool) {
	nodeless := ""
	for _, pod := range s.Fresh {
		trouble := podTrouble(pod)
		since := cmp.Or(condition(pod, corev1.PodReady).LastTransitionTime, pod.CreationTimestamp)
		switch {
		case Ready(pod):
		case condition(pod, corev1.PodScheduled).Status == corev1.ConditionFalse:
			nodeless = trouble.summary
		case slices.Contains(lostNodes, pod.Spec.NodeName):
			nodeless = fmt.Sprintf("pod %s is on node %s, which is not ready", pod.Name, pod.Spec.NodeName)
		case trouble.kind != "" || now.Sub(since.Time) > startTimeout:
			return Health{Fault: trouble.summary}, false
		}
	}
	switch trouble := s.trouble(); {
	case nodeless != "" && len(s.serving) == 0:
		return Health{Asleep: nodeless}, true
	case nodeless != "":
		return Health{}, true
	case trouble.kind != "" || Underway(s.Deployment):
		return Health{Fault: cmp.Or(trouble.summary, "it waits for "+cmp.Or(s.pending(), "its rollout to end"))}, false
	}
	return Health{}, false
}
