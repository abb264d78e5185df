package impact

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/allow"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown/holders"
)

func (change Change) renamesCluster() bool {
	return change.Install.Running != nil && change.Before.ClusterName != change.After.ClusterName
}

func (a Assessment) checkClusterName() error {
	if !a.renamesCluster() || a.Allowed.Allows(allow.ClusterNameChange) {
		return nil
	}
	return fmt.Errorf("%s\nChange it back, or delete the Ingresses and Services first. %s", a.describeRename(), a.Allowed.Advice(allow.ClusterNameChange))
}

func (a Assessment) describeRename() string {
	text := fmt.Sprintf("clusterName: the running controller uses %q. It finds its load balancers by that name, so under %q "+
		"it leaves them behind and makes new ones.", a.Before.ClusterName, a.After.ClusterName)
	if len(a.stranded) > 0 {
		text += " These objects have one:" + manifest.Listed(a.stranded)
	}
	return text
}

// CheckNames refuses new names that would run two leaders, or leave the Service without pods. selector is that of the new Deployment.
func CheckNames(in ownership.Install, selector string) error {
	if in.Running == nil {
		return nil
	}
	input, old, oldSelector := "", in.RunningNames(), metav1.FormatLabelSelector(in.Running.Spec.Selector)
	switch {
	case in.Namespace != old.Namespace:
		input = "namespace"
	case in.ReleaseName != old.ReleaseName:
		input = "releaseName"
	case selector != oldSelector && (in.Deployment == old.Deployment || in.Service == old.Service):
		input = "releaseName or values.nameOverride"
	default:
		return nil
	}
	return fmt.Errorf("%s: the running controller (%s, pods %s) cannot be moved in one step "+
		"without refusing requests. Change it back, or: 1. remove the component from the program and run "+
		"`%s=orphan pulumi up`, which leaves the load balancers serving; 2. add it again with the new names and run "+
		"`pulumi up`. See %s", input, old.DeploymentRef().ID(), oldSelector, holders.EnvPolicy, MigrationDocs)
}

// MigrationDocs is the page on moving a running controller.
const MigrationDocs = "https://github.com/pulumiawslbc/pulumi-awslbc/blob/main/docs/migrating.md"
