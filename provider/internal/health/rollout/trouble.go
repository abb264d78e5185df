package rollout

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

const (
	// After fewRestarts the pod's log decides whether to go on waiting. After manyRestarts the wait ends:
	// they take a kubelet over two minutes, which is time enough for credentials or DNS to arrive.
	fewRestarts, manyRestarts = 2, 5

	// portClash is how the scheduler says that a pod's host ports are taken on every node.
	portClash = "didn't have free ports"
	// podsRefused is the kind of trouble of a ReplicaSet that cannot create its pods.
	podsRefused = "ReplicaFailure"

	// noTimeout is for trouble that can go away by itself. Only the rollout's own timeout ends the wait.
	noTimeout time.Duration = math.MaxInt64
)

// trouble is why a new pod is not ready.
type trouble struct {
	summary string
	pod     *corev1.Pod
	// kind is set for trouble that fails the rollout once it has lasted for timeout. It is not set for
	// a pod without a node, since the same `up` may be creating the node.
	kind    string
	timeout time.Duration
	// mayPass says that the pod's log decides whether the trouble fails the rollout.
	mayPass bool
}

// waitingTimeouts has the reasons for which a container waits until a person acts, and how long each may last by chance.
var waitingTimeouts = map[string]time.Duration{
	"InvalidImageName":           0,
	"ErrImageNeverPull":          0,
	"CreateContainerConfigError": 30 * time.Second,
	"CreateContainerError":       30 * time.Second,
	"ImagePullBackOff":           90 * time.Second,
	"ErrImagePull":               90 * time.Second,
}

func (s State) trouble() (worst trouble) {
	if s.set == nil {
		return trouble{}
	}
	// Use the ReplicaSet's conditions: the Deployment's also repeat the failures of earlier templates.
	for _, c := range s.set.Status.Conditions {
		if isRefusal(c) {
			refused := trouble{summary: c.Message, kind: podsRefused, timeout: 20 * time.Second}
			if retry.TransientText(c.Message) {
				// Some other webhook for pods has not answered, and may answer later.
				refused.timeout = noTimeout
			}
			return refused
		}
	}
	for _, pod := range s.Fresh {
		if !Ready(pod) && worst.kind == "" {
			worst = podTrouble(pod)
		}
	}
	return worst
}

func podTrouble(pod *corev1.Pod) trouble {
	t := trouble{pod: pod}
	describe := func(format string, args ...any) trouble {
		t.summary = "pod " + pod.Name + " " + strings.TrimSuffix(fmt.Sprintf(format, args...), ": ")
		return t
	}
	if scheduled := condition(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		if strings.Contains(scheduled.Message, portClash) {
			// Give an autoscaler the time to add a node.
			t.kind, t.timeout = portClash, 4*time.Minute
		}
		return describe("is %s: %s", scheduled.Reason, scheduled.Message)
	}
	for _, container := range pod.Status.ContainerStatuses {
		waiting := container.State.Waiting
		if waiting == nil {
			continue
		}
		if last := container.LastTerminationState.Terminated; last != nil && waiting.Reason == "CrashLoopBackOff" {
			if container.RestartCount >= fewRestarts {
				t.kind, t.mayPass = waiting.Reason, container.RestartCount < manyRestarts
			}
			return describe("is in CrashLoopBackOff (%s, exit code %d)", last.Reason, last.ExitCode)
		}
		if timeout, stuck := waitingTimeouts[waiting.Reason]; stuck {
			t.kind, t.timeout = waiting.Reason, timeout
		}
		// Only the registry's refusal of a pull ends the wait early. Throttling, or a network that is not ready, can go away.
		if strings.Contains(t.kind, "ImagePull") {
			if matches(waiting.Message, "(?i)not found|manifest unknown|does not exist") {
				t.timeout = 0
			} else if !matches(waiting.Message, "(?i)unauthorized|forbidden|denied|no basic auth credentials") {
				t.timeout = noTimeout
			}
		}
		return describe("is in %s: %s", waiting.Reason, waiting.Message)
	}
	return describe("is %s but not ready", cmp.Or(pod.Status.Phase, corev1.PodPending))
}
