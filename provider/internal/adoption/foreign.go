package adoption

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/settings"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

// leftOutBy gives the input with which the component makes no object of a kind.
var leftOutBy = map[string]string{
	manifest.KindIngressClass:       "values: { createIngressClassResource: false }",
	manifest.KindIngressClassParams: "values: { ingressClassParams: { create: false } }",
	"ClusterRole":                   "values: { rbac: { create: false } }",
	"ClusterRoleBinding":            "values: { rbac: { create: false } }",
	"Role":                          "values: { rbac: { create: false } }",
	"RoleBinding":                   "values: { rbac: { create: false } }",
}

// Neighbourhood is what a cluster has of other tools' installs, as far as an `up` that would write over one needs to know.
type Neighbourhood struct {
	in ownership.Install
	// webhooks are the live configurations that the install claims and another tool has made.
	webhooks map[manifest.Ref]*webhook.Config
	// stranger is the cluster's one controller, if another tool has installed it under other names than a new install has.
	stranger *manifest.Object
}

// ReadNeighbourhood reads nothing for an install that has only its own objects. others are the cluster's other controllers.
func ReadNeighbourhood(ctx context.Context, c *kube.Client, in ownership.Install, others []*appsv1.Deployment) (n Neighbourhood, err error) {
	n.in = in
	foreign := slices.DeleteFunc(in.Manifest().Webhooks, func(ref manifest.Ref) bool { return in.Foreign()[ref] == nil })
	if n.webhooks, err = kube.GetAll[webhook.Config](ctx, c, foreign); err != nil || in.Previous != nil || in.Running != nil || len(others) != 1 {
		return n, err
	}
	if other := others[0]; !manifest.Ours(other) && chart.Labelled(other.Labels[manifest.LabelChart]) {
		n.stranger, err = kube.Get[manifest.Object](ctx, c, in.DeploymentRef().Named(other.Namespace, other.Name))
	}
	return n, err
}

// CheckForeign refuses to write over another tool's objects, unless the user adopts them.
func (n Neighbourhood) CheckForeign() error {
	in := n.in
	foreign, deployment := in.Foreign(), in.DeploymentRef()
	released := slices.ContainsFunc(in.Superseded, func(r *ownership.Record) bool { return r.Released || r.Worked() })
	if o := foreign[deployment]; o != nil && manifest.Ours(o) && !released {
		// The other stack may still have Pulumi delete its objects, so adopting them could end in their loss.
		return fmt.Errorf("%s was made by another awslbc component or stack, which has left no record. If this is that component "+
			"under a new name, give it an alias, or run `pulumi up` once under its old name first. If that stack's state is lost, "+
			"run `kubectl annotate deployment --namespace %s %s %s-` and adopt the install; see %s",
			deployment, deployment.Namespace, deployment.Name, manifest.AnnotationFieldManager, impact.MigrationDocs)
	}
	if refusal := refuseForeign(foreign, in.MayTakeOver); refusal != nil {
		return refusal
	}
	for ref, o := range foreign {
		serviceNamespace := ""
		if config := n.webhooks[ref]; config != nil && len(config.Webhooks) > 0 && config.Webhooks[0].ClientConfig.Service != nil {
			serviceNamespace = config.Webhooks[0].ClientConfig.Service.Namespace
		}
		if err := checkRelease(ref, o, serviceNamespace, in.Names); err != nil {
			return err
		}
	}
	return nil
}

// Advise returns the refusal to write over another owner's objects or, if there is none, the refusal to run beside
// another controller. It adds the inputs with which the cluster's controller can be adopted.
func (n Neighbourhood) Advise(ofOwners, ofNeighbours error) error {
	refusal := cmp.Or(ofOwners, ofNeighbours)
	if n.stranger != nil && ofOwners == nil && n.in.MayTakeOver {
		refusal = fmt.Errorf("adopt: the cluster has no %s to take over", n.in.DeploymentRef())
	}
	if n.stranger == nil || refusal == nil {
		return refusal
	}
	return errors.Join(refusal, fmt.Errorf("to take over the cluster's controller, %s, set these inputs:\n  adopt: true\n  %s",
		n.stranger.Ref(), strings.Join(settings.InputsToCopy(*n.stranger), "\n  ")))
}

