package health

import (
	"context"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/awscheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// identityWebhook is the configuration by which EKS gives each new pod its role.
var identityWebhook = manifest.Ref{
	APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: manifest.KindMutatingWebhook, Name: "pod-identity-webhook",
}

// judgeRole says whether every pod has the role that the inputs name. It goes by the pods and not by
// their template, since EKS decides for each pod as it is created.
func (a AccessCheck) judgeRole(ctx context.Context, running *appsv1.Deployment) (awscheck.Verdict, error) {
	verdict := awscheck.Verdict{Proven: true}
	if !a.Role.Named() && !NamesRole(running) {
		return verdict, nil
	}
	pods, err := a.ReadPods()
	lacking := slices.DeleteFunc(slices.Clone(pods), a.Role.HeldBy)
	if err != nil || len(lacking) == 0 {
		return verdict, err
	}

	facts, err := readFacts(ctx, a.Client, running)
	if err != nil {
		return verdict, err
	}
	injects, err := injectsRoles(ctx, a.Client)
	for _, pod := range lacking {
		// A pod that surely lacks the role is reported before one that only may.
		if verdict = a.Role.Explain(pod, facts, injects); !verdict.Unrecognised {
			break
		}
	}
	return verdict, err
}

// NamesRole reports whether the pods' template was made for a role.
func NamesRole(running *appsv1.Deployment) bool {
	return running.Spec.Template.Annotations[manifest.AnnotationPodRole] != ""
}

// ReadCredentials describes the Deployment's live pods.
func ReadCredentials(ctx context.Context, c *kube.Client, running *appsv1.Deployment) (described []awscheck.Pod, err error) {
	pods, err := c.LivePodsOf(ctx, running)
	if err != nil {
		return nil, err
	}
	sources := envSources{Client: c, read: map[manifest.Ref]map[string]string{}}
	for _, pod := range pods {
		env, err := sources.resolve(ctx, pod)
		if err != nil {
			return nil, err
		}
		described = append(described, awscheck.Pod{Name: pod.Name, Annotations: pod.Annotations, Env: env})
	}
	return described, nil
}

// injectsRoles reports whether the cluster has AWS's webhook, as every EKS cluster does.
func injectsRoles(ctx context.Context, c *kube.Client) (bool, error) {
	config, err := kube.Get[admissionv1.MutatingWebhookConfiguration](ctx, c, identityWebhook)
	if config == nil {
		return false, err
	}
	return slices.ContainsFunc(config.Webhooks, func(hook admissionv1.MutatingWebhook) bool {
		return strings.HasSuffix(hook.Name, ".amazonaws.com")
	}), nil
}
