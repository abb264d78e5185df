package rollout

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

const (
	// After fewRestarts the log decides whether to wait. manyRestarts take a kubelet over two minutes,
	// which is time enough for credentials or DNS to arrive.
	fewRestarts, manyRestarts = 2, 5
	// portPatience gives an autoscaler the time to add a node.
	portPatience = 4 * time.Minute
	portClash    = "didn't have free ports"
	// untilTimeout is for trouble that can pass by itself, and so is waited for as long as the rollout is.
	untilTimeout = time.Duration(math.MaxInt64)
)

// trouble is why a new pod is not ready.
type trouble struct {
	summary string
	pod     *corev1.Pod
	// kind is set for trouble that does not pass by itself once it has lasted for patience. A pod
	// without a node is not of that kind: its node may be part of the same `up`.
	kind     string
	patience time.Duration
	// mayPass is set where only the pod's log can tell.
	mayPass bool
}

// waitingPatience gives the container states that need a person, and how long each may be a blip.
var waitingPatience = map[string]time.Duration{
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
	// The Deployment's own conditions would not do: they repeat the failures of earlier templates too.
	for _, c := range s.set.Status.Conditions {
		if isRefusal(c) {
			refused := trouble{summary: c.Message, kind: string(c.Type), patience: 20 * time.Second}
			if retry.TransientText(c.Message) {
				// Some other webhook for pods has not answered, which is no refusal.
				refused.patience = untilTimeout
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
	describe := func(format string, args ...any) trouble {
		return trouble{pod: pod, summary: "pod " + pod.Name + " " + strings.TrimSuffix(fmt.Sprintf(format, args...), ": ")}
	}
	if scheduled := condition(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		t := describe("is %s: %s", scheduled.Reason, scheduled.Message)
		if strings.Contains(scheduled.Message, portClash) {
			t.kind, t.patience = portClash, portPatience
		}
		return t
	}
	for _, container := range pod.Status.ContainerStatuses {
		waiting := container.State.Waiting
		if waiting == nil {
			continue
		}
		if last := container.LastTerminationState.Terminated; last != nil && waiting.Reason == "CrashLoopBackOff" {
			t := describe("is in CrashLoopBackOff (%s, exit code %d)", last.Reason, last.ExitCode)
			if container.RestartCount >= fewRestarts {
				t.kind, t.mayPass = waiting.Reason, container.RestartCount < manyRestarts
			}
			return t
		}
		t := describe("is in %s: %s", waiting.Reason, waiting.Message)
		if patience, stuck := waitingPatience[waiting.Reason]; stuck {
			t.kind, t.patience = waiting.Reason, patience
			if strings.Contains(t.kind, "ImagePull") {
				t.patience = pullTimeout(strings.ToLower(waiting.Message), patience)
			}
		}
		return t
	}
	return describe("is %s but not ready", cmp.Or(pod.Status.Phase, corev1.PodPending))
}

// pullTimeout is how long a pull may fail with this message. Only the registry's refusal ends the
// wait early: throttling, or a network that is not ready, can pass by itself.
func pullTimeout(message string, ofDenial time.Duration) time.Duration {
	switch {
	case mentions(message, "not found", "manifest unknown", "does not exist"):
		return 0
	case mentions(message, "unauthorized", "forbidden", "denied", "no basic auth credentials"):
		return ofDenial
	}
	return untilTimeout
}

func mentions(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
