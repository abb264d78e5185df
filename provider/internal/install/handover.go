package install

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/holders"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// HandOver makes a working install one that Helm takes for its own.
type HandOver struct {
	// Charts are the objects that the chart renders, and Others the rest, which only lose awslbc's marks.
	Charts, Others []manifest.Ref
	// CRDs says that no other install uses the CRDs, so that those lose them too.
	CRDs bool
}

// keepsRole reports whether the state has Pulumi retain the role and the association. The gate that
// goes first is the last that an `up` reaches, so its own policy tells.
func (s situation) keepsRole() bool {
	unfinished := cmp.Or(s.record, &Record{}).Teardown
	return s.Teardown.Policy == holders.PolicyHandOver && (unfinished == nil || unfinished.Policy == holders.PolicyHandOver)
}

func (s situation) checkHandOver() error {
	const first = "Nothing has changed. Run `pulumi up` with the component and `teardown: { policy: \"" + holders.PolicyHandOver + "\" }` first"
	switch {
	case s.Cluster == "":
		return errors.New("teardown: this stack's state is from before 0.3.0, and lacks the values that Helm would need. " + first)
	case s.Identity.Created && !s.keepsRole():
		return errors.New("teardown: Pulumi would delete the controller's role or its Pod Identity association, which the component made. " + first)
	}
	return nil
}

// planHandOver leaves the controller serving. The first gate to go refuses or notes the teardown, and
// the preflight gate, which has the Recipe, does the work.
func (s situation) planHandOver() (Plan, error) {
	if err := s.checkHandOver(); err != nil {
		return Plan{}, err
	}
	plan := Plan{Record: s.leaving()}
	if s.Leaver.DownTo != manifest.PhaseFoundation {
		return plan, nil
	}

	plan.HandOver = &HandOver{CRDs: s.alone(), Others: []manifest.Ref{namespaceRef(s.Install.Namespace)}}
	for _, e := range s.Claim.Entries {
		switch o := s.cluster.Objects[e.Ref]; {
		case e.Ref == s.Install.SecretRef():
			plan.HandOver.Charts = append(plan.HandOver.Charts, e.Ref)
		case o == nil || !s.owns(e.Ref, o):
		case e.Shared || e.Kind == manifest.KindGatewayClass:
			plan.HandOver.Others = append(plan.HandOver.Others, e.Ref)
		default:
			plan.HandOver.Charts = append(plan.HandOver.Charts, e.Ref)
		}
	}
	unwanted := slices.DeleteFunc(s.inventory(), func(e Entry) bool { return slices.ContainsFunc(Refs(s.Claim.Entries), e.Same) })
	plan.Remove, _ = s.removals(append(unwanted, Entry{Ref: CanaryRef(s.Install.Names)}))
	plan.DropRecord, plan.Farewell = s.record, s.farewell()
	return plan, nil
}

func (s situation) farewell() string {
	pod := s.cluster.Running.Spec.Template
	account := manifest.CoreRef(manifest.KindServiceAccount, s.Install.Namespace, pod.Spec.ServiceAccountName)
	accountRole := ""
	if slices.Contains(s.Claim.Entries, Entry{Ref: account}) {
		accountRole = cmp.Or(s.cluster.Objects[account], &kube.Meta{}).Annotations[manifest.AnnotationRole]
	}

	text := "the controller goes on serving, and is no longer awslbc's. Helm 3 or 4 takes it over with:\n" +
		s.Recipe.Command(s.Install.Names, accountRole) + "\nLeft in AWS: the controller's load balancers"
	if s.Identity.Created {
		role := cmp.Or(pod.Annotations[manifest.AnnotationPodRole], accountRole, "that the pods have")
		text += fmt.Sprintf(", and the role %s with its policies", role)
	}
	if s.Identity.PodIdentity {
		text += ", and the Pod Identity association of " + account.String()
	}
	if s.Install.Certificate == "" {
		text += ".\nHelm keeps the webhook's certificate, in " + s.Install.SecretRef().String() + ", and never renews it"
	}
	return text
}

// retainedRole names what a teardown under another policy leaves in AWS, because the last `up` had handOver.
func (s situation) retainedRole() []string {
	if !s.Identity.Created || s.Teardown.Policy != holders.PolicyHandOver {
		return nil
	}
	return []string{"the role, policies and association that the component made stay in AWS, since the last `up` had the policy " +
		holders.PolicyHandOver + "; the run lists them as delete[retain]"}
}
