package awscheck

import (
	"fmt"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Role is the role that the inputs name. AWS's answer does not say who asked, so a call that passes
// proves this role only if the pods have it.
type Role struct {
	// Digest is that of its ARN, which may be secret, or that of "" if the inputs name no role.
	Digest string
	// PodIdentity says that an association is to give it to the pods, not IRSA.
	PodIdentity bool
	// Created says that the component has made it, and so that no other way leads to it.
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

// outlivedBy reports whether the pod was made for a role, or a way to it, that the inputs no longer have.
func (r Role) outlivedBy(pod Pod) bool {
	madeFor := pod.Annotations[manifest.AnnotationPodRole]
	return madeFor != "" && (!r.is(madeFor) || manifest.WantsPodIdentity(pod.Annotations) != r.PodIdentity)
}

// HeldBy reports whether the pod's credentials are those that the inputs ask for.
func (r Role) HeldBy(pod Pod) bool {
	switch {
	case r.outlivedBy(pod):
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
// gives pods their roles. The verdict is Unrecognised if the pod may yet have the role in a way that does not show.
func (r Role) Explain(pod Pod, f Facts, injects bool) Verdict {
	fails := func(cause, fix string) Verdict {
		return Verdict{Message: fmt.Sprintf("the controller does not have the role that the inputs name: pod %s %s\n%s", pod.Name, cause, fix)}
	}
	unsure := func(cause, fix string) Verdict {
		lead := "could not prove that the controller has the role that the inputs name"
		return Verdict{Unrecognised: true, Message: fmt.Sprintf("%s: pod %s %s\n%s", lead, pod.Name, cause, fix)}
	}
	associated := "has a Pod Identity association, which EKS puts before " + f.role()
	dissociate := fmt.Sprintf("Delete the association of the service account %s, and run `pulumi up`, which restarts the pods.", f.account())

	switch {
	case r.outlivedBy(pod):
		return fails(fmt.Sprintf("was made for %s, under earlier inputs", pod.Annotations[manifest.AnnotationPodRole]),
			"Run `pulumi up` with no --target or --exclude, so that the Deployment is updated.")
	case pod.Env.HasKeys():
		return fails("has an access key in its environment, which takes precedence over "+f.role(),
			"Remove the key from values.env, values.envFrom and values.envSecretName, or name no role.")
	case pod.Env.IRSARole() != "":
		return fails(fmt.Sprintf("acts as %s, not as %s", pod.Env.IRSARole(), f.role()),
			"Remove AWS_ROLE_ARN and AWS_WEB_IDENTITY_TOKEN_FILE from values.env and values.envFrom, if they are there. "+f.giveRole())
	case pod.Env.HasPodIdentity() && r.Created:
		return fails(associated, dissociate)
	case pod.Env.HasPodIdentity():
		return unsure(associated, dissociate+" To keep the association, name no role.")
	case r.PodIdentity || injects:
		return fails(fmt.Sprintf("was not given %s, so it has the node's role at most", f.role()), f.giveRole())
	}
	return unsure(fmt.Sprintf("was not given %s, and the cluster lacks the webhook by which EKS gives it", f.role()),
		"Outside EKS, install amazon-eks-pod-identity-webhook. If the pods get their credentials in another way, name no role.")
}
