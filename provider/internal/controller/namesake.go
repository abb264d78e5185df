package controller

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// compareClusters warns if clusterName is another cluster's than the kubeconfig reaches, since the role and
// the VPC go by the name. It asks AWS while the children are registered, and returns a function that waits for that.
func (p *prepared) compareClusters(ctx *pulumi.Context, req Request) (wait func()) {
	if p.IAM == nil || !req.Connection.Live() {
		return func() {}
	}
	var call sync.WaitGroup
	call.Go(func() {
		// Nothing else needs the right to describe the cluster, so to lack it is no fault.
		named, err := p.describe()
		if err != nil {
			return
		}
		if c, err := kube.Connect(req.Connection.Target, true, req.Log); err == nil {
			warnOfAnotherCluster(ctx.Context(), c, named, p.site)
		}
	})
	return call.Wait
}

func warnOfAnotherCluster(ctx context.Context, c *kube.Client, named iam.Cluster, site iam.Site) {
	// IAM is global, so the provider may be for another region, whose cluster of this name is none of the install's business.
	elsewhere := site.Region.V != "" && site.Region.V != named.Region
	if named.Endpoint == "" || elsewhere || hostOf(named.Endpoint) == hostOf(c.Host()) {
		return
	}
	// A tunnel or a proxy has an address of its own, but the cluster behind it still publishes its CA.
	root, _ := kube.Get[corev1.ConfigMap](ctx, c, manifest.CoreRef("ConfigMap", metav1.NamespaceSystem, "kube-root-ca.crt"))
	if root != nil && named.CA != "" && strings.Contains(root.Data["ca.crt"], strings.TrimSpace(named.CA)) {
		return
	}
	c.Log.Warn(fmt.Sprintf("clusterName: the AWS provider finds %s at %s, but the kubeconfig leads to %s. The role and the load "+
		"balancers' tags go by the name, so they may be for the wrong cluster; correct clusterName, the kubeconfig or the AWS provider",
		named.ARN, named.Endpoint, c.Host()))
}

func hostOf(endpoint string) string {
	if address, err := url.Parse(endpoint); err == nil && address.Host != "" {
		endpoint = address.Hostname()
	}
	return strings.ToLower(endpoint)
}
