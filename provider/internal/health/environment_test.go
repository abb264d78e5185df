package health

import (
	"io"
	"net/http"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/kubetest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

func TestKeysCountOnlyIfTheirSourceHasThem(t *testing.T) {
	objects := map[string]string{
		"secrets/chart":    `{"data": {"key_id": "aWQ=", "access_key": "a2V5"}}`,
		"secrets/keys":     `{"data": {"AWS_ACCESS_KEY_ID": "aWQ=", "AWS_SECRET_ACCESS_KEY": "a2V5"}}`,
		"configmaps/short": `{"data": {"ACCESS_KEY": "id", "SECRET_KEY": "key"}}`,
	}
	c, _ := kubetest.Connect(t, kube.Connect, func(w http.ResponseWriter, r *http.Request) {
		object, found := objects[path.Base(path.Dir(r.URL.Path))+"/"+path.Base(r.URL.Path)]
		if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, object)
	})
	type named = corev1.LocalObjectReference
	envSecretName := func(name string) (env []corev1.EnvVar) {
		for variable, key := range map[string]string{"AWS_ACCESS_KEY_ID": "key_id", "AWS_SECRET_ACCESS_KEY": "access_key"} {
			selector := &corev1.SecretKeySelector{LocalObjectReference: named{Name: name}, Key: key}
			env = append(env, corev1.EnvVar{Name: variable, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: selector}})
		}
		return env
	}
	secret := func(name string) []corev1.EnvFromSource {
		return []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: named{Name: name}}}}
	}
	prefixed := []corev1.EnvFromSource{{Prefix: "AWS_", ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: named{Name: "short"}}}}

	for name, want := range map[string]struct {
		container corev1.Container
		keys      bool
	}{
		"envSecretName":                 {corev1.Container{Env: envSecretName("chart")}, true},
		"envSecretName, with no Secret": {corev1.Container{Env: envSecretName("absent")}, false},
		"envFrom":                       {corev1.Container{EnvFrom: secret("keys")}, true},
		"envFrom, with other variables": {corev1.Container{EnvFrom: secret("chart")}, false},
		"envFrom, with a prefix":        {corev1.Container{EnvFrom: prefixed}, true},
		"envFrom, emptied by env":       {corev1.Container{EnvFrom: secret("keys"), Env: []corev1.EnvVar{{Name: "AWS_ACCESS_KEY_ID"}}}, false},
	} {
		want.container.Args = []string{"--cluster-name=prod"}
		sources := envSources{Client: c, read: map[manifest.Ref]map[string]string{}}
		env, err := sources.resolve(t.Context(), &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{want.container}}})
		require.NoError(t, err, name)
		assert.Equal(t, want.keys, env.HasKeys(), name)
	}
}
