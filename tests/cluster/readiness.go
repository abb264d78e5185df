package cluster

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const quickProbePeriod = 200 * time.Millisecond

// trackReadiness reports what the readiness probe finds until the context ends. A container with
// no HTTP probe is ready at once.
func (w *podWorker) trackReadiness(ctx context.Context) {
	probe := w.container.ReadinessProbe
	if probe == nil || probe.HTTPGet == nil {
		w.report(func(s *podStatus) { s.Ready = true })
		<-ctx.Done()
		return
	}

	delay, period := seconds(probe.InitialDelaySeconds), seconds(probe.PeriodSeconds)
	if w.options.SkipProbeDelay {
		delay = 0
	}
	threshold := map[bool]int32{true: probe.SuccessThreshold, false: probe.FailureThreshold}

	var ready, warned bool
	var streak int32
	for sleep(ctx, delay) {
		err := w.probe(ctx, probe)
		if ctx.Err() != nil {
			return
		}
		// Quick probes fail while any process starts, which is not worth an event.
		if err != nil && !warned && (ready || !w.options.SkipProbeDelay) {
			warned = true
			w.warn("Unhealthy", "Readiness probe failed: "+err.Error())
		}
		if passed := err == nil; passed == ready {
			streak = 0
		} else if streak++; streak >= threshold[passed] {
			ready, streak = passed, 0
			w.report(func(s *podStatus) { s.Ready = ready })
		}

		// Each probe costs the controller a TLS handshake, so a ready pod keeps its own period.
		if delay = period; w.options.SkipProbeDelay && !ready {
			delay = quickProbePeriod
		}
	}
}

func (w *podWorker) probe(ctx context.Context, probe *corev1.Probe) error {
	address := net.JoinHostPort(w.ip, strconv.Itoa(w.containerPort(probe.HTTPGet.Port)))
	target, ok := w.network.resolve(address)
	if !ok {
		return fmt.Errorf("dial tcp %s: connect: connection refused", address)
	}
	ctx, cancel := context.WithTimeout(ctx, seconds(probe.TimeoutSeconds))
	defer cancel()
	return answers(http.DefaultClient, "http://"+target+"/"+strings.TrimPrefix(probe.HTTPGet.Path, "/"))(ctx)
}

func (w *podWorker) containerPort(port intstr.IntOrString) int {
	for _, declared := range w.container.Ports {
		if port.Type == intstr.String && declared.Name == port.StrVal {
			return int(declared.ContainerPort)
		}
	}
	return port.IntValue()
}
