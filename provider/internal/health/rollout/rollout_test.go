package rollout

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func object(uid, owner, revision string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: uid, UID: types.UID(uid), Annotations: map[string]string{annotationRevision: revision},
		OwnerReferences: []metav1.OwnerReference{{UID: types.UID(owner), Controller: new(true)}},
	}
}

func pod(set string, ready corev1.ConditionStatus, deleted time.Duration) *corev1.Pod {
	p := &corev1.Pod{ObjectMeta: object("of-"+set, set, "")}
	p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}
	if deleted != 0 {
		p.DeletionTimestamp = &metav1.Time{Time: time.Now().Add(-deleted)}
	}
	return p
}

func TestARolloutIsDoneWhenOnlyNewReadyPodsServe(t *testing.T) {
	sets := []*appsv1.ReplicaSet{{ObjectMeta: object("old", "d", "1")}, {ObjectMeta: object("new", "d", "2")}, {ObjectMeta: object("theirs", "e", "2")}}
	listed := []*discoveryv1.EndpointSlice{{Endpoints: []discoveryv1.Endpoint{
		{Conditions: discoveryv1.EndpointConditions{Ready: new(true)}, TargetRef: &corev1.ObjectReference{Name: "of-new"}},
	}}}
	fresh := pod("new", "True", 0)
	for name, c := range map[string]struct {
		pods                         []*corev1.Pod
		unobserved, unlisted, paused bool
		pending                      string
	}{
		"done":                      {pods: []*corev1.Pod{fresh}},
		"another Deployment's pod":  {pods: []*corev1.Pod{fresh, pod("theirs", "True", 0)}},
		"the same, stopping":        {pods: []*corev1.Pod{fresh, pod("theirs", "False", time.Second)}, pending: "old pod of-theirs to stop"},
		"an old pod on a lost node": {pods: []*corev1.Pod{fresh, pod("old", "True", time.Hour)}},
		"not ready":                 {pods: []*corev1.Pod{pod("new", "False", 0)}, pending: "Deployment /d (0 of 1 new pods are ready)"},
		"not yet observed":          {pods: []*corev1.Pod{fresh}, unobserved: true, pending: "Deployment /d (0 of 1 new pods are ready)"},
		"paused with the old pods":  {pods: []*corev1.Pod{fresh}, paused: true, pending: "Deployment /d, which is paused, to be resumed"},
		"an old pod is stopping":    {pods: []*corev1.Pod{fresh, pod("old", "False", time.Second)}, pending: "old pod of-old to stop"},
		"one too many":              {pods: []*corev1.Pod{fresh, fresh}, pending: "Deployment /d to scale down to 1"},
		"no endpoint":               {pods: []*corev1.Pod{fresh}, unlisted: true, pending: "the webhook's Service to list a ready pod"},
	} {
		d, endpoints := &appsv1.Deployment{ObjectMeta: object("d", "", "2"), Spec: appsv1.DeploymentSpec{Replicas: new(int32(1)), Paused: c.paused}}, listed
		if c.unobserved {
			d.Generation = 1
		}
		if c.unlisted {
			endpoints = nil
		}
		assert.Equal(t, c.pending, newState(d, sets, c.pods, endpoints).pending(), name)
	}
}

func TestOnlyTroubleThatLastsEndsTheWait(t *testing.T) {
	waiting := func(reason, message string, restarts int32, args ...string) *corev1.Pod {
		p := pod("new", "False", 0)
		p.Spec.Containers = []corev1.Container{{Args: append(args, "--cluster-name=demo")}}
		p.Status.ContainerStatuses = []corev1.ContainerStatus{{
			State:                corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}},
			LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}, RestartCount: restarts,
		}}
		return p
	}
	const noVPC = "failed to get VPC ID"
	for name, c := range map[string]struct {
		pod      *corev1.Pod
		log, fix string
		atOnce   bool
	}{
		"one crash":               {pod: waiting("CrashLoopBackOff", "", 1), log: "unknown flag", fix: "refuses its flags"},
		"a bad flag":              {pod: waiting("CrashLoopBackOff", "", 2), log: "unknown flag", fix: "refuses its flags", atOnce: true},
		"no metadata":             {pod: waiting("CrashLoopBackOff", "", 2), log: noVPC, fix: "region and vpcId", atOnce: true},
		"credentials on the way":  {pod: waiting("CrashLoopBackOff", "", 4, "--aws-vpc-tags=a=b"), log: noVPC, fix: "values.vpcTags"},
		"credentials never came":  {pod: waiting("CrashLoopBackOff", "", 5, "--aws-vpc-tags=a=b"), log: noVPC, fix: "values.vpcTags", atOnce: true},
		"a registry that is slow": {pod: waiting("ErrImagePull", "i/o timeout", 0), fix: "the input image"},
		"no such image":           {pod: waiting("ErrImagePull", "manifest unknown", 0), fix: "the input image", atOnce: true},
	} {
		found := podTrouble(c.pod)
		assert.Equal(t, c.atOnce, found.kind != "" && found.timeout == 0 && (!found.mayPass || remedyFor(found, c.log).lasting), name)
		assert.ErrorContains(t, diagnose(found, c.log), c.fix, name)
	}
}

func TestALackOfOneReplicaIsNoRollout(t *testing.T) {
	with := func(status appsv1.DeploymentStatus) *appsv1.Deployment {
		return &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: new(int32(2))}, Status: status}
	}
	assert.False(t, Underway(with(appsv1.DeploymentStatus{Replicas: 2, UpdatedReplicas: 2, AvailableReplicas: 1})))
	assert.True(t, Underway(with(appsv1.DeploymentStatus{Replicas: 3, UpdatedReplicas: 1, AvailableReplicas: 2})))
	assert.True(t, Underway(with(appsv1.DeploymentStatus{Replicas: 2, UpdatedReplicas: 2})))
}

func TestOnlyARegistrysRefusalEndsTheWaitForAnImage(t *testing.T) {
	for message, endsEarly := range map[string]bool{
		"unexpected status: 403 Forbidden":                      true,
		"pull access denied, no basic auth credentials":         true,
		"429 Too Many Requests: toomanyrequests: Rate exceeded": false,
		"dial tcp: lookup public.ecr.aws: i/o timeout":          false,
		`Back-off pulling image "public.ecr.aws/eks/lbc:v3"`:    false,
	} {
		waiting := &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: message}
		pod := &corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{State: corev1.ContainerState{Waiting: waiting}}}}}
		assert.Equal(t, endsEarly, podTrouble(pod).timeout != noTimeout, message)
	}
}

func TestOnlyARefusalOfThePodsEndsTheWaitForThem(t *testing.T) {
	for message, endsEarly := range map[string]bool{
		`pods "lbc-1" is forbidden: exceeded quota: compute`:                                        true,
		`Internal error occurred: failed calling webhook "sidecar.example.com": connection refused`: false,
	} {
		failure := appsv1.ReplicaSetCondition{Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Message: message}
		state := State{set: &appsv1.ReplicaSet{Status: appsv1.ReplicaSetStatus{Conditions: []appsv1.ReplicaSetCondition{failure}}}}
		assert.Equal(t, endsEarly, state.trouble().timeout != noTimeout, message)
	}
}
