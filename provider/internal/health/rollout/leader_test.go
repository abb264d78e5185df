package rollout

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

var names = manifest.Names{Namespace: "lb", Deployment: "d"}

func refusal(second int) string {
	return fmt.Sprintf(`{"ts":%d,"error":"leases.coordination.k8s.io \"lock\" is forbidden: User cannot get resource"}`+"\n", second)
}

func TestPodsWithNoLeaseToFollowAreNotWaitedFor(t *testing.T) {
	for flag, waits := range map[string]bool{
		"--enable-leader-election=true":            true,
		"--enable-leader-election=false":           false,
		"--leader-election-namespace=$(NAMESPACE)": false,
	} {
		api, client := serve(t)
		api.run(deploymentWith(flag), readyPod("new"))
		assert.Equal(t, waits, AwaitLeader(t.Context(), client, names, State{}, 0) != nil, flag)
	}
}

func TestOnlyARefusalThatGoesOnEndsTheWaitForALeader(t *testing.T) {
	for name, c := range map[string]struct {
		// logs has the pod's log at each poll, or nil where it cannot be read.
		logs         []any
		early, fails bool
	}{
		"it goes on":                      {logs: []any{refusal(1), refusal(1) + refusal(3)}, fails: true},
		"it begins":                       {logs: []any{"started", refusal(1)}, fails: true},
		"the Role may yet come":           {logs: []any{refusal(1), refusal(1) + refusal(3)}, early: true},
		"it is from before the mending":   {logs: []any{refusal(1), refusal(1) + "acquired"}},
		"the same, in a log that is late": {logs: []any{nil, refusal(1)}},
	} {
		api, client := serve(t)
		api.run(deploymentWith("--leader-election-namespace=locks"), readyPod("new"))
		w := leaderWatch{Client: client, names: names, refusals: map[string]string{}}
		var err error
		for _, log := range c.logs {
			require.NoError(t, err, name)
			api.objects[podsPath+"/new/log"], w.nextLogs = log, time.Time{}
			if c.early {
				w.nextLogs = time.Now().Add(time.Hour)
			}
			_, err = w.check(t.Context())
		}
		if c.fails {
			assert.ErrorContains(t, err, "is forbidden: User", name)
			assert.Regexp(t, "service account lb/account .* in the namespace locks", err, name)
		} else {
			assert.NoError(t, err, name)
		}
	}
}

func TestAWaitForALeaderThatTimesOutSaysWhy(t *testing.T) {
	for name, c := range map[string]struct{ holder, log, want string }{
		"the Lease is refused":     {holder: "gone", log: refusal(1), want: "create, get and update leases"},
		"the leader crashes":       {holder: "new", log: `no matches for kind "Gateway"`, want: "A CRD is missing"},
		"another controller leads": {holder: "theirs", want: "Pod lb/theirs holds it"},
	} {
		api, client := serve(t)
		api.run(deploymentWith(), readyPod("new"))
		api.objects[podsPath+"/new/log"], api.objects[podsPath+"/theirs"] = c.log, readyPod("theirs")
		api.objects[leasePath] = heldBy(c.holder, time.Minute)
		// Only the other controller has renewed since this reading.
		rolled := State{election: election{last: readingOf(heldBy("theirs", 0))}}
		rolled.election.last.taken = time.Now().Add(time.Hour)

		err := AwaitLeader(t.Context(), client, names, rolled, 0)
		assert.ErrorContains(t, err, "no pod of the controller leads", name)
		assert.ErrorContains(t, err, c.want, name)
	}
}
