package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// SettingsOf returns what a live Deployment's flags say about load balancers.
func SettingsOf(d *appsv1.Deployment, classes []networkingv1.IngressClass, params []risk.IngressClassParams) risk.Settings {
	container := manifest.PodContainer(d.Spec.Template.Spec)
	return risk.New(container.Image, container.Args, classes, params)
}

// predict lists the cluster's objects only if the change can affect a load balancer.
func predict(ctx context.Context, c *kube.Client, req Request, running *appsv1.Deployment, live []*networkingv1.IngressClass) (risk.Report, error) {
	var classes, ownClasses []networkingv1.IngressClass
	var params, ownParams []risk.IngressClassParams
	own := func(labels map[string]string) bool {
		return labels[manifest.LabelInstance] == req.Install.ReleaseName
	}
	for _, class := range live {
		if classes = append(classes, *class); own(class.Labels) {
			ownClasses = append(ownClasses, *class)
		}
	}
	err := kube.EachServed(ctx, c, lbc.ELBAPIVersion, manifest.KindIngressClassParams, func(p *risk.IngressClassParams) {
		if params = append(params, *p); own(p.Labels) {
			ownParams = append(ownParams, *p)
		}
	})
	before, pods := risk.New("", nil, classes, params), risk.Absent
	if running != nil {
		before, pods = SettingsOf(running, classes, params), risk.Serving
		if running.Status.AvailableReplicas == 0 {
			pods = risk.Idle
		}
	}
	compared := risk.Compare(before, pods, before.Swap(risk.New("", nil, ownClasses, ownParams), req.Settings), req.Install.ClusterName)
	if err != nil || compared == nil {
		return risk.Report{}, err
	}
	for _, listing := range compared.Listings() {
		var decodeErr error
		err := kube.EachServed(ctx, c, listing.APIVersion, listing.Kind.Kind, func(o *json.RawMessage) {
			if decodeErr == nil {
				decodeErr = listing.Add(func(into any) error { return json.Unmarshal(*o, into) })
			}
		})
		if err := errors.Join(err, decodeErr); err != nil {
			return risk.Report{}, err
		}
	}
	return compared.Report(), nil
}

func checkBalancers(req Request, cluster Snapshot) error {
	if len(cluster.AtRisk.Findings) == 0 || allows(req, cluster, risk.Consent) {
		return nil
	}
	return fmt.Errorf("%s\nNothing has changed. Keep the running settings, or pin them on these objects. %s",
		cluster.AtRisk, req.Allow.advice(risk.Consent))
}
