package cluster

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A real kubelet backs off from ten seconds to five minutes.
const firstBackOff, lastBackOff = time.Second, 8 * time.Second

// superviseController runs the controller, and restarts it, until the pod is deleted.
func (w *podWorker) superviseController() {
	var release cleanups
	defer release.run()

	var args []string
	prepared := w.retry("FailedCreatePodSandBox", func() (err error) {
		args, err = w.prepareController(&release)
		return err
	})
	if !prepared {
		return
	}

	backOff := firstBackOff
	for restarts := int32(0); w.runController(args, restarts); restarts++ {
		message := fmt.Sprintf("back-off %s restarting failed container=%s pod=%s_%s(%s)",
			backOff, controllerName, w.pod.Name, w.pod.Namespace, w.pod.UID)
		// A real kubelet restarts at once the first time, and only then reports a loop.
		if restarts > 0 {
			w.warn("BackOff", "Back-off restarting failed container "+controllerName+" in pod "+w.pod.Name)
			w.report(func(s *podStatus) {
				s.LastTerminationState, s.previousLog = s.State, s.log
				s.State = waiting("CrashLoopBackOff", message)
			})
			if !sleep(w.wanted, backOff) {
				return
			}
			backOff = min(2*backOff, lastBackOff)
		}
	}
}

// runController runs the process once, and reports whether the pod still wants it.
func (w *podWorker) runController(args []string, restarts int32) bool {
	var p *process
	started := w.retry("Failed", func() (err error) {
		log := filepath.Join(w.dir, fmt.Sprintf("%d.log", restarts))
		p, err = startProcessOn(w.hostName(), controllerName, args, w.controllerEnv(), log)
		return err
	})
	if !started {
		return false
	}
	startedAt := metav1.Now()
	w.report(func(s *podStatus) {
		if s.State.Terminated != nil {
			s.LastTerminationState, s.previousLog = s.State, s.log
		}
		s.State, s.RestartCount, s.log = runningSince(startedAt), restarts, p.log
	})

	w.trackReadiness(whileRunning(w.wanted, p))
	if w.wanted.Err() != nil {
		w.stopController(p)
	}
	<-p.done
	w.report(func(s *podStatus) { s.State, s.Ready = terminated(p.exitCode(), startedAt), false })
	return w.wanted.Err() == nil
}

// hostName is what the controller calls itself in the Lease.
func (w *podWorker) hostName() string {
	if w.pod.Spec.HostNetwork {
		return nodeName
	}
	return cmp.Or(w.pod.Spec.Hostname, w.pod.Name)
}

// stopController keeps the process serving through its preStop sleep. The sleep counts against
// the grace period.
func (w *podWorker) stopController(p *process) {
	if hooks := w.container.Lifecycle; hooks != nil && hooks.PreStop != nil && hooks.PreStop.Sleep != nil {
		sleep(whileRunning(w.grace, p), seconds(hooks.PreStop.Sleep.Seconds))
	}
	p.terminate(w.grace)
}

// whileRunning returns a context that also ends when the process exits.
func whileRunning(ctx context.Context, p *process) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		<-p.done
		cancel()
	}()
	return ctx
}
