// Package teardown removes an install: it applies the teardown policy to the load balancers, and deletes
// the install's objects in order. Each step can be run again after any failure.
package teardown

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown/holders"
)

// Request is the delete of one gate. Each gate removes all that was made after it, so the first gate
// to go does the work of those that a failed `up` never made.
type Request struct {
	// EarliestPhase is the earliest phase whose objects this gate removes.
	EarliestPhase manifest.Phase
	Settings      holders.Settings
	// Others are the Deployments of the cluster's other controllers.
	Others []*appsv1.Deployment
}

// IsLast reports whether the gate is the preflight gate, which is the last to go.
func (req Request) IsLast() bool { return req.EarliestPhase == manifest.PhaseFoundation }

// Plan is what the delete of a gate does, in the order of the fields.
type Plan struct {
	Notices []string
	// Release is the policy to apply to the objects that the controller serves, or nil. The policy delete deletes those
	// Ingresses, Services and Gateways.
	Release *Release
	// Leaving is the record with the start of the teardown in it, or nil if there is nothing to write.
	Leaving *ownership.Record
	// SharedGroup is the controller that is to delete its shared security group before its pods go, or nil.
	SharedGroup *holders.Terms
	Remove      []ownership.Removal
	// Stopped is set by the gate that ends the install. It is the controller whose finalizers go from the objects that have no
	// load balancer of its own.
	Stopped *holders.Scope
	// DropRecord ends the install.
	DropRecord *ownership.Record
}

// Unlisted returns the objects that a teardown removes although no record lists them.
func Unlisted(names manifest.Names) []manifest.Ref {
	return []manifest.Ref{webhook.CanaryRef(names), manifest.LeaseRef(names.Namespace, lbc.Lease)}
}

// NewestSettings returns the teardown settings that hold. In order of precedence they come from the variable,
// from the program if it has run, from an `up` that did not finish, and from the gate's state.
func NewestSettings(ofProgram *holders.Settings, record *ownership.Record, stored holders.Settings) holders.Settings {
	unfinished := (*holders.Settings)(cmp.Or(record, &ownership.Record{}).Teardown)
	settings := *cmp.Or(ofProgram, unfinished, &stored)
	settings.Policy = cmp.Or(os.Getenv(holders.EnvPolicy), settings.Policy)
	return settings
}

// PlanFor says what the delete of a gate does to the load balancers, and which objects it removes.
func PlanFor(in ownership.Install, req Request) (plan Plan, err error) {
	plan = planRemoval(in, req)
	anyOwned, _ := in.Removals(in.Entries)
	switch {
	case !in.OwnsPods() && (in.Running != nil || len(in.Rivals) > 0):
		// The load balancers are those of another owner's controller.
	case in.Record == nil && len(anyOwned) == 0, in.Record != nil && in.Record.Leaving && !in.Runs():
		// An earlier teardown has removed the pods, so no policy can act. What still has a load balancer is named.
		plan.Release = &Release{Terms: holders.Terms{Settings: holders.Settings{Policy: holders.PolicyOrphan}, Scope: scopeOf(in, req)}}
	default:
		plan.Release, err = releaseOf(in, req)
		if !in.Runs() && in.Record.Worked() {
			// No pod is left to delete the group, so it can only be named.
			plan.SharedGroup = &holders.Terms{Scope: scopeOf(in, req)}
		}
	}
	return plan, err
}

func planRemoval(in ownership.Install, req Request) Plan {
	removals, unproven := in.Removals(slices.DeleteFunc(Inventory(in), func(e ownership.Entry) bool {
		// An object with the controller's finalizer would stay terminating for good, as the class of an orphaned Gateway would.
		// freeSpareObjects deletes a GatewayClass that has no Gateway.
		o := in.Objects[e.Ref]
		return e.Phase() < req.EarliestPhase || o != nil && slices.ContainsFunc(o.Finalizers, lbc.IsFinalizer)
	}))
	podsStay := in.Runs() && !slices.ContainsFunc(removals, func(r ownership.Removal) bool { return r.UID == in.Running.UID })
	plan := Plan{Leaving: Leaving(in), Remove: removals}
	if in.Runs() && !podsStay {
		plan.SharedGroup = &holders.Terms{Settings: req.Settings, Scope: scopeOf(in, req)}
	}
	if req.IsLast() {
		plan.Notices, plan.DropRecord = ownership.LeftAlone(unproven), in.Record
		if (in.Record != nil || len(removals) > 0) && !podsStay {
			plan.Remove, plan.Stopped = append(plan.Remove, unusedLease(in, req)...), new(scopeOf(in, req))
		}
	}
	return plan
}

