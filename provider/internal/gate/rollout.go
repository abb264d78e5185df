package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

const (
	annotationRevision = "deployment.kubernetes.io/revision"
	// lostPod is how long past its grace period a pod counts as serving. Only a lost node takes longer.
	lostPod = 30 * time.Second
	// rolloutPoll leaves time to act within a pod's preStop sleep.
	rolloutPoll = time.Second
)

// rollout waits until only new, ready pods are left, and fails as soon as it is plain that they
// will not come.
type rollout struct{}

func (rollout) Pass(ctx context.Context, call Call) (*Outputs, error) {
	return waitOnCluster(ctx, call, func(c *cluster, in manifest.Install) error {
		watch := rolloutWatch{cluster: c, in: in, seen: map[string]time.Time{}}
		err := c.pollWithin(ctx, call.Settings.readyTimeout(), rolloutPoll, func() (string, error) { return watch.check(ctx) })
		if err != nil && watch.trouble.summary != "" && ctx.Err() == nil {
			err = errors.Join(err, c.diagnose(ctx, watch.trouble))
		}
		if watch.draining {
			err = errors.Join(err, c.endDrain(ctx, in, err == nil))
		}
		if err != nil {
			return err
		}
		return watch.unmark(ctx)
	})
}

func (rollout) Leave(context.Context, Call) error { return nil }

// rolloutWatch remembers what the polls of one rollout have found.
type rolloutWatch struct {
	*cluster
	in       manifest.Install
	trouble  trouble
	seen     map[string]time.Time // when each kind of trouble first showed
	left     []string             // the old pods that were out of the Service at the last poll
	marked   bool
	draining bool
}

func (w *rolloutWatch) check(ctx context.Context) (pending string, err error) {
	state, err := w.observe(ctx, w.in)
	if err != nil {
		return "", err
	}
	if w.draining = state.draining(); w.draining {
		if err := w.drain(ctx, w.in, state); err != nil {
			return "", err
		}
	}
	if err := w.reconnect(ctx, state.old); err != nil {
		return "", err
	}

	w.trouble = state.trouble()
	if _, before := w.seen[w.trouble.kind]; !before {
		w.seen[w.trouble.kind] = time.Now()
	}
	if w.trouble.kind != "" && time.Since(w.seen[w.trouble.kind]) >= w.trouble.patience {
		return "", fmt.Errorf("the controller will not become ready: %s", w.trouble.summary)
	}
	if pending = state.pending(); pending == "" {
		return w.awaitedEndpoints(ctx, w.in)
	}
	return strings.TrimSuffix(pending+": "+w.trouble.summary, ": "), nil
}

// rolloutState is a Deployment with its live pods. Old ones are terminating, or have an earlier template.
type rolloutState struct {
	deployment manifest.Object
	fresh, old []manifest.Object
}

func (c *cluster) observe(ctx context.Context, in manifest.Install) (state rolloutState, err error) {
	ref := deploymentRef(in.Namespace, in.Deployment)
	if state.deployment, err = c.get(ctx, ref); err != nil {
		return state, err
	}
	if state.deployment == nil {
		return state, fmt.Errorf("%s is not in the cluster; run `pulumi up --refresh`", ref)
	}
	selector := manifest.Selector(state.deployment)

	// Until the Deployment's controller has seen the update, its revision is still the old one.
	observed := state.deployment.Number("status", "observedGeneration") >= state.deployment.Number("metadata", "generation")
	current := map[string]bool{}
	err = c.list(ctx, manifest.Ref{APIVersion: "apps/v1", Kind: "ReplicaSet", Namespace: in.Namespace}, selector, func(set manifest.Object) {
		if owner(set) == state.deployment.Text("metadata", "uid") {
			current[set.Text("metadata", "uid")] = observed && set.Annotation(annotationRevision) == state.deployment.Annotation(annotationRevision)
		}
	})
	if err != nil {
		return state, err
	}
	err = c.list(ctx, coreRef("Pod", in.Namespace, ""), selector, func(pod manifest.Object) {
		fresh, owned := current[owner(pod)]
		switch phase := pod.Text("status", "phase"); {
		case !owned || phase == "Failed" || phase == "Succeeded":
		case terminating(pod) && since(pod, "metadata", "deletionTimestamp") > lostPod:
		case fresh && !terminating(pod):
			state.fresh = append(state.fresh, pod)
		default:
			state.old = append(state.old, pod)
		}
	})
	return state, err
}

func owner(o manifest.Object) string { return o.Text("metadata", "ownerReferences", 0, "uid") }

func ready(pod manifest.Object) bool { return condition(pod, "Ready").Text("status") == "True" }

func (s rolloutState) pending() string {
	var have int64
	for _, pod := range s.fresh {
		if ready(pod) {
			have++
		}
	}
	want := max(s.deployment.Number("spec", "replicas"), 1)
	if have < want {
		return fmt.Sprintf("%s (%d of %d new pods are ready)", s.deployment.Ref(), have, want)
	}
	// An old pod that is terminating still answers on open connections, with its old certificate.
	if len(s.old) > 0 {
		return fmt.Sprintf("old pod %s to stop", s.old[0].Ref().Name)
	}
	if int64(len(s.fresh)) > want {
		return fmt.Sprintf("%s to scale down to %d", s.deployment.Ref(), want)
	}
	return ""
}

// awaitedEndpoints is pending until the API server has an address to send admission requests to.
func (c *cluster) awaitedEndpoints(ctx context.Context, in manifest.Install) (string, error) {
	serving, err := c.servingPods(ctx, in)
	if len(serving) > 0 {
		return "", err
	}
	return fmt.Sprintf("Service %s/%s to list a ready pod", in.Namespace, in.Service), err
}

// servingPods names the pods that the webhook's Service lists as ready.
func (c *cluster) servingPods(ctx context.Context, in manifest.Install) (names []string, err error) {
	kind := manifest.Ref{APIVersion: "discovery.k8s.io/v1", Kind: "EndpointSlice", Namespace: in.Namespace}
	err = c.list(ctx, kind, "kubernetes.io/service-name="+in.Service, func(slice manifest.Object) {
		for _, endpoint := range slice.Items("endpoints") {
			if endpoint.At("conditions", "ready") == true {
				names = append(names, endpoint.Text("targetRef", "name"))
			}
		}
	})
	return names, err
}
