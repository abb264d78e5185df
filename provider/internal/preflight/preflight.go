// Package preflight refuses, before anything changes, what would strand load balancers or break
// admission. It reads the cluster once, and each check is a function of what it read.
package preflight

import (
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/teardown"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

// Change is what an `up` is about to do.
type Change struct {
	// ID is the install's, and empty at its first preview.
	ID      string
	Install manifest.Install
	// Was holds the names of the last `up`, and is nil for a new install.
	Was   *manifest.Names
	Claim ownership.Claim
	CRDs  []manifest.CRD
	// Controller is the new pods' version, and Replicas their number, or 0 under an autoscaler.
	Controller string
	Replicas   int64
	Settings   risk.Settings
	GatewayAPI *gatewayapi.Source
	Adopt      bool
	Allow      Allow
	Versions   Versions
}

// Cluster is what the checks need to know.
type Cluster struct {
	Version string
	Records ownership.Records
	// Live holds the objects that the change claims as its own.
	Live ownership.Live
	// Running is the controller's Deployment, or nil.
	Running  *appsv1.Deployment
	Webhooks map[manifest.Ref]*webhook.Config
	Classes  []*networkingv1.IngressClass
	// Issuer is that of the live Certificate, or empty.
	Issuer string
	AtRisk risk.Report
	// Stranded lists the objects with load balancers, if the cluster's name changes.
	Stranded []manifest.Ref
	Gateways Gateways
	// Stranger is looked for only by a new install.
	Stranger *Stranger
}

// Observe reads the cluster.
func Observe(ctx context.Context, c *kube.Client, change Change) (cluster Cluster, err error) {
	if cluster.Version, err = c.Version(ctx); err != nil {
		return cluster, err
	}
	own := slices.DeleteFunc(slices.Clone(change.Claim.Entries), func(e ownership.Entry) bool { return e.Shared })

	var errs [9]error
	cluster.Records, errs[0] = ownership.Read(ctx, c)
	cluster.Live, errs[1] = kube.GetAll[kube.Meta](ctx, c, ownership.Refs(own))
	cluster.Running, errs[2] = kube.Get[appsv1.Deployment](ctx, c, change.was().DeploymentRef())
	cluster.Webhooks, errs[3] = kube.GetAll[webhook.Config](ctx, c, change.Install.Webhooks)
	cluster.Classes, errs[4] = kube.List[networkingv1.IngressClass](ctx, c, manifest.IngressClasses, kube.Selector{})
	if renamesCluster(change, cluster) {
		cluster.Stranded, errs[5] = teardown.Held(ctx, c, change.Install)
	}
	cluster.Issuer, errs[6] = liveIssuer(ctx, c, change.Install.Names)
	cluster.Gateways, errs[7] = observeGateways(ctx, c, change)
	if change.Was == nil {
		cluster.Stranger, errs[8] = findStranger(ctx, c)
	}
	if err = errors.Join(errs[:]...); err == nil {
		cluster.AtRisk, err = predict(ctx, c, change, cluster)
	}
	return cluster, err
}

func liveIssuer(ctx context.Context, c *kube.Client, in manifest.Names) (string, error) {
	if in.Certificate == "" {
		return "", nil
	}
	certificate, err := kube.Get[manifest.Object](ctx, c, in.CertificateRef())
	if certificate == nil {
		return "", err
	}
	return manifest.Issuer(*certificate), nil
}

func (change Change) was() manifest.Names {
	if change.Was != nil {
		return *change.Was
	}
	return change.Install.Names
}

// Check returns every reason to refuse the change.
func Check(change Change, cluster Cluster) error {
	return errors.Join(
		checkVersion(cluster.Version),
		withInputs(checkOwners(change, cluster), change, cluster),
		checkScale(change, cluster),
		checkAdoptedVersion(change, cluster),
		checkBalancers(change, cluster),
		checkGateways(change, cluster),
		checkRunning(change, cluster))
}
