package rollout

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyPodsThatCouldRunAreAtFault(t *testing.T) {
	now := time.Now()
	unready := func(node string, age time.Duration) *corev1.Pod {
		p := pod("new", "False", 0)
		p.Spec.NodeName, p.Status.Conditions[0].LastTransitionTime = node, metav1.NewTime(now.Add(-age))
		return p
	}
	ready, starting, stuck, stranded := pod("new", "True", 0), unready("a", time.Second), unready("a", time.Hour), unready("lost", time.Hour)
	unscheduled := unready("", time.Hour)
	unscheduled.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: "False", Reason: "Unschedulable"}}
	crashing := unready("a", time.Second)
	crashing.Status.ContainerStatuses = []corev1.ContainerStatus{{
		RestartCount:         manyRestarts,
		State:                corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
		LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "OOMKilled", ExitCode: 137}},
	}}
	const crash, slow = "pod of-new is in CrashLoopBackOff (OOMKilled, exit code 137)", "pod of-new is Pending but not ready"

	for name, c := range map[string]struct {
		pods       []*corev1.Pod
		want       Health
		lacksNodes bool
	}{
		"all ready":                     {pods: []*corev1.Pod{ready, ready}},
		"one starts, as after a drain":  {pods: []*corev1.Pod{ready, starting}},
		"one has no node":               {pods: []*corev1.Pod{ready, unscheduled}, lacksNodes: true},
		"one crashes":                   {pods: []*corev1.Pod{ready, crashing}, want: Health{Fault: crash}},
		"one never gets ready":          {pods: []*corev1.Pod{ready, stuck}, want: Health{Fault: slow}},
		"all start":                     {pods: []*corev1.Pod{starting, starting}, want: Health{Fault: slow}},
		"there are no pods":             {want: Health{Fault: "it waits for Deployment / (0 of 2 new pods are ready)"}},
		"one crashes, one has no node":  {pods: []*corev1.Pod{unscheduled, crashing}, want: Health{Fault: crash}},
		"none has a node":               {pods: []*corev1.Pod{unscheduled, unscheduled}, want: Health{Asleep: "pod of-new is Unschedulable"}, lacksNodes: true},
		"the first node has come":       {pods: []*corev1.Pod{starting, unscheduled}, want: Health{Asleep: "pod of-new is Unschedulable"}, lacksNodes: true},
		"their nodes have been stopped": {pods: []*corev1.Pod{stranded, stranded}, want: Health{Asleep: "pod of-new is on node lost, which is not ready"}, lacksNodes: true},
	} {
		s := State{Deployment: &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: new(int32(2))}}, Fresh: c.pods, set: &appsv1.ReplicaSet{}}
		for _, p := range c.pods {
			if Ready(p) {
				s.serving = append(s.serving, p.Name)
				s.Deployment.Status.AvailableReplicas++
			}
		}
		health, lacksNodes := s.health([]string{"lost"}, now)
		assert.Equal(t, c.want, health, name)
		assert.Equal(t, c.lacksNodes, lacksNodes, name)
	}
}