// refuseForeign explains that the component would write over foreign objects. Older Kubernetes providers
// would take them over silently, and newer ones fail half-way. Only those of an install can be adopted.
func refuseForeign(foreign ownership.Live, adopt bool) error {
	var refusals []error
	var installs []manifest.Ref
	owner := "something else"
	for _, ref := range slices.SortedFunc(maps.Keys(foreign), func(a, b manifest.Ref) int { return cmp.Compare(a.String(), b.String()) }) {
		o := foreign[ref]
		if madeApart(ref, o) {
			refusals = append(refusals, refuseTheirs(ref, o))
			continue
		}
		installs = append(installs, ref)
		if release := o.Annotations[manifest.AnnotationRelease]; release != "" {
			owner = fmt.Sprintf("the Helm release %q in namespace %q", release, o.Annotations[manifest.AnnotationReleaseNamespace])
		}
	}
	if len(installs) > 0 && !adopt {
		refusals = append(refusals, fmt.Errorf("the cluster already has objects of this install, made by %s:%s\n"+
			"To take them over without an outage, set `adopt: true`; the recipes are in %s", owner, manifest.Listed(installs), impact.MigrationDocs))
	}
	return errors.Join(refusals...)
}

// madeApart reports whether an object of a kind that the chart can do without came from elsewhere than
// an install of the controller. Guides give a hand-made service account the controller's name as a label.
func madeApart(ref manifest.Ref, o *kube.Meta) bool {
	switch {
	case manifest.Ours(o) || o.Annotations[manifest.AnnotationRelease] != "" || o.Labels[manifest.LabelInstance] != "":
		return false
	case ref.Kind == manifest.KindServiceAccount:
		return true
	}
	return leftOutBy[ref.Kind] != "" && o.Labels[manifest.LabelName] != chart.Name
}

func refuseTheirs(ref manifest.Ref, o *kube.Meta) error {
	input := cmp.Or(leftOutBy[ref.Kind], fmt.Sprintf("serviceAccount: { create: false, name: %q }", ref.Name))
	return fmt.Errorf("%s was made by %s, and stays theirs. To use it as it is, set `%s`",
		ref, cmp.Or(o.Labels["app.kubernetes.io/managed-by"], "someone else"), input)
}

// checkRelease refuses to adopt part of a release that has another name or namespace. serviceNamespace
// is where the live webhooks send their requests, if there are any.
func checkRelease(ref manifest.Ref, o *kube.Meta, serviceNamespace string, in manifest.Names) error {
	name := cmp.Or(o.Annotations[manifest.AnnotationRelease], o.Labels[manifest.LabelInstance], in.ReleaseName)
	namespace := cmp.Or(o.Annotations[manifest.AnnotationReleaseNamespace], serviceNamespace, in.Namespace)
	if name == in.ReleaseName && namespace == in.Namespace {
		return nil
	}
	return fmt.Errorf("adopt: %s belongs to the release %q in namespace %q, not to %q in %q; set releaseName and namespace to match",
		ref, name, namespace, in.ReleaseName, in.Namespace)
}

// CheckSelector refuses another tool's Deployment whose selector, which cannot change, is not the one that the inputs give.
func CheckSelector(in ownership.Install, selector string) error {
	running := in.Running
	if !in.RunsForeignPods() || in.DeploymentRef() != in.RunningNames().DeploymentRef() || metav1.FormatLabelSelector(running.Spec.Selector) == selector {
		return nil
	}
	labels := running.Spec.Selector.MatchLabels
	if len(labels) == 2 && labels[manifest.LabelInstance] != "" && labels[manifest.LabelName] != "" {
		return fmt.Errorf("adopt: the running controller selects its pods by other names; set `releaseName: %q` and `values: { nameOverride: %q }`",
			labels[manifest.LabelInstance], labels[manifest.LabelName])
	}
	steps := ""
	for _, ref := range in.Manifest().Webhooks {
		steps += fmt.Sprintf("\n  kubectl delete %s %s --ignore-not-found", strings.ToLower(ref.Kind), ref.Name)
	}
	return fmt.Errorf("adopt: the running controller was not made from the chart, and its selector (%s) cannot be changed to the chart's. "+
		"First set `adopt: true`, and fix whatever else this run reports. Then run:%s\n  kubectl delete deployment %s --namespace %s --cascade=foreground\n"+
		"  pulumi up\nThe load balancers keep serving, but their targets are not updated until that has passed. Do not delete the rest of "+
		"its manifests: without the CRDs or the IngressClass, targets and load balancers are lost",
		metav1.FormatLabelSelector(running.Spec.Selector), steps, running.Name, running.Namespace)
}
