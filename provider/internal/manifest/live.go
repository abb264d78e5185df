package manifest

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

const (
	// FieldManager is the field manager of every object that awslbc writes. It is a stored format.
	FieldManager = "awslbc"
	// AnnotationFieldManager tells the Kubernetes provider to use FieldManager, and marks an object as awslbc's.
	AnnotationFieldManager = "pulumi.com/patchFieldManager"
	// OldestKubernetes is the first version that has every feature which the transformations use.
	OldestKubernetes = "1.30"
	// LabelInstance holds the release's name.
	LabelInstance = "app.kubernetes.io/instance"
	// LabelName holds the chart's name, or values.nameOverride.
	LabelName = "app.kubernetes.io/name"
	// LabelChart holds the name and the version of the chart that rendered an object.
	LabelChart = "helm.sh/chart"
	// AnnotationPolicy set to "keep" spares an object at teardown, as it does in Helm.
	AnnotationPolicy = "helm.sh/resource-policy"
	// AnnotationRelease and AnnotationReleaseNamespace say which of Helm's releases an object belongs to.
	AnnotationRelease          = "meta.helm.sh/release-name"
	AnnotationReleaseNamespace = "meta.helm.sh/release-namespace"

	certificateFolder = "/serving-certs"
)

// Ours reports whether some awslbc component has written the live object.
func Ours(o metav1.Object) bool { return o.GetAnnotations()[AnnotationFieldManager] == FieldManager }

// Flags parses a container's arguments. If a flag is given twice the later one wins, as it does in the controller.
func Flags(args []string) map[string]string { return lbc.ParseArgs(args).Flags }

func runsController(args []string) bool { return Flags(args)[lbc.FlagClusterName] != "" }

// PodContainer returns the controller's container in a live pod or template, or an empty one.
func PodContainer(pod corev1.PodSpec) corev1.Container {
	if i := slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return runsController(c.Args) }); i >= 0 {
		return pod.Containers[i]
	}
	return corev1.Container{}
}

// PodFlags returns the controller's flags in a live pod or template.
func PodFlags(pod corev1.PodSpec) map[string]string { return Flags(PodContainer(pod).Args) }

// PodSecret names the Secret that a live pod or template takes its certificate from.
func PodSecret(pod corev1.PodSpec) string {
	for _, mount := range PodContainer(pod).VolumeMounts {
		for _, volume := range pod.Volumes {
			if volume.Name == mount.Name && volume.Secret != nil && strings.HasSuffix(mount.MountPath, certificateFolder) {
				return volume.Secret.SecretName
			}
		}
	}
	return ""
}

// HasPreStop reports whether a live pod or template has a preStop hook, which keeps it serving for a while after it
// is deleted.
func HasPreStop(pod corev1.PodSpec) bool {
	hooks := PodContainer(pod).Lifecycle
	return hooks != nil && hooks.PreStop != nil
}

// HasPodIdentity reports whether EKS has pointed a pod at the Pod Identity agent.
func HasPodIdentity(pod *corev1.Pod) bool {
	return slices.ContainsFunc(PodContainer(pod.Spec).Env, func(v corev1.EnvVar) bool { return v.Name == "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE" })
}
