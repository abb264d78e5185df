package manifest

import (
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
)

// IsOwnKey reports whether a label or an annotation is one that awslbc adds to the chart's objects.
func IsOwnKey(key string) bool {
	return strings.HasPrefix(key, "awslbc/") || strings.HasPrefix(key, "pulumi.com/")
}

// Untransform gives a live Deployment the pod template that the chart itself renders, so that a later `helm upgrade`
// does not roll the pods. secret is the chart's name for the certificate's Secret.
func Untransform(d *appsv1.Deployment, secret string) {
	template := &d.Spec.Template
	maps.DeleteFunc(template.Annotations, func(key, _ string) bool { return IsOwnKey(key) })

	mounted := PodSecret(template.Spec)
	for _, volume := range template.Spec.Volumes {
		if volume.Secret != nil && volume.Secret.SecretName == mounted {
			volume.Secret.SecretName = secret
		}
	}
	for i, container := range template.Spec.Containers {
		hooks := container.Lifecycle
		if !runsController(container.Args) || hooks == nil || hooks.PreStop == nil || hooks.PreStop.Sleep == nil ||
			hooks.PreStop.Sleep.Seconds != PreStopSeconds {
			continue
		}
		if hooks.PreStop = nil; hooks.PostStart == nil {
			template.Spec.Containers[i].Lifecycle = nil
		}
		if grace := template.Spec.TerminationGracePeriodSeconds; grace != nil {
			*grace -= PreStopSeconds
		}
	}
}
