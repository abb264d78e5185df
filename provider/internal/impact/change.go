// Package impact says what a change of the controller's settings would do to the rest of the cluster: which load
// balancers it would lose, and with which other controllers and classes it would clash.
package impact

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/allow"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown"
)

// Change is a change of one install's controller.
type Change struct {
	Install       ownership.Install
	Before, After Controller
	CRDs          CRDs
	Allowed       allow.Entries
	// Begun says that the run may have made harmless writes already.
	Begun bool
}

// Assessment is a Change with the objects that it affects.
type Assessment struct {
	Change
	// Others are the Deployments of the cluster's other controllers.
	Others []*appsv1.Deployment
	atRisk risk.Report
	// stranded has the objects with load balancers, if the cluster's name changes.
	stranded []manifest.Ref
	gateways gateways
}

// Assess reads the objects that a change may affect.
func Assess(ctx context.Context, c *kube.Client, change Change) (a Assessment, err error) {
	a.Change = change
	err = parallel.Do(
		func() (err error) {
			a.Others, err = change.Install.OtherControllers(ctx, c)
			return err
		},
		func() (err error) {
			a.atRisk, err = change.predict(ctx, c)
			return err
		},
		func() (err error) {
			a.gateways, err = change.readGateways(ctx, c)
			return err
		})
	if err == nil && change.renamesCluster() {
		a.stranded, err = teardown.WithLoadBalancers(ctx, c, change.Install.Subject)
	}
	return a, err
}

// Check returns each reason to refuse the change, other than a clash with another controller.
func (a Assessment) Check() error {
	return errors.Join(a.checkGateways(), a.CheckDefaultClass(false), a.checkBalancers(), a.checkClusterName(), a.checkGatewayGates())
}

// Notices describes the harm that a change which has passed its checks was allowed to do.
func (a Assessment) Notices() (notices []string) {
	if report := a.atRisk.String(); report != "" {
		notices = append(notices, report)
	}
	if a.renamesCluster() {
		notices = append(notices, a.describeRename())
	}
	_, clashes := a.clashes()
	return append(notices, clashes...)
}
