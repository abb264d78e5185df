package kube

import (
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Controllers returns the Deployment of each AWS Load Balancer Controller in the cluster other than except,
// whoever has installed it. It finds them by the labels that the chart and upstream's plain manifests set.
func (c *Client) Controllers(ctx context.Context, except manifest.Ref) (found []*appsv1.Deployment, err error) {
	deployments := manifest.Names{}.DeploymentRef()
	var refs []manifest.Ref
	err = Each(ctx, c, deployments, Selector{}, func(d *Meta) {
		isController := strings.HasPrefix(d.Labels[manifest.LabelChart], lbc.Name+"-") || d.Labels[manifest.LabelName] == lbc.Name || manifest.Ours(d)
		if ref := deployments.Named(d.Namespace, d.Name); isController && ref != except && d.DeletionTimestamp == nil {
			refs = append(refs, ref)
		}
	})
	if err != nil {
		return nil, err
	}
	live, err := GetAll[appsv1.Deployment](ctx, c, refs)
	for _, ref := range refs {
		if d := live[ref]; d != nil && manifest.PodFlags(d.Spec.Template.Spec)[lbc.FlagClusterName] != "" {
			found = append(found, d)
		}
	}
	return found, err
}

// PodsOf returns the pods that a Deployment selects.
func (c *Client) PodsOf(ctx context.Context, d *appsv1.Deployment) ([]*corev1.Pod, error) {
	return List[corev1.Pod](ctx, c, manifest.CoreRef("Pod", d.Namespace, ""), Selector{Labels: metav1.FormatLabelSelector(d.Spec.Selector)})
}

// LivePodsOf is PodsOf without the pods that have not started, have stopped, or are about to.
func (c *Client) LivePodsOf(ctx context.Context, d *appsv1.Deployment) ([]*corev1.Pod, error) {
	pods, err := c.PodsOf(ctx, d)
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
		return pod.Status.Phase != corev1.PodRunning || pod.DeletionTimestamp != nil
	}), err
}
