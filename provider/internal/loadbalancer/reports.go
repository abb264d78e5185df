package loadbalancer

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// stageOfEvent has the reasons of the controller's own events. Kubernetes puts others on a Service that begin with Failed too.
var stageOfEvent = map[string]lbc.Stage{
	"SuccessfullyReconciled": lbc.Deployed,
	"FailedLoadGroupID":      lbc.Failed, "FailedAddFinalizer": lbc.Failed, "FailedBuildModel": lbc.Failed, "FailedDeployModel": lbc.Failed,
	"FailedUpdateStatus": lbc.Failed, "FailedReconcile": lbc.Failed, "FailedNetworkReconcile": lbc.Failed,
}

// lastEvent returns the controller's latest report on the object itself since a time, in the form of a line of its log.
// That is an event, or a Gateway's acceptance of its present spec. It is zero if there is none.
func lastEvent(ctx context.Context, c *kube.Client, o *object, since time.Time) (last lbc.LogLine, err error) {
	note := func(at time.Time, stage lbc.Stage, text string) {
		// Within one second, a failure is followed by a retry, and a success by nothing.
		if stage != 0 && at.After(since) && (at.After(last.Time) || at.Equal(last.Time) && stage == lbc.Deployed) {
			last = lbc.LogLine{Time: at, Stage: stage, Error: text}
		}
	}
	selector := kube.Selector{Fields: "involvedObject.uid=" + string(o.UID)}
	err = kube.Each(ctx, c, manifest.CoreRef("Event", o.Namespace, ""), selector, func(event *corev1.Event) {
		note(event.LastTimestamp.Time, stageOfEvent[event.Reason], event.Message)
	})
	if accepted := meta.FindStatusCondition(o.Status.Conditions, "Accepted"); accepted != nil && accepted.ObservedGeneration == o.Generation && last.Stage == 0 {
		stage := map[metav1.ConditionStatus]lbc.Stage{metav1.ConditionTrue: lbc.Deployed, metav1.ConditionFalse: lbc.Failed}[accepted.Status]
		note(accepted.LastTransitionTime.Time, stage, accepted.Reason+": "+accepted.Message)
	}
	return last, err
}

// outcome is what the controller's reports say of a load balancer.
type outcome struct {
	// last is the end of the latest attempt that showed after the change, or zero if there is none.
	last lbc.LogLine
	// underWay says that a later attempt has not ended, and proven that a success is of an attempt that surely began after the change.
	underWay, proven bool
	// failingSince is the first of the failures that no success has followed, and createdAt the last making of a load balancer.
	failingSince, createdAt time.Time
}

// judge reads the log's lines about one load balancer, and its last event. The change was written at changedAt, and is
// known to have been complete by completeAt. Times have whole seconds.
//
// The controller does not log when an attempt begins, so the first one to show after the change may have read the object
// just before it. But attempts run one at a time, so one that follows an attempt that ended after completeAt is sure.
func judge(lines []lbc.LogLine, event lbc.LogLine, changedAt, completeAt time.Time) (result outcome) {
	// The event counts only where the log lacks it, as after a rotation. It can come some seconds after its line.
	if n := len(lines); n == 0 || event.Time.After(lines[n-1].Time) && (event.Stage != lines[n-1].Stage || event.Time.Sub(lines[n-1].Time) > reportDelay) {
		lines = append(slices.Clip(lines), event)
	}
	var shown, ended time.Time
	sure := false
	for _, line := range lines {
		switch line.Stage {
		case lbc.Built:
			shown, sure = line.Time, ended.After(completeAt)
		case lbc.Created:
			result.createdAt = line.Time
		case lbc.Deployed, lbc.Failed:
			if !cmp.Or(shown, line.Time).Before(changedAt) {
				result.last, result.proven = line, sure && line.Stage == lbc.Deployed
				if result.failingSince = cmp.Or(result.failingSince, line.Time); line.Stage == lbc.Deployed {
					result.failingSince = time.Time{}
				}
			}
			shown, ended = time.Time{}, line.Time
		}
	}
	result.underWay = !shown.IsZero()
	return result
}
