package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// rbacTimeout is how long the pods may be refused their Lease, since the same `up` may be creating their Role or its binding.
const rbacTimeout = 15 * time.Second

// leaderWatch remembers what the polls of one wait for a leader have found.
type leaderWatch struct {
	*kube.Client
	names    manifest.Names
	state    State
	election election
	// nextLogs is when to read the pods' logs next.
	nextLogs time.Time
	// refusals has, for each pod whose log has been read, the latest line in which the pod is refused the Lease.
	refusals map[string]string
}

// AwaitLeader returns when one of the new pods holds the Lease and renews it. rolled is the result of
// an Await, whose readings of the Lease shorten this wait, or else the zero State.
func AwaitLeader(ctx context.Context, c *kube.Client, in manifest.Names, rolled State, timeout time.Duration) error {
	if rolled.election.won(rolled) {
		return nil
	}
	w := leaderWatch{Client: c, names: in, nextLogs: time.Now().Add(rbacTimeout), refusals: map[string]string{}}
	if time.Since(rolled.election.last.taken) < renewalValidity {
		w.election = rolled.election
	}
	err := c.Wait(ctx, timeout, func() (string, error) { return w.check(ctx) })
	if kube.TimedOut(err) {
		return errors.Join(fmt.Errorf("no pod of the controller leads, so no load balancer is reconciled: %w", err), w.explain(ctx))
	}
	return err
}

func (w *leaderWatch) check(ctx context.Context) (pending string, err error) {
	if w.state, err = Observe(ctx, w.Client, w.names); err != nil {
		return "", err
	}
	lease, elects := leaseOf(w.state.Deployment)
	if !elects {
		return "", nil
	}
	if err := w.election.note(ctx, w.Client, w.state); err != nil || w.election.won(w.state) {
		return "", err
	}
	if pod, line := w.newRefusal(ctx); pod != nil {
		return "", fmt.Errorf("no pod of the controller can lead, so no load balancer is reconciled. Pod %s says:\n%s\n%s",
			pod.Name, quote(pod, line), leaseAdvice(pod, lease))
	}
	return "a new pod to hold and renew " + lease.String(), nil
}

// newRefusal returns a refusal of the Lease that a pod has logged since its log was last read. An older
// line proves nothing, since the permissions may have been fixed meanwhile.
func (w *leaderWatch) newRefusal(ctx context.Context) (*corev1.Pod, string) {
	if time.Now().Before(w.nextLogs) {
		return nil, ""
	}
	// A kubelet that cannot be reached must not hold up the readings of the Lease.
	ctx, cancel := context.WithTimeout(ctx, renewalValidity)
	defer cancel()
	defer func() { w.nextLogs = time.Now().Add(time.Second) }()

	for _, pod := range w.state.Fresh {
		log, err := w.PodLog(ctx, pod, searchedLines, false)
		if err != nil {
			continue
		}
		line := lastRefusal(log)
		earlier, readBefore := w.refusals[pod.Name]
		w.refusals[pod.Name] = line
		if readBefore && line != "" && line != earlier {
			return pod, line
		}
	}
	return nil, ""
}

// explain says why the time has run out, and what to do.
func (w *leaderWatch) explain(ctx context.Context) error {
	lease, _ := leaseOf(w.state.Deployment)
	if rival := w.election.rival; rival != "" {
		return fmt.Errorf("%s holds it, and does not belong to this install. Remove that controller, or install this one in another namespace", rival)
	}
	if len(w.state.Fresh) == 0 {
		return fmt.Errorf("%s has no pod", w.names.DeploymentRef())
	}

	// The pod that has restarted most often is the most likely to show the cause.
	pod := slices.MaxFunc(w.state.Fresh, func(a, b *corev1.Pod) int { return cmp.Compare(restarts(a), restarts(b)) })
	found := trouble{pod: pod, summary: fmt.Sprintf("pod %s is ready, with a restart count of %d", pod.Name, restarts(pod))}
	if !Ready(pod) {
		found = podTrouble(pod)
	}
	log := lastLog(ctx, w.Client, pod)
	if lbc.RefusesLease(log) {
		return fmt.Errorf("%s\nIts last log lines:\n%s\n%s", found.summary, log, leaseAdvice(pod, lease))
	}
	return errors.Join(errors.New(found.summary), diagnose(found, log))
}

func leaseAdvice(pod *corev1.Pod, lease manifest.Ref) string {
	return fmt.Sprintf("Let the service account %s/%s create, get and update leases (API group coordination.k8s.io) in the namespace %s, "+
		"by a Role and a RoleBinding that do not depend on this component, or leave values.rbac.create on. Then run `pulumi up` again.",
		pod.Namespace, pod.Spec.ServiceAccountName, lease.Namespace)
}
