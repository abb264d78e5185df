package install

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/holders"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Controllers returns the cluster's controllers but one, whoever has installed them. It knows them by
// the labels that the chart and upstream's plain manifests give them.
func Controllers(ctx context.Context, c *kube.Client, except manifest.Ref) (found []*appsv1.Deployment, err error) {
	deployments := manifest.Names{}.DeploymentRef()
	var refs []manifest.Ref
	err = kube.Each(ctx, c, deployments, kube.Selector{}, func(d *kube.Meta) {
		isController := chart.Labelled(d.Labels[manifest.LabelChart]) || d.Labels[manifest.LabelName] == chart.Name || manifest.Ours(d)
		if ref := deployments.Named(d.Namespace, d.Name); isController && ref != except && d.DeletionTimestamp == nil {
			refs = append(refs, ref)
		}
	})
	if err != nil {
		return nil, err
	}
	live, err := kube.GetAll[appsv1.Deployment](ctx, c, refs)
	for _, ref := range refs {
		if d := live[ref]; d != nil && holders.ClusterNameOf(d) != "" {
			found = append(found, d)
		}
	}
	return found, err
}

// PodsOf returns the pods that a Deployment selects.
func PodsOf(ctx context.Context, c *kube.Client, d *appsv1.Deployment) ([]*corev1.Pod, error) {
	selector := kube.Selector{Labels: metav1.FormatLabelSelector(d.Spec.Selector)}
	return kube.List[corev1.Pod](ctx, c, manifest.CoreRef("Pod", d.Namespace, ""), selector)
}

// ReadClasses returns settings that have the cluster's classes and params, and no more.
func ReadClasses(ctx context.Context, c *kube.Client) (risk.Settings, error) {
	var classes []networkingv1.IngressClass
	var params []risk.IngressClassParams
	err := errors.Join(
		kube.Each(ctx, c, manifest.IngressClasses, kube.Selector{}, func(class *networkingv1.IngressClass) { classes = append(classes, *class) }),
		kube.EachServed(ctx, c, lbc.ELBAPIVersion, manifest.KindIngressClassParams, func(p *risk.IngressClassParams) { params = append(params, *p) }))
	return risk.New("", nil, classes, params), err
}
