package loadbalancer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

var bindings = manifest.Ref{APIVersion: lbc.ELBAPIVersion, Kind: "TargetGroupBinding"}

// checkServing fails if the load balancer that the controller has deployed lacks a listener or its targets.
func (w *watch) checkServing(ctx context.Context) (pending string, err error) {
	o := w.object
	if accepted := meta.FindStatusCondition(o.Status.Conditions, "Accepted"); accepted != nil {
		if accepted.ObservedGeneration != o.Generation {
			return "the controller to accept " + w.subject.String(), nil
		}
		if accepted.Reason == "ListenersNotValid" {
			faults := ""
			for _, listener := range o.Status.Listeners {
				for _, fault := range faultsIn(listener.Conditions) {
					faults += fmt.Sprintf("\n  listener %s: %s", listener.Name, fault)
				}
			}
			return "", fmt.Errorf("the controller cannot reconcile %s:%s", w.subject, faults)
		}
	}
	if w.placement.autoMode() {
		return "", nil
	}

	all, err := listObjects(ctx, w.Client, bindings, o.Namespace)
	if apierrors.IsForbidden(err) {
		w.Log.Warn(fmt.Sprintf("the targets were not checked: %v", err))
		return "", nil
	}
	for _, binding := range all {
		// The other members of a group have bindings in the same stack.
		stack, _ := lbc.StackOf(binding.Labels)
		if stack != w.placement.stack || binding.DeletionTimestamp != nil || stack.Namespace == "" && !o.uses(binding) {
			continue
		}
		ref := bindings.Named(binding.Namespace, binding.Name)
		switch event, err := lastEvent(ctx, w.Client, binding, later(w.now().Add(-lookback), binding.checkpoint())); {
		case err != nil:
			return "", err
		case event.Stage == lbc.Failed && w.isFinal(bindings.Kind, event, binding.CreationTimestamp.Time):
			return "", errors.New("the controller cannot register the targets of " + w.explain(ref, event.Error))
		case event.Stage == lbc.Failed:
			return "the controller, which cannot yet register the targets of " + w.explain(ref, event.Error), nil
		case binding.Status.ObservedGeneration == 0 && !w.hasCaughtUp(bindings.Kind, binding.CreationTimestamp.Time, reportDelay):
			// A binding that waits for its targets to become healthy reports nothing, so this is no wait for a success.
			return "the controller to register the targets of " + ref.String(), nil
		}
	}
	return "", err
}

// checkpoint returns when the controller last finished with a binding. A busy binding has used up its events of success.
func (o *object) checkpoint() time.Time {
	seconds, err := strconv.ParseInt(o.Annotations[lbc.ELBGroup+"/checkpoint-timestamp"], 10, 64)
	// The controller empties the checkpoint before it changes the targets.
	if err != nil || o.Annotations[lbc.ELBGroup+"/checkpoint"] == "" {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}

// uses reports whether an Ingress sends traffic to a binding's Service, by a rule or by an action in an annotation.
func (o *object) uses(binding *object) bool {
	service := binding.Spec.Text("serviceRef", "name")
	return binding.Namespace == o.Namespace &&
		(slices.Contains(o.backends(), service) || strings.Contains(fmt.Sprint(o.Annotations), `"`+service+`"`))
}

// backends returns the names of the Services in an Ingress's rules.
func (o *object) backends() (names []string) {
	prop.Walk(map[string]any(o.Spec), func(path prop.Path, leaf any) {
		if strings.HasSuffix(path.String(), ".service.name") && o.Spec.Text(path[:len(path)-1].To("port").To("name")...) != lbc.ActionPort {
			names = append(names, fmt.Sprint(leaf))
		}
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// faultsIn describes the conditions of a listener or a route that say that something is wrong.
func faultsIn(conditions []metav1.Condition) (faults []string) {
	for _, c := range conditions {
		if c.Type != "Programmed" && (c.Status == metav1.ConditionTrue) == (c.Type == "Conflicted") {
			faults = append(faults, c.Reason+": "+c.Message)
		}
	}
	return faults
}

// warn names what keeps a confirmed load balancer from serving but may come later, and the settings that have no effect.
func (w *watch) warn(ctx context.Context) {
	o, say := w.object, func(format string, args ...any) { w.Log.Warn(fmt.Sprintf(format, args...)) }
	if w.seen.ZoneID == "" {
		say("zoneId is empty, because the hosted zone of %s is not known; use a CNAME record, or look the zone up by name", w.seen.Hostname)
	}
	for _, annotation := range w.placement.overruled {
		say("the annotation %s has no effect, because the params of the Ingress's class set another value", annotation)
	}
	if chosen := o.chosenName(); chosen != "" && chosen != w.seen.Name {
		say("the name %s has no effect, because the controller does not rename the load balancer %s", chosen, w.seen.Name)
	}
	for _, name := range o.backends() {
		ref := kinds[kindService].Named(o.Namespace, name)
		if service, err := kube.Get[kube.Meta](ctx, w.Client, ref); err != nil {
			say("the backend %s was not checked: %v", ref, err)
		} else if service == nil {
			say("the backend %s does not exist, so its rule answers 503 until it does", ref)
		}
	}
	if o.Kind != kindGateway {
		return
	}
	for _, kind := range []string{"HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"} {
		err := kube.EachServed(ctx, w.Client, gatewayAPI, kind, func(route *object) {
			for _, parent := range route.Status.Parents {
				faults := faultsIn(parent.Conditions)
				if len(faults) > 0 && parent.ParentRef.Name == o.Name && cmp.Or(parent.ParentRef.Namespace, route.Namespace) == o.Namespace {
					say("%s %s/%s gets no traffic from %s: %s", kind, route.Namespace, route.Name, w.subject, strings.Join(faults, "; "))
				}
			}
		})
		if err != nil {
			say("the routes were not checked: %v", err)
			return
		}
	}
}
