package address

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

const (
	// pollPause spares the API server and the kubelets, since a stack may wait for many objects at once.
	pollPause = time.Second
	// absentPatience is how long a controller or a GatewayClass that was not found has to show that it exists.
	absentPatience = 15 * time.Second
	// statusPatience is the longest that the controller takes from a deploy to the status.
	statusPatience = 3 * time.Minute
)

// watch remembers what the polls for one object have found.
type watch struct {
	*kube.Client
	subject Subject
	// began is when it did, by this machine's clock and by the cluster's.
	began, beganThere time.Time

	object  *Object
	server  server
	journal journal
	// unlogged says why the controller's log could not be read at the last poll.
	unlogged error
}

// Await returns the object's address once the controller has reconciled the object as it is now, and
// fails as soon as it is plain that the controller refuses it.
func Await(ctx context.Context, c *kube.Client, s Subject, timeout time.Duration) (Address, error) {
	there, err := c.Clock(ctx)
	if err != nil {
		return Address{}, err
	}
	w := watch{Client: c, subject: s, began: time.Now(), beganThere: there, journal: journal{}}
	err = c.Wait(ctx, timeout, func() (string, error) {
		pending, err := w.check(ctx)
		if pending == "" || err != nil {
			return "", err
		}
		return pending, retry.Sleep(ctx, pollPause)
	})
	if w.unlogged != nil {
		c.Log.Warn(fmt.Sprintf("the controller's log cannot be read, so this went by the events, which is slower and less sure: %v", w.unlogged))
	}
	if err != nil {
		return Address{}, err
	}
	return w.object.Address(), nil
}

func (w *watch) now() time.Time { return w.beganThere.Add(time.Since(w.began)) }

func (w *watch) check(ctx context.Context) (pending string, err error) {
	before := w.object
	if w.object, err = Read(ctx, w.Client, w.subject); err != nil {
		return "", err
	}
	o := w.object
	if o == nil || o.DeletionTimestamp != nil {
		return "", fmt.Errorf("%s is not in the cluster at %s, or is being deleted. Check kind, and pass the object's own Kubernetes "+
			"provider in `providers`", w.subject.Ref(), w.Host())
	}
	// Until the controller has taken the object on, its class or the controller itself may still be coming.
	if before == nil || !before.held() || before.Address().Of != o.Address().Of {
		w.server, err = findServer(ctx, w.Client, o)
		if err != nil && strings.Contains(err.Error(), noGatewayClass) && time.Since(w.began) < absentPatience {
			w.object = nil
			return "the GatewayClass of " + o.ref().String(), nil
		}
		if err != nil {
			return "", err
		}
	}
	if w.server.deployment == nil && w.server.unseen == nil && !o.held() && time.Since(w.began) > absentPatience {
		return "", fmt.Errorf("the cluster has no AWS Load Balancer Controller, so nothing serves %s. If this program installs it, "+
			"use its ingressClassName output or dependsOn", o.ref())
	}

	e, err := w.gather(ctx)
	if err != nil {
		return "", err
	}
	result, known := e.outcome()
	if o.Kind == kindGateway {
		result, known = o.byConditions(e)
	}
	switch {
	case known && result.failure != "":
		return "", w.explain(ctx, result)
	case known && o.held() && o.Address().Hostname != "":
		if settled, err := w.statusSettled(ctx, result); settled || err != nil {
			return "", err
		}
	case e.logged && e.idleSince.IsZero():
		return fmt.Sprintf("a pod of the controller %s/%s to lead, and to reconcile %s", w.server.deployment.Namespace, w.server.deployment.Name, o.ref()), nil
	}
	return "the controller to reconcile " + o.ref().String(), nil
}

// statusSettled reports whether the status has the address that an attempt has deployed. The controller
// writes it after the line in its log, and may first have to wait for a security group to go.
func (w *watch) statusSettled(ctx context.Context, deployed attempt) (bool, error) {
	age := w.now().Sub(deployed.ended)
	again, err := Read(ctx, w.Client, w.subject)
	if again == nil || again.Address() != w.object.Address() || age < 2*pollPause {
		return false, err
	}
	if age > statusPatience || w.server.deployment == nil {
		return true, nil
	}
	// An address that the object as it is would replace is still the old one.
	why, err := w.server.replaced(ctx, w.Client, again, again.Subject())
	return why == "", err
}

// gather reads the log, or failing that the events.
func (w *watch) gather(ctx context.Context) (e evidence, err error) {
	o := w.object
	e = evidence{now: w.now(), written: cmp.Or(o.written(), w.beganThere)}
	if w.unlogged = w.server.unseen; w.server.deployment != nil {
		w.unlogged = w.readLog(ctx, &e)
	}
	if !e.logged || len(e.attempts) == 0 {
		// The kubelet may have rotated the log.
		e.attempts, err = attemptsInEvents(ctx, w.Client, o, "")
		e.attempts = slices.DeleteFunc(e.attempts, func(a attempt) bool { return e.logged && a.failure == "" })
		return e, err
	}
	if !o.held() {
		refusals, err := attemptsInEvents(ctx, w.Client, o, reasonNoGroup)
		e.attempts = append(e.attempts, refusals...)
		return e, err
	}
	return e, nil
}

func (w *watch) readLog(ctx context.Context, e *evidence) error {
	lines, logErr := w.journal.read(ctx, w.Client, w.server, e.now)
	idle, err := idleSince(ctx, w.Client, w.server, lines, w.object.Kind, e.now)
	if err := errors.Join(logErr, err); err != nil {
		return err
	}
	e.logged, e.idleSince, e.attempts = true, idle, attemptsIn(lines, w.object.Kind, w.server.stack)
	return nil
}

// byConditions is the outcome for a Gateway, whose conditions say which spec they are about. Where they
// only point to the events, the words are those of the last attempt.
func (o *Object) byConditions(e evidence) (result attempt, known bool) {
	accepted := meta.FindStatusCondition(o.Status.Conditions, "Accepted")
	if accepted == nil || accepted.ObservedGeneration != o.Generation || accepted.Status == metav1.ConditionUnknown {
		return attempt{}, false
	}
	result.ended = accepted.LastTransitionTime.Time
	if accepted.Status == metav1.ConditionTrue && accepted.Reason != "ListenersNotValid" {
		// The controller reads the Gateway again during an attempt, and so can put the new generation on its
		// acceptance of the old spec. The log shows whether another attempt follows.
		if n := len(e.attempts); e.logged && n > 0 && !e.attempts[n-1].shown.Before(e.written) {
			last, known := e.outcome()
			return attempt{ended: last.ended}, known
		}
		return result, true
	}

	faults := []string{accepted.Reason + ": " + accepted.Message}
	for _, listener := range o.Status.Listeners {
		for _, c := range listener.Conditions {
			if c.Type != "Programmed" && (c.Status == metav1.ConditionTrue) == (c.Type == "Conflicted") {
				faults = append(faults, fmt.Sprintf("listener %s: %s: %s", listener.Name, c.Reason, c.Message))
			}
		}
	}
	if n := len(e.attempts); n > 0 && e.attempts[n-1].failure != "" && !e.attempts[n-1].ended.Before(e.written) {
		faults[0] = e.attempts[n-1].failure
	}
	result.failure = strings.Join(faults, "\n  ")
	return result, e.now.Sub(result.ended) >= failurePatience
}
