package rollout

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/kubetest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

func TestPodsAreRestartedOnlyIfNewOnesWouldHaveTheRole(t *testing.T) {
	podWith := func(role string) *corev1.Pod {
		env := []corev1.EnvVar{{Name: "AWS_ROLE_ARN", Value: role}, {Name: "AWS_WEB_IDENTITY_TOKEN_FILE", Value: "/token"}}
		return &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Args: []string{"--cluster-name=prod"}, Env: env}}}}
	}
	deployment := &appsv1.Deployment{}
	deployment.Spec.Template.Annotations = map[string]string{manifest.AnnotationPodRole: "new", manifest.AnnotationPodRoleSource: "service-account"}

	for name, want := range map[string]struct {
		// A nil trial is a dry run that is forbidden.
		running, trial *corev1.Pod
		restarted      bool
	}{
		"they have it":             {podWith("new"), podWith("new"), false},
		"they missed it":           {podWith(""), podWith("new"), true},
		"they got the one before":  {podWith("old"), podWith("new"), true},
		"the cluster gives none":   {podWith(""), podWith(""), false},
		"the dry run is forbidden": {podWith(""), nil, false},
	} {
		c, _ := kubetest.Connect(t, kube.Connect, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Method != http.MethodPost:
				w.WriteHeader(http.StatusNotFound)
			case want.trial == nil:
				w.WriteHeader(http.StatusForbidden)
			default:
				_ = json.NewEncoder(w).Encode(want.trial)
			}
		})
		why, err := State{Deployment: deployment, Fresh: []*corev1.Pod{want.running}}.RestartReason(t.Context(), c)
		require.NoError(t, err, name)
		assert.Equal(t, want.restarted, why != "", name)
	}
}
