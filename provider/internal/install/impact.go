package install

import (
	"context"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/settings"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/holders"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Impact is the part of a Snapshot that only a change reads: what the change would do to the rest of the cluster.
type Impact struct {
	Version string
	// Webhooks are of either kind: the mutating one has all the fields of the other.
	Webhooks map[manifest.Ref]*admissionv1.MutatingWebhookConfiguration
	Classes  []*networkingv1.IngressClass
	Params   []risk.IngressClassParams
	// Secrets are those that the pods mount, and the one that the step's Deployment does.
	Secrets map[manifest.Ref]*corev1.Secret
	// Nodes are read only for a rollout that needs a spare one.
	Nodes []*corev1.Node
	// Issuer is that of the live Certificate, or empty.
	Issuer string
	AtRisk risk.Report
	// Stranded lists the objects with load balancers, if the cluster's name changes or the install departs.
	Stranded    []manifest.Ref
	Gateways    Gateways
	PodIdentity PodIdentity
	// Stranger is looked for only by a new install.
	Stranger *Stranger
}

// Stranger is the cluster's one controller, if something other than awslbc installed it under other names.
type Stranger struct {
	Ref manifest.Ref
	// Inputs give its objects their present names.
	Inputs []string
}

func (o *observer) version(ctx context.Context) (err error) {
	o.snapshot.Version, err = o.Version(ctx)
	return err
}

func (o *observer) webhooks(ctx context.Context) (err error) {
	o.snapshot.Webhooks, err = kube.GetAll[admissionv1.MutatingWebhookConfiguration](ctx, o.Client, o.req.Install.Webhooks)
	return err
}

func (o *observer) classes(ctx context.Context) (err error) {
	o.snapshot.Classes, err = kube.List[networkingv1.IngressClass](ctx, o.Client, manifest.IngressClasses, kube.Selector{})
	return err
}

func (o *observer) params(ctx context.Context) error {
	return kube.EachServed(ctx, o.Client, lbc.ELBAPIVersion, manifest.KindIngressClassParams, func(p *risk.IngressClassParams) {
		o.snapshot.Params = append(o.snapshot.Params, *p)
	})
}

func (o *observer) certificates(ctx context.Context) (err error) {
	if o.snapshot.Running != nil {
		if err := o.pods(ctx); err != nil {
			return err
		}
	}
	refs := mountedSecrets(o.snapshot.Running, o.snapshot.Pods, o.snapshot.Now)
	if next := o.req.step().Deployment; next != nil {
		refs = append(refs, mountedSecret(next))
	}
	// A ref with no name would read the list of all.
	refs = slices.DeleteFunc(refs, func(ref manifest.Ref) bool { return ref.Name == "" })
	o.snapshot.Secrets, err = kube.GetAll[corev1.Secret](ctx, o.Client, refs)
	return err
}

func (o *observer) nodes(ctx context.Context) (err error) {
	if needsSpareNode(o.req.step(), o.snapshot.Running) {
		o.snapshot.Nodes, err = kube.List[corev1.Node](ctx, o.Client, manifest.CoreRef("Node", "", ""), kube.Selector{})
	}
	return err
}

func (o *observer) issuer(ctx context.Context) error {
	if o.req.Install.Certificate == "" {
		return nil
	}
	certificate, err := kube.Get[manifest.Object](ctx, o.Client, o.req.Install.CertificateRef())
	if certificate != nil {
		o.snapshot.Issuer = manifest.Issuer(*certificate)
	}
	return err
}

func (o *observer) gateways(ctx context.Context) (err error) {
	o.snapshot.Gateways, err = observeGateways(ctx, o.Client, o.req)
	return err
}

func (o *observer) atRisk(ctx context.Context) (err error) {
	o.snapshot.AtRisk, err = o.soFar.predict(ctx, o.Client)
	return err
}

func (o *observer) stranded(ctx context.Context) error {
	if !o.soFar.renamesCluster() {
		return nil
	}
	return o.loadBalancers(ctx)
}

func (o *observer) loadBalancers(ctx context.Context) (err error) {
	scope := holders.Scope{Scope: o.req.Install.Scope, ReleaseName: o.req.Install.ReleaseName}
	o.snapshot.Stranded, err = holders.WithLoadBalancers(ctx, o.Client, scope)
	return err
}

func (o *observer) stranger(ctx context.Context) error {
	others := o.snapshot.Others
	if o.snapshot.Running != nil || len(others) != 1 {
		return nil
	}
	if manifest.Ours(others[0]) || !chart.Labelled(others[0].Labels[manifest.LabelChart]) {
		return nil
	}
	ref := manifest.Names{Namespace: others[0].Namespace, Deployment: others[0].Name}.DeploymentRef()
	running, err := ReadRunning(ctx, o.Client, ref)
	if running != nil {
		o.snapshot.Stranger = &Stranger{ref, settings.InputsToCopy(running)}
	}
	return err
}

// ReadRunning returns a live Deployment, or nil if there is none.
func ReadRunning(ctx context.Context, c *kube.Client, ref manifest.Ref) (manifest.Object, error) {
	deployment, err := kube.Get[unstructured.Unstructured](ctx, c, ref)
	if deployment == nil {
		return nil, err
	}
	return deployment.Object, err
}
