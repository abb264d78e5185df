package awscheck

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Env is the environment of the controller's container, which decides the identity that its AWS SDK uses.
// The SDK takes keys first, then IRSA's variables, then Pod Identity's, and the node's role last.
type Env map[string]string

// EnvOf returns the variables whose values are in the pod's own spec. EKS adds its variables there,
// and only when a pod is created.
func EnvOf(pod *corev1.Pod) Env {
	env := Env{}
	for _, variable := range manifest.PodContainer(pod.Spec).Env {
		env[variable.Name] = variable.Value
	}
	return env
}

// HasKeys reports whether there is a whole access key, under either of the spellings that the SDK reads.
func (e Env) HasKeys() bool {
	return cmp.Or(e["AWS_ACCESS_KEY_ID"], e["AWS_ACCESS_KEY"]) != "" && cmp.Or(e["AWS_SECRET_ACCESS_KEY"], e["AWS_SECRET_KEY"]) != ""
}

// IRSARole returns the role that is assumed with the service account's token, or "".
func (e Env) IRSARole() string {
	if e["AWS_WEB_IDENTITY_TOKEN_FILE"] == "" {
		return ""
	}
	return e["AWS_ROLE_ARN"]
}

// HasPodIdentity reports whether the variables lead to the Pod Identity agent. They do not say which role it hands out.
func (e Env) HasPodIdentity() bool {
	return e["AWS_CONTAINER_CREDENTIALS_FULL_URI"] != "" && e["AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"] != ""
}

// OnFargate reports whether the pod runs on Fargate.
func OnFargate(pod *corev1.Pod) bool { return pod.Labels["eks.amazonaws.com/fargate-profile"] != "" }
