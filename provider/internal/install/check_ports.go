package install

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/klog/v2"
)

// needsSpareNode reports whether the step's rollout must start a pod on the host's network before it may stop one there.
func needsSpareNode(step Step, running *appsv1.Deployment) bool {
	if !step.Rolls || running == nil || !running.Spec.Template.Spec.HostNetwork || !step.Deployment.Spec.Template.Spec.HostNetwork {
		return false
	}
	strategy := step.Deployment.Spec.Strategy
	limit := cmp.Or(cmp.Or(strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{}).MaxUnavailable, new(intstr.FromString("25%")))
	replicas := *cmp.Or(step.Deployment.Spec.Replicas, running.Spec.Replicas)
	mayStop, err := intstr.GetScaledValueFromIntOrPercent(limit, int(replicas), false)
	return strategy.Type != appsv1.RecreateDeploymentStrategyType && err == nil && mayStop == 0 && replicas >= *running.Spec.Replicas
}

// noSpareNode is a notice and no refusal, since an autoscaler may add a node.
func (s situation) noSpareNode() []string {
	if !needsSpareNode(s.step(), s.cluster.Running) || len(s.cluster.Pods) == 0 {
		return nil
	}
	for _, node := range s.cluster.Nodes {
		taken := slices.ContainsFunc(s.cluster.Pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node.Name })
		if !taken && mayHost(node, s.step().Deployment.Spec.Template.Spec) {
			return nil
		}
	}
	return []string{"values.hostNetwork: this change rolls the pods, and no node has free ports for a new one, because each " +
		"that can take it runs an old one. Unless a node is added, `up` will wait and then fail. Set values.updateStrategy " +
		"to {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}, which needs two replicas to refuse no request"}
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
