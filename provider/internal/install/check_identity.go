package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// podIdentityAgent names the EKS add-on, and its DaemonSet.
const podIdentityAgent = "eks-pod-identity-agent"

// Identity is what the input iam asks for. Its JSON form is a stored format.
type Identity struct {
	// Given says that there is such an input, and Created that Pulumi makes a role or an association for it.
	Given   bool `json:"given,omitempty"`
	Created bool `json:"-"`
	// Account is a digest of the name of the pods' service account, and Role of the ARN of an existing role.
	Account     string `json:"account,omitempty"`
	Role        string `json:"role,omitempty"`
	RoleUnknown bool   `json:"roleUnknown,omitempty"`
	PodIdentity bool   `json:"podIdentity,omitempty"`
	// AfterAddon says that the component depends on an EKS add-on, which a preview may not find yet.
	AfterAddon bool `json:"afterAddon,omitempty"`
	// Location is that of the role that the component makes.
	Location RoleLocation `json:"location,omitzero"`
}

// RoleLocation has digests of a role's name and path, the two inputs that IAM cannot change in place.
// Name is empty if Pulumi generates it. Both are empty if there is no role, or a preview does not know them.
type RoleLocation struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

// checkRoleLocation refuses a new role that could be made only once the running pods' role is gone.
func (s situation) checkRoleLocation() error {
	was, now := s.LastRole, s.Identity.Location
	if now.Name == "" || now.Name != was.Name || now.Path == was.Path {
		return nil
	}
	return errors.New("iam: a new path replaces the role, and IAM cannot have two roles of one name. The running pods would lose " +
		"their role before the new pods had one. Change the path back, or give the role another name too")
}

// PodIdentity is what a cluster has of EKS Pod Identity.
type PodIdentity struct {
	// Agent says that the nodes can hand out a role, and Associated that the running controller's service account has one.
	Agent, Associated bool
}

// TryPod returns a pod of the Deployment as it would be created now, or nil if the dry run is refused.
// Only a new pod shows what EKS has seen of an association or an annotation, and a dry run disturbs nothing.
func TryPod(ctx context.Context, c *kube.Client, deployment *appsv1.Deployment) (admitted *corev1.Pod, err error) {
	trial := corev1.Pod{ObjectMeta: *deployment.Spec.Template.ObjectMeta.DeepCopy(), Spec: deployment.Spec.Template.Spec}
	trial.APIVersion, trial.Kind, trial.GenerateName = "v1", "Pod", deployment.Name+"-"
	_, err = c.DryRun(ctx, manifest.CoreRef("Pod", deployment.Namespace, ""), trial, &admitted)
	// A full quota, or a rule that only controllers make pods, is no fault of the install.
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		return nil, nil
	}
	return admitted, err
}

// podIdentity is read only for an adoption that gives the running controller a role.
func (o *observer) podIdentity(ctx context.Context) (err error) {
	running, found := o.snapshot.Running, &o.snapshot.PodIdentity
	if running == nil || !o.req.Identity.Given || !o.soFar.adopts() {
		return nil
	}
	trial, err := TryPod(ctx, o.Client, running)
	pods := []*corev1.Pod{trial}
	if trial == nil && err == nil {
		pods, err = o.PodsOf(ctx, running)
	}
	if err != nil {
		return err
	}
	found.Associated = slices.ContainsFunc(pods, manifest.HasPodIdentity)

	// The nodes of Auto Mode have the agent built in.
	if found.Agent, err = o.RunsAutoMode(ctx); found.Agent || err != nil {
		return err
	}
	return kube.Each(ctx, o.Client, manifest.Ref{APIVersion: "apps/v1", Kind: "DaemonSet"}, kube.Selector{}, func(set *kube.Meta) {
		found.Agent = found.Agent || strings.Contains(set.Name, podIdentityAgent) || set.Labels[manifest.LabelName] == podIdentityAgent
	})
}

// checkPodIdentity refuses an adoption whose new pods would not get the role that the inputs name.
func (s situation) checkPodIdentity() error {
	running, found := s.cluster.Running, s.cluster.PodIdentity
	if running == nil || !s.Identity.Given {
		return nil
	}
	account := running.Spec.Template.Spec.ServiceAccountName
	madeByAnAttempt := cmp.Or(s.record, &Record{}).Associates || s.ID != "" && running.Labels[LabelID] == s.ID
	switch {
	case found.Associated && s.keepsAccount() && !madeByAnAttempt:
		return fmt.Errorf("iam: the service account %s/%s already has a Pod Identity association. It can have only one, and its pods "+
			"take no other role. Leave iam out to keep that association. Or, to use iam, give the controller a service account of its "+
			"own, as with `serviceAccount: { name: %q }`, and delete the old association once `up` has passed",
			running.Namespace, account, account+"-awslbc")
	case s.Identity.PodIdentity && !found.Agent && (!found.Associated || madeByAnAttempt) && (!s.Preview || !s.Identity.AfterAddon):
		return fmt.Errorf("iam.podIdentity: the cluster does not run the add-on %s, so the new pods would have no access to AWS. "+
			"Install it, with dependsOn on the component if this program does. Or keep the running controller's role: leave iam out, "+
			"or name that role in iam.roleArn", podIdentityAgent)
	}
	return nil
}

// keepsAccount reports whether iam is for the service account of the running pods.
func (s situation) keepsAccount() bool {
	running := s.cluster.Running
	return running != nil && s.Identity.Account == manifest.Digest(running.Spec.Template.Spec.ServiceAccountName)
}

// checkAccountRole refuses to overwrite the role that someone else has given their own service account.
func (s situation) checkAccountRole() error {
	for _, e := range s.Claim.Entries {
		account := s.cluster.Objects[e.Ref]
		if !e.Shared || e.Kind != manifest.KindServiceAccount || account == nil || s.Identity.RoleUnknown {
			continue
		}
		role := account.Annotations[manifest.AnnotationRole]
		if role == "" || manifest.Digest(role) == s.Identity.Role || !manifest.SetByOthers(account, manifest.AnnotationRole) {
			continue
		}
		return fmt.Errorf("iam: %s is not the component's, and its owner has given it the role %s. To use that role, leave iam out. "+
			"To use another, let the component make a service account of its own, as with `serviceAccount: { name: %q }`",
			e.Ref, role, e.Name+"-awslbc")
	}
	return nil
}
