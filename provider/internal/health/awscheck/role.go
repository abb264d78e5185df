package awscheck

import (
	"fmt"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Role is the role that the inputs name. AWS's answer does not say who asked, so a call that passes
// proves this role only if the pods have it.
type Role struct {
	// Digest is the digest of the role's ARN, since the ARN may be secret. If the inputs name no role, it is the digest of "".
	Digest string
	// PodIdentity says that the pods are to get the role from a Pod Identity association, and not by IRSA.
	PodIdentity bool
	// Created says that the component has made the role, so the pods cannot get it in any other way.
	Created bool
}

// Pod is what a running pod shows of its credentials.
type Pod struct {
	Name        string
	Annotations map[string]string
	Env         Env
}

// Named reports whether the inputs name a role at all. If not, any credentials will do.
func (r Role) Named() bool { return !r.is("") }

func (r Role) is(arn string) bool { return manifest.Digest(arn) == r.Digest }

// madeForOtherInputs reports whether the pod was made for another role than the inputs now name, or for another way of getting it.
func (r Role) madeForOtherInputs(pod Pod) bool {
	madeFor := pod.Annotations[manifest.AnnotationPodRole]
	return madeFor != "" && (!r.is(madeFor) || manifest.WantsPodIdentity(pod.Annotations) != r.PodIdentity)
}

// HeldBy reports whether the pod's credentials are those that the inputs ask for.
func (r Role) HeldBy(pod Pod) bool {
	switch {
	case r.madeForOtherInputs(pod):
		return false
	case !r.Named():
		return true
	case pod.Env.HasKeys():
		return false
	case pod.Env.IRSARole() != "":
		return r.is(pod.Env.IRSARole())
	}
	return r.PodIdentity && pod.Env.HasPodIdentity()
}

// Explain judges a pod that does not hold the role. injects says that the cluster has the webhook by which EKS
// gives pods their roles. The verdict is Unrecognised if the pod may have the role in a way that its spec does not show.
func (r Role) Explain(pod Pod, f Facts, injects bool) Verdict {
	const lacks, unproven = "the controller does not have", "could not prove that the controller has"
	verdict := func(headline, cause, fix string) Verdict {
		message := fmt.Sprintf("%s the role that the inputs name: pod %s %s\n%s", headline, pod.Name, cause, fix)
		return Verdict{Unrecognised: headline == unproven, Message: message}
	}
	associated := "has a Pod Identity association, which EKS puts before " + f.role()
	dissociate := fmt.Sprintf("Delete the association of the service account %s, and run `pulumi up`, which restarts the pods.", f.account())

	switch {
	case r.madeForOtherInputs(pod):
		return verdict(lacks, fmt.Sprintf("was made for %s, under earlier inputs", pod.Annotations[manifest.AnnotationPodRole]),
			"Run `pulumi up` with no --target or --exclude, so that the Deployment is updated.")
	case pod.Env.HasKeys():
		return verdict(lacks, "has an access key in its environment, which takes precedence over "+f.role(),
			"Remove the key from values.env, values.envFrom and values.envSecretName, or name no role.")
	case pod.Env.IRSARole() != "":
		return verdict(lacks, fmt.Sprintf("acts as %s, not as %s", pod.Env.IRSARole(), f.role()),
			"Remove AWS_ROLE_ARN and AWS_WEB_IDENTITY_TOKEN_FILE from values.env and values.envFrom, if they are there. "+f.giveRole())
	case pod.Env.HasPodIdentity() && r.Created:
		return verdict(lacks, associated, dissociate)
	case pod.Env.HasPodIdentity():
		return verdict(unproven, associated, dissociate+" To keep the association, name no role.")
	case r.PodIdentity || injects:
		return verdict(lacks, fmt.Sprintf("was not given %s, so it has the node's role at most", f.role()), f.giveRole())
	}
	return verdict(unproven, fmt.Sprintf("was not given %s, and the cluster lacks the webhook by which EKS gives it", f.role()),
		"Outside EKS, install amazon-eks-pod-identity-webhook. If the pods get their credentials in another way, name no role.")
}
