package awscheck

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// HasPodIdentity reports whether EKS gave the pod its Pod Identity. It does so only when a pod is
// created, and only once it has seen the association.
func HasPodIdentity(pod *corev1.Pod) bool {
	return hasVariables(pod, "AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE")
}

// HasIRSA reports whether the pod was given the role in its service account's annotation.
func HasIRSA(pod *corev1.Pod) bool {
	return hasVariables(pod, "AWS_ROLE_ARN", "AWS_WEB_IDENTITY_TOKEN_FILE")
}

// OnFargate reports whether the pod runs on Fargate.
func OnFargate(pod *corev1.Pod) bool { return pod.Labels["eks.amazonaws.com/fargate-profile"] != "" }

func hasVariables(pod *corev1.Pod, names ...string) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		return !slices.ContainsFunc(names, func(name string) bool {
			return !slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == name })
		})
	})
}
