package adoption

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption/helm"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/rollout"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown/holders"
)

// Leaving is what the stack's state says of an install that may be handed over to Helm.
type Leaving struct {
	// Policy is the teardown policy that holds for this run, and StoredPolicy that of the gate's last `up`.
	Policy, StoredPolicy string
	Identity             iam.Identity
	// Recipe is known only to the preflight gate.
	Recipe helm.Recipe
	// FirstRelease says that the state is of release 0.1.0, which has no proof that the pods are its own.
	FirstRelease bool
}

// RetainsRole reports whether an `up` with this teardown policy has Pulumi retain the role and the association.
func RetainsRole(policy string) bool { return policy == holders.PolicyHandOver }

// HandsOver reports whether the teardown is a hand-over. That takes a controller that works, or has worked.
func (l Leaving) HandsOver(in ownership.Install) bool {
	return l.Policy == holders.PolicyHandOver && in.Runs() && (in.OwnsPods() || l.FirstRelease) &&
		(in.Record == nil || in.Record.Worked() || in.Running.Status.AvailableReplicas > 0)
}

// Check refuses a hand-over that would leave the controller without its role, or Helm without its values.
func (l Leaving) Check(in ownership.Install) error {
	const first = "Nothing has changed. Run `pulumi up` with the component and `teardown: { policy: \"" + holders.PolicyHandOver + "\" }` first"
	// The gate that is deleted first is the last that an `up` updates. So if its stored policy is handOver, the role has
	// retainOnDelete too.
	unfinished := cmp.Or(in.Record, &ownership.Record{}).Teardown
	keepsRole := RetainsRole(l.StoredPolicy) && (unfinished == nil || RetainsRole(unfinished.Policy))
	switch {
	case in.Cluster == "":
		return errors.New("teardown: this stack's state is from before 0.3.0, and lacks the values that Helm would need. " + first)
	case l.Identity.Created && !keepsRole:
		return errors.New("teardown: Pulumi would delete the controller's role or its Pod Identity association, which the component made. " + first)
	}
	return nil
}

// RetainedRole names what a teardown under another policy leaves in AWS, because the last `up` had the policy handOver.
func (l Leaving) RetainedRole() []string {
	if !l.Identity.Created || !RetainsRole(l.StoredPolicy) {
		return nil
	}
	return []string{"the role, policies and association that the component made stay in AWS, since the last `up` had the policy " +
		holders.PolicyHandOver + "; the run lists them as delete[retain]"}
}

// HandOver makes the install what Helm would have made of the same values and certificate, and leaves the controller serving.
// It rolls the pods to the chart's own template now, while awslbc can move the API server off the old ones, so that Helm's
// first upgrade stops no pod.
func (l Leaving) HandOver(ctx context.Context, c *kube.Client, in ownership.Install, timeout time.Duration) error {
	if err := copyCertificate(ctx, c, in.Names, in.ID); err != nil {
		return err
	}
	err := kube.Edit(ctx, c, in.DeploymentRef(), func(d *appsv1.Deployment) error {
		manifest.Untransform(d, in.Secret)
		delete(d.Spec.Template.Annotations, rollout.AnnotationRestart)
		return nil
	})
	if err != nil {
		return err
	}
	rolled, err := rollout.Await(ctx, c, in.Manifest(), timeout)
	if err != nil {
		return err
	}
	if err := rollout.AwaitLeader(ctx, c, in.Names, rolled, timeout); err != nil {
		return err
	}
	if err := giveAway(ctx, c, in); err != nil {
		return err
	}
	surplus, _ := in.Removals(slices.DeleteFunc(teardown.Inventory(in), func(e ownership.Entry) bool {
		return slices.ContainsFunc(ownership.Refs(in.Entries), e.Same)
	}))
	if err := (teardown.Plan{Remove: surplus, DropRecord: in.Record}).Dismantle(ctx, c, 0); err != nil {
		return err
	}
	c.Log.Warn(l.farewell(in))
	return nil
}

// giveAway gives Helm the objects that the chart renders. The other objects only lose awslbc's marks.
func giveAway(ctx context.Context, c *kube.Client, in ownership.Install) error {
	for _, e := range in.Entries {
		var err error
		switch o := in.Objects[e.Ref]; {
		case e.Ref != in.SecretRef() && (o == nil || !in.Owns(e.Ref, o)):
		case e.Shared || e.Kind == manifest.KindGatewayClass:
			err = disown(ctx, c, e.Ref)
		default:
			err = giveToHelm(ctx, c, in.Names, e.Ref)
		}
		if err != nil {
			return fmt.Errorf("handing %s over: %w", e.Ref, err)
		}
	}
	if err := disown(ctx, c, ownership.NamespaceRef(in.Namespace)); err != nil || !isAlone(in) {
		return err
	}
	return disownCRDs(ctx, c)
}

func (l Leaving) farewell(in ownership.Install) string {
	pod := in.Running.Spec.Template
	account := manifest.CoreRef(manifest.KindServiceAccount, in.Namespace, pod.Spec.ServiceAccountName)
	accountRole := ""
	if slices.Contains(in.Entries, ownership.Entry{Ref: account}) {
		accountRole = cmp.Or(in.Objects[account], &kube.Meta{}).Annotations[manifest.AnnotationRole]
	}

	text := "the controller goes on serving, and is no longer awslbc's. To manage it again, add a helm.v3.Release with the names " +
		"and values of this command, or run the command with Helm 3 or 4:\n" +
		l.Recipe.Command(in.Names, accountRole) + "\nThese stay in AWS, and stay in use: the controller's load balancers"
	if l.Identity.Created {
		role := cmp.Or(pod.Annotations[manifest.AnnotationPodRole], accountRole, "that the pods have")
		text += fmt.Sprintf(", and the role %s with its policies", role)
	}
	if l.Identity.PodIdentity {
		text += ", and the Pod Identity association of " + account.String()
	}
	if in.Certificate == "" {
		text += ".\nHelm keeps the webhook's certificate, in " + in.SecretRef().String() + ", and never renews it"
	}
	return text
}

// copyCertificate puts the pods' certificate under the chart's name, where keepTLSSecret finds it.
func copyCertificate(ctx context.Context, c *kube.Client, in manifest.Names, id string) error {
	running, err := kube.Get[appsv1.Deployment](ctx, c, in.DeploymentRef())
	if running == nil || manifest.PodSecret(running.Spec.Template.Spec) == in.Secret {
		return err
	}
	from := in.SecretRef().Named(in.Namespace, manifest.PodSecret(running.Spec.Template.Spec))
	live, err := kube.GetAll[corev1.Secret](ctx, c, []manifest.Ref{from, in.SecretRef()})
	source, taken := live[from], live[in.SecretRef()]
	switch {
	case err != nil:
		return err
	case source == nil:
		return fmt.Errorf("teardown: the pods' certificate, %s, is missing; run `pulumi up --refresh` with the component first", from)
	case taken != nil && taken.Labels[ownership.LabelID] != id && !reflect.DeepEqual(taken.Data, source.Data):
		return fmt.Errorf("teardown: Helm needs the certificate in %s, which holds something else. The controller does not use that; "+
			"delete it if nothing else does, and run the command again", in.SecretRef())
	}
	metav1.SetMetaDataLabel(&source.ObjectMeta, ownership.LabelID, id)
	source.ObjectMeta = metav1.ObjectMeta{Name: in.Secret, Labels: source.Labels}
	return c.Apply(ctx, in.SecretRef(), source)
}
