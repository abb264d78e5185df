// Package rollout follows the controller's pods from one template to the next, so that no API request fails meanwhile.
package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
)

const (
	annotationRevision = "deployment.kubernetes.io/revision"
	// lostPodTimeout is how long after its grace period a deleted pod still counts as serving. Only a pod on a lost node takes longer to stop.
	lostPodTimeout = 30 * time.Second
)

var replicaSets = manifest.Ref{APIVersion: "apps/v1", Kind: "ReplicaSet"}

// State is a Deployment with its live pods. Fresh pods have the present template. Old pods are terminating, or have an earlier template.
type State struct {
	Deployment *appsv1.Deployment
	Fresh, Old []*corev1.Pod
	// serving names the pods that the webhook's Service lists as ready.
	serving []string
	// set is the ReplicaSet of the present template, or nil while that is not known.
	set *appsv1.ReplicaSet
	// election is what Await has seen of the Lease, in the State that it returns.
	election election
}

// Observe reads the install's Deployment and pods.
func Observe(ctx context.Context, c *kube.Client, in manifest.Names) (State, error) {
	deployment, err := kube.Get[appsv1.Deployment](ctx, c, in.DeploymentRef())
	switch {
	case err != nil:
		return State{}, err
	case deployment == nil:
		return State{}, fmt.Errorf("%s is not in the cluster at %s; run `pulumi up --refresh`. %s", in.DeploymentRef(), c.Host(), kube.MappingAdvice)
	case *deployment.Spec.Replicas == 0:
		return State{}, fmt.Errorf("%s has been scaled to 0; run `pulumi up --refresh`", in.DeploymentRef())
	}
	return observePods(ctx, c, in, deployment)
}

func observePods(ctx context.Context, c *kube.Client, in manifest.Names, deployment *appsv1.Deployment) (State, error) {
	var (
		sets      []*appsv1.ReplicaSet
		pods      []*corev1.Pod
		endpoints []*discoveryv1.EndpointSlice
	)
	err := parallel.Do(
		func() (err error) {
			sets, err = kube.List[appsv1.ReplicaSet](ctx, c, replicaSets.Named(in.Namespace, ""),
				kube.Selector{Labels: metav1.FormatLabelSelector(deployment.Spec.Selector)})
			return err
		},
		func() (err error) {
			pods, err = c.PodsOf(ctx, deployment)
			return err
		},
		func() (err error) {
			endpoints, err = kube.List[discoveryv1.EndpointSlice](ctx, c,
				manifest.Ref{APIVersion: "discovery.k8s.io/v1", Kind: "EndpointSlice", Namespace: in.Namespace},
				kube.Selector{Labels: discoveryv1.LabelServiceName + "=" + in.Service})
			return err
		})
	return newState(deployment, sets, pods, endpoints), err
}

func newState(deployment *appsv1.Deployment, sets []*appsv1.ReplicaSet, pods []*corev1.Pod, endpoints []*discoveryv1.EndpointSlice) State {
	s := State{Deployment: deployment}
	// Until the Deployment's controller has seen the update, and while it is paused, its revision is still the old one.
	observed := deployment.Status.ObservedGeneration >= deployment.Generation && !deployment.Spec.Paused
	revision := deployment.Annotations[annotationRevision]
	for _, set := range sets {
		if observed && metav1.IsControlledBy(set, deployment) && set.Annotations[annotationRevision] == revision {
			s.set = set
		}
	}
	for _, pod := range pods {
		i := slices.IndexFunc(sets, func(set *appsv1.ReplicaSet) bool {
			return metav1.IsControlledBy(pod, set) && metav1.IsControlledBy(set, deployment)
		})
		switch deleted := pod.DeletionTimestamp; {
		// Skip pods that have ended, and another Deployment's pods unless they are stopping: they are behind the same Service.
		case i < 0 && deleted == nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded:
		case deleted != nil && time.Since(deleted.Time) > lostPodTimeout:
		case deleted == nil && sets[i] == s.set:
			s.Fresh = append(s.Fresh, pod)
		default:
			s.Old = append(s.Old, pod)
		}
	}
	for _, slice := range endpoints {
		for _, endpoint := range slice.Endpoints {
			if ready := endpoint.Conditions.Ready; ready != nil && *ready && endpoint.TargetRef != nil {
				s.serving = append(s.serving, endpoint.TargetRef.Name)
			}
		}
	}
	return s
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return pod.Status.Conditions[i]
	}
	return corev1.PodCondition{}
}

// Ready reports whether a pod passes its readiness probe.
func Ready(pod *corev1.Pod) bool {
	return condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func restarts(pod *corev1.Pod) (most int32) {
	for _, container := range pod.Status.ContainerStatuses {
		most = max(most, container.RestartCount)
	}
	return most
}

// pending says what the rollout is waiting for, or returns "" if the rollout is done.
func (s State) pending() string {
	have, want := 0, int(*s.Deployment.Spec.Replicas)
	for _, pod := range s.Fresh {
		if Ready(pod) {
			have++
		}
	}
	name := s.Deployment.Namespace + "/" + s.Deployment.Name
	switch {
	case s.Deployment.Spec.Paused:
		return fmt.Sprintf("Deployment %s, which is paused, to be resumed", name)
	case have < want:
		return fmt.Sprintf("Deployment %s (%d of %d new pods are ready)", name, have, want)
	case len(s.Old) > 0:
		// An old pod that is terminating still answers on open connections, with its old certificate.
		return fmt.Sprintf("old pod %s to stop", s.Old[0].Name)
	case len(s.Fresh) > want:
		return fmt.Sprintf("Deployment %s to scale down to %d", name, want)
	case len(s.serving) == 0:
		return "the webhook's Service to list a ready pod"
	}
	return ""
}

// Underway reports whether a Deployment is between two templates or has no pod to serve. A Deployment that
// merely lacks a replica, as while a node drains, does not count.
func Underway(d *appsv1.Deployment) bool {
	return d == nil || d.Status.ObservedGeneration < d.Generation || d.Status.UpdatedReplicas < d.Status.Replicas ||
		d.Status.AvailableReplicas == 0 || *d.Spec.Replicas == 0
}
