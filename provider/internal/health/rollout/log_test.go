package rollout

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestAQuotedLogKeepsWhatEKSInjectsAndHidesOtherVariables(t *testing.T) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Args: []string{"--cluster-name=demo"}, Env: []corev1.EnvVar{
		{Name: "AWS_REGION", Value: "us-west-2"},
		{Name: "AWS_ROLE_ARN", Value: "arn:aws:iam::123456789012:role/lbc"},
		{Name: "AWS_WEB_IDENTITY_TOKEN_FILE", Value: "/var/run/token"},
		{Name: "AWS_SECRET_ACCESS_KEY", Value: "made-up-key"},
		{Name: "VENDOR", Value: "made-up-word"},
	}}}}}
	const shown = "ec2.us-west-2.amazonaws.com refused arn:aws:iam::123456789012:role/lbc with /var/run/token"
	assert.Equal(t, "  "+shown+": [secret] [secret]", quote(pod, shown+": made-up-key made-up-word"))
}
