package awscheck

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestBindingNamesItsTargetGroupAsTheControllerCan(t *testing.T) {
	const group = ":targetgroup/awslbc-access-check/0000000000000000"
	for _, c := range []struct {
		facts     Facts
		name, arn string
	}{
		{Facts{Version: "v3.7.1"}, targetGroup, ""},
		{Facts{Version: "v2.11.0-ours"}, targetGroup, ""},
		{Facts{Version: "v2.10.1", Region: "cn-north-1", RoleARN: "arn:aws-cn:iam::111122223333:role/a"}, "", "arn:aws-cn:elasticloadbalancing:cn-north-1:111122223333" + group},
		{Facts{Version: "latest"}, "", "arn:aws:elasticloadbalancing:us-east-1:000000000000" + group},
	} {
		binding := Binding(c.facts)
		assert.Equal(t, c.name, binding.Text("spec", "targetGroupName"), c.facts.Version)
		assert.Equal(t, c.arn, binding.Text("spec", "targetGroupARN"), c.facts.Version)
	}
}

func TestInjectedCredentialsAreTold(t *testing.T) {
	for _, c := range []struct {
		variables         []string
		podIdentity, irsa bool
	}{
		{[]string{"AWS_REGION", "AWS_ROLE_ARN", "AWS_CONTAINER_CREDENTIALS_FULL_URI"}, false, false},
		{[]string{"AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"}, true, false},
		{[]string{"AWS_ROLE_ARN", "AWS_WEB_IDENTITY_TOKEN_FILE"}, false, true},
	} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "sidecar"}, {}}}}
		for _, name := range c.variables {
			pod.Spec.Containers[1].Env = append(pod.Spec.Containers[1].Env, corev1.EnvVar{Name: name})
		}
		assert.Equal(t, c.podIdentity, HasPodIdentity(pod), c.variables)
		assert.Equal(t, c.irsa, HasIRSA(pod), c.variables)
	}
}
