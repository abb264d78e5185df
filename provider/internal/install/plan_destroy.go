package install

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/holders"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// planTeardown applies the policy to the load balancers, and then removes the gate's part.
func (s situation) planTeardown() (Plan, error) {
	release, err := s.release()
	plan := s.planRemoval()
	plan.Release = release
	if !s.runs() && s.record.Worked() {
		// No pod is left to delete the group, so it can only be named.
		plan.SharedGroup = &holders.Terms{Scope: s.scope()}
	}
	return plan, err
}

// planAfterPods is for an install whose pods an earlier teardown has removed, or of which nothing is left.
// No policy can act without pods, but what still has a load balancer is named.
func (s situation) planAfterPods() Plan {
	plan := s.planRemoval()
	plan.Release = &Release{Terms: holders.Terms{Settings: holders.Settings{Policy: holders.PolicyOrphan}, Scope: s.scope()}}
	return plan
}

// planRemoval removes the gate's part of what is proven to be the install's.
func (s situation) planRemoval() Plan { return s.remove(s.inventory()) }

// leaving returns the record with the start of a teardown in it, or nil if there is nothing to write.
func (s situation) leaving() *Record {
	if s.record == nil || s.record.Leaving {
		return nil
	}
	record := s.record.clone()
	record.Leaving = true
	return record
}

func (s situation) remove(entries []Entry) Plan {
	entries = append(entries, Entry{Ref: CanaryRef(s.Install.Names)})
	proven, unproven := s.removals(slices.DeleteFunc(entries, func(e Entry) bool {
		// With no controller, an orphaned Gateway's class would stay terminating for good. One with no Gateway goes as a spare object.
		o := s.cluster.Objects[e.Ref]
		return e.Phase() < s.Leaver.DownTo || o != nil && slices.ContainsFunc(o.Finalizers, lbc.IsFinalizer)
	}))
	plan := Plan{Record: s.leaving(), Remove: proven}
	if s.runs() && !s.podsStay(proven) {
		plan.SharedGroup = &holders.Terms{Settings: s.terms(), Scope: s.scope()}
	}
	if s.Leaver.DownTo == manifest.PhaseFoundation {
		plan.Notices, plan.DropRecord = append(leftAlone(unproven), s.retainedRole()...), s.record
		if (s.record != nil || len(proven) > 0) && !s.podsStay(proven) {
			plan.Remove, plan.Stopped = append(plan.Remove, s.lease()...), new(s.scope())
		}
	}
	return plan
}

// podsStay reports whether a Deployment goes on running under the install's name, once these objects have gone.
func (s situation) podsStay(going []Removal) bool {
	return s.runs() && !slices.ContainsFunc(going, func(r Removal) bool { return r.UID == s.cluster.Running.UID })
}

// lease returns the lock that the pods leave, unless another controller may use it.
func (s situation) lease() []Removal {
	ref := leaseRef(s.Install.Namespace)
	o := s.cluster.Objects[ref]
	neighbourRuns := slices.ContainsFunc(s.otherControllers(), func(d *appsv1.Deployment) bool { return d.Namespace == ref.Namespace })
	neighbourRecorded := slices.ContainsFunc(s.cluster.Records, func(r *Record) bool { return r.ID != s.ID && r.Namespace == ref.Namespace })
	if o == nil || neighbourRuns || neighbourRecorded {
		return nil
	}
	return []Removal{{Ref: ref, UID: o.UID}}
}

// terms returns the newest policy: this run's, then that of an unfinished `up`, then the gate's own.
func (s situation) terms() holders.Settings {
	settings := *cmp.Or(s.ProgramTeardown, cmp.Or(s.record, &Record{}).Teardown, &s.Teardown)
	settings.Policy = cmp.Or(s.Policy, settings.Policy)
	return settings
}

func (s situation) release() (*Release, error) {
	settings := s.terms()
	if !slices.Contains(holders.Policies, settings.Policy) {
		return nil, fmt.Errorf("%s: %q is not a policy; use one of %s", holders.EnvPolicy, settings.Policy, strings.Join(holders.Policies, ", "))
	}
	release := &Release{Terms: holders.Terms{Settings: settings, Scope: s.scope()}}
	release.Webhooks, _ = s.removals(slices.DeleteFunc(s.inventory(), func(e Entry) bool { return e.Phase() != manifest.PhaseWebhooks }))
	return release, nil
}

func (s situation) scope() holders.Scope {
	scope := holders.Scope{Scope: s.Install.Scope, ReleaseName: s.Install.ReleaseName, Others: s.otherControllers()}
	if s.runs() {
		scope.Running = s.cluster.Running
	}
	return scope
}

// otherControllers leaves out the install's own second Deployment, which an unfinished change of its name leaves.
func (s situation) otherControllers() []*appsv1.Deployment {
	return slices.DeleteFunc(slices.Clone(s.cluster.Others), func(d *appsv1.Deployment) bool {
		ref := s.Install.DeploymentRef().Named(d.Namespace, d.Name)
		return s.record != nil && s.record.Entry(ref) != nil && s.owns(ref, d)
	})
}

// planUnretained is the delete of a gate whose objects Pulumi deletes itself, between the gates.
func (s situation) planUnretained() (plan Plan, err error) {
	// A record of this release is from a later `up`, whose own gates stand for the install now.
	if slices.ContainsFunc(s.cluster.Records, func(r *Record) bool { return r.ReleaseName == s.Install.ReleaseName }) {
		return Plan{}, nil
	}
	switch running := s.cluster.Running; {
	case s.Leaver.DownTo > manifest.PhaseWebhooks:
		plan.Release, err = s.release()
	case s.Leaver.DownTo == manifest.PhaseWebhooks && s.runs() && !s.runsForeignPods():
		plan.SharedGroup = &holders.Terms{Settings: s.terms(), Scope: s.scope()}
	case s.Leaver.DownTo == manifest.PhaseSecret && !s.runs():
		if running != nil {
			plan.Remove = []Removal{{Ref: s.Install.DeploymentRef(), UID: running.UID, Since: running.DeletionTimestamp}}
		}
		plan.Remove, plan.Stopped = append(plan.Remove, s.lease()...), new(s.scope())
	}
	return plan, err
}

// CanaryRef identifies the webhook that the rollout gate tries the pods with, which only a killed
// run leaves in the cluster.
func CanaryRef(in manifest.Names) manifest.Ref {
	return manifest.Ref{
		APIVersion: "admissionregistration.k8s.io/v1", Kind: manifest.KindValidatingWebhook,
		Name: "awslbc-canary-" + manifest.Digest(in.Namespace, in.Service),
	}
}

func leaseRef(namespace string) manifest.Ref {
	return manifest.Ref{APIVersion: "coordination.k8s.io/v1", Kind: "Lease", Namespace: namespace, Name: lbc.Lease}
}
