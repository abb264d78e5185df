package rollout

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyARenewalByANewPodProvesALeader(t *testing.T) {
	const s = time.Second
	crashed := readyPod("new")
	crashed.Status.Conditions = nil
	rolled := State{Deployment: deploymentWith(), Fresh: []*corev1.Pod{readyPod("new")}}
	rolling := State{Deployment: deploymentWith(), Fresh: rolled.Fresh, Old: []*corev1.Pod{readyPod("old")}}
	failing := State{Deployment: deploymentWith(), Fresh: []*corev1.Pod{crashed, readyPod("standby")}}

	type poll struct {
		state State
		lease *coordinationv1.Lease
	}
	for name, c := range map[string]struct {
		polls []poll
		won   bool
	}{
		"a new pod renews":               {[]poll{{rolled, heldBy("new", 0)}, {rolled, heldBy("new", 2*s)}}, true},
		"it did while an old one ran":    {[]poll{{rolling, heldBy("new", 0)}, {rolling, heldBy("new", 2*s)}, {rolled, heldBy("new", 2*s)}}, true},
		"a host that is no pod renews":   {[]poll{{rolled, heldBy("node", 0)}, {rolled, heldBy("node", 2*s)}}, true},
		"that may have been an old pod":  {[]poll{{rolling, heldBy("node", 0)}, {rolled, heldBy("node", 2*s)}}, false},
		"an old pod renews":              {[]poll{{rolling, heldBy("old", 0)}, {rolling, heldBy("old", 2*s)}}, false},
		"another controller renews":      {[]poll{{rolled, heldBy("theirs", 0)}, {rolled, heldBy("theirs", 2*s)}}, false},
		"a dead process left the Lease":  {[]poll{{rolled, heldBy("new", 60*s)}, {rolled, heldBy("new", 60*s)}}, false},
		"only the renewal at the taking": {[]poll{{rolled, heldBy("new", 0)}, {rolled, heldBy("new", 20*time.Millisecond)}}, false},
		"the Lease only changed hands":   {[]poll{{rolled, heldBy("old", 0)}, {rolled, heldBy("new", 2*s)}}, false},
		"the leader has crashed since":   {[]poll{{rolled, heldBy("new", 0)}, {rolled, heldBy("new", 2*s)}, {failing, heldBy("new", 2*s)}}, false},
		"another has taken over since":   {[]poll{{rolled, heldBy("new", 0)}, {rolled, heldBy("new", 2*s)}, {rolled, heldBy("node", 0)}}, false},
		"there is no Lease":              {[]poll{{rolled, nil}, {rolled, nil}}, false},
	} {
		api, client := serve(t)
		api.objects[podsPath+"/theirs"] = readyPod("theirs")
		var e election
		for _, p := range c.polls {
			if p.lease != nil {
				api.objects[leasePath] = p.lease
			}
			require.NoError(t, e.note(t.Context(), client, p.state), name)
		}
		assert.Equal(t, c.won, e.won(c.polls[len(c.polls)-1].state), name)
		assert.Empty(t, api.writes, name)
	}
}

func TestALeaseIsFreedOnlyIfItsHolderIsProvenToHaveEnded(t *testing.T) {
	const tenure = time.Minute + 500*time.Millisecond
	exited := func(container, reason string, after time.Duration) *corev1.Pod {
		p := readyPod("old")
		end := &corev1.ContainerStateTerminated{Reason: reason, FinishedAt: metav1.NewTime(nodeTime.Add(after))}
		p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: container, State: corev1.ContainerState{Terminated: end}}}
		return p
	}
	stopped := exited("controller", "Completed", tenure)
	for name, c := range map[string]struct {
		holder string
		// last is the pod as it was deleted, if the API server still knows.
		last *corev1.Pod
		// since is the Lease by the time of the write, if it has changed.
		since *coordinationv1.Lease
		freed bool
	}{
		"the kubelet saw it exit":        {holder: "old", last: stopped, freed: true},
		"it was deleted by force":        {holder: "old", last: readyPod("old")},
		"its end is not on record":       {holder: "old"},
		"the kubelet lost track of it":   {holder: "old", last: exited("controller", "ContainerStatusUnknown", tenure)},
		"only a sidecar has exited":      {holder: "old", last: exited("proxy", "Completed", tenure)},
		"the exit was an earlier run's":  {holder: "old", last: exited("controller", "Error", time.Second)},
		"the holder is named for a node": {holder: "node", last: stopped},
		"it was renewed meanwhile":       {holder: "old", last: stopped, since: heldBy("old", 2*tenure)},
		"another pod took it meanwhile":  {holder: "old", last: stopped, since: heldBy("new", tenure)},
	} {
		api, client := serve(t)
		reads := 0
		api.objects[leasePath] = func() any {
			if reads++; reads > 2 && c.since != nil {
				return c.since
			}
			return heldBy(c.holder, tenure)
		}
		if c.last != nil {
			api.objects[podsPath+"?watch"] = map[string]any{"type": "DELETED", "object": c.last}
		}

		var e election
		require.NoError(t, e.note(t.Context(), client, State{Deployment: deploymentWith(), Old: []*corev1.Pod{readyPod("old")}}), name)
		require.NoError(t, e.note(t.Context(), client, State{Deployment: deploymentWith()}), name)
		if c.freed {
			assert.Contains(t, api.writes["PUT "+leasePath], `"holderIdentity":""`, name)
			assert.Contains(t, api.writes["PUT "+leasePath], `"resourceVersion":"7"`, name)
		} else {
			assert.Empty(t, api.writes, name)
		}
	}
}
