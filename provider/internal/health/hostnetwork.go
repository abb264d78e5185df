package health

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/klog/v2"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// WarnOfNoSpareNode returns a warning if a rollout on the host's network would find no node for its first new pod.
// That is no refusal, since an autoscaler may add a node. running may be nil.
func WarnOfNoSpareNode(ctx context.Context, c *kube.Client, running, next *appsv1.Deployment) ([]string, error) {
	if running == nil || !needsSpareNode(running, next) {
		return nil, nil
	}
	pods, podsErr := c.PodsOf(ctx, running)
	nodes, err := kube.List[corev1.Node](ctx, c, manifest.CoreRef("Node", "", ""), kube.Selector{})
	if err = cmp.Or(podsErr, err); err != nil || len(pods) == 0 || hasSpareNode(nodes, pods, next.Spec.Template.Spec) {
		return nil, err
	}
	return []string{"values.hostNetwork: this change rolls the pods, and no node has free ports for a new one, because each " +
		"that can take it runs an old one. Unless a node is added, `up` will wait and then fail. Set values.updateStrategy " +
		"to {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}, which needs two replicas to refuse no request"}, nil
}

// needsSpareNode reports whether a rollout must start a pod on the host's network before it may stop one there.
func needsSpareNode(running, next *appsv1.Deployment) bool {
	if !running.Spec.Template.Spec.HostNetwork || !next.Spec.Template.Spec.HostNetwork {
		return false
	}
	strategy := next.Spec.Strategy
	limit := cmp.Or(cmp.Or(strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{}).MaxUnavailable, new(intstr.FromString("25%")))
	replicas := *cmp.Or(next.Spec.Replicas, running.Spec.Replicas)
	mayStop, err := intstr.GetScaledValueFromIntOrPercent(limit, int(replicas), false)
	return strategy.Type != appsv1.RecreateDeploymentStrategyType && err == nil && mayStop == 0 && replicas >= *running.Spec.Replicas
}

func hasSpareNode(nodes []*corev1.Node, pods []*corev1.Pod, next corev1.PodSpec) bool {
	return slices.ContainsFunc(nodes, func(node *corev1.Node) bool {
		return mayHost(node, next) && !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node.Name })
	})
}

// mayHost goes by the node's labels and taints alone, so it errs towards saying nothing.
func mayHost(node *corev1.Node, pod corev1.PodSpec) bool {
	repels := slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && !slices.ContainsFunc(pod.Tolerations, func(t corev1.Toleration) bool {
			return t.ToleratesTaint(klog.Logger{}, &taint, false)
		})
	})
	return !node.Spec.Unschedulable && !repels && labels.SelectorFromSet(pod.NodeSelector).Matches(labels.Set(node.Labels))
}
