package health

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestARolloutOnTheHostsNetworkNeedsASpareNode(t *testing.T) {
	running := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: new(int32(1))}}
	running.Spec.Template.Spec = corev1.PodSpec{HostNetwork: true, NodeSelector: map[string]string{"pool": "system"}}

	for name, c := range map[string]struct {
		edit  func(*appsv1.DeploymentSpec)
		needs bool
	}{
		"as it is":             {func(*appsv1.DeploymentSpec) {}, true},
		"a pod may stop first": {func(next *appsv1.DeploymentSpec) { next.Replicas = new(int32(4)) }, false},
		"all stop first":       {func(next *appsv1.DeploymentSpec) { next.Strategy.Type = appsv1.RecreateDeploymentStrategyType }, false},
		"leaving the host":     {func(next *appsv1.DeploymentSpec) { next.Template.Spec.HostNetwork = false }, false},
	} {
		next := running.DeepCopy()
		c.edit(&next.Spec)
		assert.Equal(t, c.needs, needsSpareNode(running, next), name)
	}

	for name, c := range map[string]struct {
		edit  func(*corev1.Node)
		spare bool
	}{
		"a free node":         {func(*corev1.Node) {}, true},
		"that of an old pod":  {func(n *corev1.Node) { n.Name = "taken" }, false},
		"a cordoned one":      {func(n *corev1.Node) { n.Spec.Unschedulable = true }, false},
		"one of another pool": {func(n *corev1.Node) { n.Labels = nil }, false},
		"a tainted one":       {func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: "NoSchedule"}} }, false},
	} {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "free", Labels: map[string]string{"pool": "system"}}}
		c.edit(node)
		pods := []*corev1.Pod{{Spec: corev1.PodSpec{NodeName: "taken"}}}
		assert.Equal(t, c.spare, hasSpareNode([]*corev1.Node{node}, pods, running.Spec.Template.Spec), name)
	}
}
