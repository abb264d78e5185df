package health

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/awscheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// envSources reads the Secrets and ConfigMaps that pods take variables from, each of them once. A
// reference alone says nothing: the chart's references to keys are optional, and often lead nowhere.
type envSources struct {
	*kube.Client
	read map[manifest.Ref]map[string]string
}

// resolve returns the controller's variables as a kubelet would set them: envFrom first, and env over it.
func (s envSources) resolve(ctx context.Context, pod *corev1.Pod) (awscheck.Env, error) {
	container, env := manifest.PodContainer(pod.Spec), awscheck.Env{}
	for _, from := range container.EnvFrom {
		data, err := s.data(ctx, sourceOfAll(pod.Namespace, from))
		if err != nil {
			return nil, err
		}
		for key, value := range data {
			env[from.Prefix+key] = value
		}
	}
	for _, variable := range container.Env {
		if variable.ValueFrom == nil {
			env[variable.Name] = variable.Value
		} else if strings.HasPrefix(variable.Name, "AWS_") {
			source, key := sourceOfOne(pod.Namespace, variable.ValueFrom)
			data, err := s.data(ctx, source)
			if err != nil {
				return nil, err
			}
			if value, found := data[key]; found {
				env[variable.Name] = value
			}
		}
	}
	return env, nil
}

func sourceOfAll(namespace string, from corev1.EnvFromSource) manifest.Ref {
	switch {
	case from.SecretRef != nil:
		return manifest.CoreRef(manifest.KindSecret, namespace, from.SecretRef.Name)
	case from.ConfigMapRef != nil:
		return manifest.CoreRef("ConfigMap", namespace, from.ConfigMapRef.Name)
	}
	return manifest.Ref{}
}

func sourceOfOne(namespace string, from *corev1.EnvVarSource) (source manifest.Ref, key string) {
	switch {
	case from.SecretKeyRef != nil:
		return manifest.CoreRef(manifest.KindSecret, namespace, from.SecretKeyRef.Name), from.SecretKeyRef.Key
	case from.ConfigMapKeyRef != nil:
		return manifest.CoreRef("ConfigMap", namespace, from.ConfigMapKeyRef.Name), from.ConfigMapKeyRef.Key
	}
	return manifest.Ref{}, ""
}

// data returns nothing for an object that does not exist, or for a source that is no object.
func (s envSources) data(ctx context.Context, source manifest.Ref) (map[string]string, error) {
	if data, known := s.read[source]; known || source.Name == "" {
		return data, nil
	}
	data := map[string]string{}
	s.read[source] = data
	if source.Kind != manifest.KindSecret {
		config, err := kube.Get[corev1.ConfigMap](ctx, s.Client, source)
		if config != nil {
			s.read[source] = config.Data
		}
		return s.read[source], err
	}
	secret, err := kube.Get[corev1.Secret](ctx, s.Client, source)
	if secret != nil {
		for key, value := range secret.Data {
			data[key] = string(value)
		}
	}
	return data, err
}
