package cluster

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// podStatus is the status of the pod's main container, from which the rest is derived.
type podStatus struct {
	corev1.ContainerStatus
	startTime, readyChanged metav1.Time
	// log and previousLog are the files of the latest run and of the latest one that ended.
	log, previousLog string
}

// report changes the pod's status and publishes it. Only the worker's own goroutine calls it.
func (w *podWorker) report(change func(*podStatus)) {
	w.statusMu.Lock()
	wasReady := w.status.Ready
	change(&w.status)
	if w.status.startTime.IsZero() {
		w.status.startTime = metav1.Now()
	}
	if w.status.readyChanged.IsZero() || w.status.Ready != wasReady {
		w.status.readyChanged = metav1.Now()
	}
	status := w.status
	w.statusMu.Unlock()

	phase := corev1.PodRunning
	if status.State.Waiting != nil && status.LastTerminationState.Terminated == nil {
		phase = corev1.PodPending
	}
	unready := fmt.Sprintf("containers with unready status: [%s]", w.container.Name)
	w.patchStatus(map[string]any{
		"phase":             phase,
		"startTime":         status.startTime,
		"hostIP":            nodeIP,
		"podIP":             w.ip,
		"podIPs":            []corev1.PodIP{{IP: w.ip}},
		"containerStatuses": w.containerStatuses(status, phase),
		"conditions": []any{
			condition(corev1.PodInitialized, true, status.startTime, "", ""),
			condition(corev1.ContainersReady, status.Ready, status.readyChanged, "ContainersNotReady", unready),
			condition(corev1.PodReady, status.Ready, status.readyChanged, "ContainersNotReady", unready),
		},
	})
}

func (w *podWorker) containerStatuses(main podStatus, phase corev1.PodPhase) []corev1.ContainerStatus {
	var statuses []corev1.ContainerStatus
	for _, container := range w.pod.Spec.Containers {
		status := corev1.ContainerStatus{State: runningSince(main.startTime), Ready: true}
		if container.Name == w.container.Name {
			status = main.ContainerStatus
		} else if phase == corev1.PodPending {
			status = corev1.ContainerStatus{State: waiting("ContainerCreating", "")}
		}
		status.Name, status.Image, status.Started = container.Name, container.Image, new(status.State.Running != nil)
		statuses = append(statuses, status)
	}
	return statuses
}

func (w *podWorker) patchStatus(status map[string]any) {
	w.insist(func() error {
		patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"uid": w.pod.UID}, "status": status})
		if err == nil {
			_, err = w.client().Patch(w.exists, w.pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
		}
		return err
	})
}

// condition is a map because a patch needs explicit nulls to clear the reason and the message.
func condition(kind corev1.PodConditionType, holds bool, since metav1.Time, reason, message string) map[string]any {
	if holds {
		return map[string]any{"type": kind, "status": "True", "lastTransitionTime": since, "reason": nil, "message": nil}
	}
	return map[string]any{"type": kind, "status": "False", "lastTransitionTime": since, "reason": reason, "message": message}
}

// warn records a warning event about the pod. Like a real kubelet's, it may be lost.
func (w *podWorker) warn(reason, message string) {
	now := metav1.Now()
	_, _ = create(w.exists, w.cluster.Dynamic.Resource(events).Namespace(w.pod.Namespace), &corev1.Event{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Event"},
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("%s.%x", w.pod.Name, now.UnixNano())},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: "v1", Kind: "Pod", Namespace: w.pod.Namespace, Name: w.pod.Name, UID: w.pod.UID,
		},
		Type:           corev1.EventTypeWarning,
		Reason:         reason,
		Message:        message,
		Source:         corev1.EventSource{Component: "kubelet", Host: nodeName},
		FirstTimestamp: now,
		LastTimestamp:  now,
		Count:          1,
	})
}

func waiting(reason, message string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

func runningSince(start metav1.Time) corev1.ContainerState {
	return corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: start}}
}

func terminated(exitCode int32, start metav1.Time) corev1.ContainerState {
	state := &corev1.ContainerStateTerminated{ExitCode: exitCode, Reason: "Error", StartedAt: start, FinishedAt: metav1.Now()}
	if exitCode == 0 {
		state.Reason = "Completed"
	}
	return corev1.ContainerState{Terminated: state}
}
