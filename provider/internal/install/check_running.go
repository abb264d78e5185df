package install

import (
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/holders"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// checkRunning compares the new install with the controller that runs now. It asks the cluster, not
// the state, so it covers adoption and lets a stack move to a new cluster.
func (s situation) checkRunning() error {
	req, cluster := s.Request, s.cluster
	if cluster.Running == nil {
		return nil
	}
	now, pod := req.Install, cluster.Running.Spec.Template.Spec
	selector := metav1.FormatLabelSelector(cluster.Running.Spec.Selector)

	var refusals []error
	switch input := moved(now, req.was(), selector); {
	case input == "":
	case s.runsForeignPods() && now.DeploymentRef() == req.was().DeploymentRef():
		refusals = append(refusals, s.refuseSelector())
	default:
		refusals = append(refusals, fmt.Errorf("%s: the running controller (%s, pods %s) cannot be moved in one step "+
			"without refusing requests. Change it back, or: 1. remove the component from the program and run "+
			"`%s=orphan pulumi up`, which leaves the load balancers serving; 2. add it again with the new names and run "+
			"`pulumi up`. See %s", input, req.was().DeploymentRef().ID(), selector, holders.EnvPolicy, migrationDocs))
	}
	if now.Certificate != "" && manifest.PodSecret(pod) == now.Secret && cluster.Issuer != now.Issuer {
		refusals = append(refusals, fmt.Errorf("certificates.certManager: %s would replace the certificate in Secret %s while the pods "+
			"mount it, and requests would be refused until every kubelet had noticed. Do it in two steps: 1. remove "+
			"certificates.certManager and run `pulumi up`; 2. add it again with this issuer and run `pulumi up`", now.Issuer, now.Secret))
	}
	return errors.Join(refusals...)
}

// VersionOf returns the version of the controller that a Deployment runs, or "" if its image does not say.
func VersionOf(d *appsv1.Deployment) string { return OutcomeOf(d).Settings.Version }

func (s situation) renamesCluster() bool {
	return s.cluster.Running != nil && holders.ClusterNameOf(s.cluster.Running) != s.outcome().ClusterName
}

func (s situation) checkClusterName() error {
	if !s.renamesCluster() || allows(s.Request, s.cluster, allowClusterNameChange) {
		return nil
	}
	return fmt.Errorf("%s\nChange it back, or delete the Ingresses and Services first. %s", s.stranding(), s.Allow.advice(allowClusterNameChange))
}

// stranding says what a new cluster name does.
func (s situation) stranding() string {
	text := fmt.Sprintf("clusterName: the running controller uses %q. It finds its load balancers by that name, so under %q "+
		"it leaves them behind and makes new ones.", holders.ClusterNameOf(s.cluster.Running), s.outcome().ClusterName)
	if len(s.cluster.Stranded) > 0 {
		text += " These objects have one:" + manifest.Listed(s.cluster.Stranded)
	}
	return text
}

// moved names the input whose change would run two leaders or leave the Service without pods.
func moved(now manifest.Install, was manifest.Names, selector string) string {
	switch {
	case now.Namespace != was.Namespace:
		return "namespace"
	case now.ReleaseName != was.ReleaseName:
		return "releaseName"
	case now.Selector != selector && (now.Deployment == was.Deployment || now.Service == was.Service):
		return "releaseName or values.nameOverride"
	}
	return ""
}
