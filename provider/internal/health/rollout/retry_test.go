package rollout

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

func TestOnlyThePresentTemplatesRefusalCounts(t *testing.T) {
	refused := func(name, owner, revision string) *appsv1.ReplicaSet {
		set := &appsv1.ReplicaSet{ObjectMeta: object(name, owner, revision)}
		set.Status.Conditions = []appsv1.ReplicaSetCondition{{Type: appsv1.ReplicaSetReplicaFailure, Status: "True", Message: "refused"}}
		return set
	}
	for name, c := range map[string]struct {
		set        *appsv1.ReplicaSet
		unobserved bool
		want       string
	}{
		"the present one":               {set: refused("new", "d", "2"), want: "refused"},
		"an earlier one":                {set: refused("old", "d", "1")},
		"one that has just been edited": {set: refused("new", "d", "2"), unobserved: true},
		"another Deployment's":          {set: refused("theirs", "e", "2")},
	} {
		d := deploymentWith()
		d.Status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentReplicaFailure, Status: "True", Message: "refused"}}
		if c.unobserved {
			d.Generation = 1
		}
		assert.Equal(t, c.want, newState(d, []*appsv1.ReplicaSet{c.set}, nil, nil).trouble().summary, name)
	}
}

func TestAPodThatWasAlreadyFailingIsReplacedOnce(t *testing.T) {
	failing := func(reason, message string, restarts int32) *corev1.Pod {
		p := readyPod("new")
		p.Status.Conditions = nil
		p.Status.ContainerStatuses = []corev1.ContainerStatus{{
			State:                corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}},
			LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}, RestartCount: restarts,
		}}
		return p
	}
	recovered := readyPod("new")
	recovered.Status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: 9}}
	for name, c := range map[string]struct {
		pod      *corev1.Pod
		replaced bool
	}{
		"it crashes in a loop":  {failing("CrashLoopBackOff", "", 9), true},
		"its image was missing": {failing("ImagePullBackOff", "not found", 0), true},
		"it is starting":        {failing("ContainerCreating", "", 0), false},
		"it has recovered":      {recovered, false},
	} {
		api, client := serve(t)
		api.run(deploymentWith(), c.pod)
		w := watch{Client: client, in: manifest.Install{Names: names}, firstSeen: map[string]time.Time{}}
		_, err := w.check(t.Context())
		require.NoError(t, err, name)
		assert.Equal(t, c.replaced, api.writes["DELETE "+podsPath+"/new"] != "", name)

		// The same failure in the next pod is this run's own.
		_, err = w.check(t.Context())
		assert.Equal(t, c.replaced, err != nil, name)
	}
}