// PlanForFirstRelease is PlanFor for a state of release 0.1.0. That has no record, and Pulumi deletes its objects between the gates.
func PlanForFirstRelease(in ownership.Install, req Request) (plan Plan, err error) {
	// A record of this release is from a later `up`, whose own gates stand for the install now.
	if slices.ContainsFunc(in.Records, func(r *ownership.Record) bool { return r.ReleaseName == in.ReleaseName }) {
		return Plan{}, nil
	}
	switch {
	case req.EarliestPhase > manifest.PhaseWebhooks:
		plan.Release, err = releaseOf(in, req)
	case req.EarliestPhase == manifest.PhaseWebhooks && in.Runs() && !in.RunsForeignPods():
		plan.SharedGroup = &holders.Terms{Settings: req.Settings, Scope: scopeOf(in, req)}
	case req.EarliestPhase == manifest.PhaseSecret && !in.Runs():
		if in.Running != nil {
			plan.Remove = []ownership.Removal{{Ref: in.DeploymentRef(), UID: in.Running.UID, Since: in.Running.DeletionTimestamp}}
		}
		plan.Remove, plan.Stopped = append(plan.Remove, unusedLease(in, req)...), new(scopeOf(in, req))
	}
	return plan, err
}

// Inventory is the install's inventory with the canary webhook, which a run that was killed can leave behind.
func Inventory(in ownership.Install) []ownership.Entry {
	return append(in.Inventory(), ownership.Entry{Ref: webhook.CanaryRef(in.Names)})
}

// Leaving returns the record with the start of a teardown in it, or nil if there is nothing to write.
func Leaving(in ownership.Install) *ownership.Record {
	if in.Record == nil || in.Record.Leaving {
		return nil
	}
	record := in.Record.Clone()
	record.Leaving = true
	return record
}

// unusedLease returns the Lease that the pods leave behind, unless another controller may use it.
func unusedLease(in ownership.Install, req Request) []ownership.Removal {
	ref := manifest.LeaseRef(in.Namespace, lbc.Lease)
	neighbourRuns := slices.ContainsFunc(req.Others, func(d *appsv1.Deployment) bool { return d.Namespace == ref.Namespace })
	neighbourRecorded := slices.ContainsFunc(in.Records, func(r *ownership.Record) bool { return r.ID != in.ID && r.Namespace == ref.Namespace })
	if in.Objects[ref] == nil || neighbourRuns || neighbourRecorded {
		return nil
	}
	return []ownership.Removal{{Ref: ref, UID: in.Objects[ref].UID}}
}

func releaseOf(in ownership.Install, req Request) (*Release, error) {
	webhooks, _ := in.Removals(slices.DeleteFunc(in.Inventory(), func(e ownership.Entry) bool { return e.Phase() != manifest.PhaseWebhooks }))
	return &Release{Terms: holders.Terms{Settings: req.Settings, Scope: scopeOf(in, req)}, Webhooks: webhooks}, checkPolicy(req.Settings.Policy)
}

// checkPolicy is for the variable, which nothing has validated.
func checkPolicy(policy string) error {
	if slices.Contains(holders.Policies, policy) {
		return nil
	}
	return fmt.Errorf("%s: %q is not a policy; use one of %s", holders.EnvPolicy, policy, strings.Join(holders.Policies, ", "))
}

func scopeOf(in ownership.Install, req Request) holders.Scope {
	scope := holders.Scope{Scope: in.Scope, ReleaseName: in.ReleaseName, Others: req.Others}
	if in.Runs() {
		scope.Running = in.Running
	}
	return scope
}

// Dismantle does all of the plan that comes after its Release. timeout is the longest wait for the pods to stop.
func (plan Plan) Dismantle(ctx context.Context, c *kube.Client, timeout time.Duration) (err error) {
	if plan.Leaving != nil {
		err = plan.Leaving.Save(ctx, c)
	}
	if err == nil && plan.SharedGroup != nil {
		err = deleteSharedGroup(ctx, c, *plan.SharedGroup)
	}
	if err == nil {
		err = Remove(ctx, c, plan.Remove, PodWait{Timeout: min(StopTimeout, cmp.Or(timeout, StopTimeout))})
	}
	if err == nil && plan.Stopped != nil {
		err = freeSpareObjects(ctx, c, *plan.Stopped)
	}
	if err == nil && plan.DropRecord != nil {
		err = plan.DropRecord.Delete(ctx, c)
	}
	return err
}
