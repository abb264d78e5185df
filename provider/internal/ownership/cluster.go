package ownership

import (
	"fmt"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/allow"
)

// NoSuchInstall begins each message that says that a kubeconfig leads to the wrong cluster.
const NoSuchInstall = "this cluster has no such install: "

// WhyAnotherCluster returns "" if this is the install's cluster, or may be taken for it.
func (in Install) WhyAnotherCluster() string {
	switch {
	case in.Cluster != "" && in.Cluster != in.UID:
		return fmt.Sprintf(NoSuchInstall+"the kubeconfig leads to %s, which is not the cluster that the stack installed into "+
			"(its kube-system has the UID %s, not %s)", in.Host, in.UID, in.Cluster)
	case in.clusterIsUnproven() && len(in.Foreign()) == len(in.Claimed()):
		return in.noRecord()
	}
	return ""
}

// WhyNotProvenHere is WhyAnotherCluster for a delete, which needs proof of the cluster and not only a likeness.
func (in Install) WhyNotProvenHere() string {
	switch {
	case !in.clusterIsUnproven():
		return in.WhyAnotherCluster()
	case in.podsMayBeOurs():
		return in.noRecord() + ". If only the record was lost, `pulumi up` writes it again"
	}
	return in.noRecord()
}

// IsNewCluster reports whether a kubeconfig that the program has changed leads to a cluster that the install must move to.
func (in Install) IsNewCluster() bool {
	return in.WhyAnotherCluster() != "" || in.clusterIsUnproven() && !in.podsMayBeOurs()
}

// clusterIsUnproven holds for a state older than 0.3.0, which does not name its cluster, if the cluster has no record either.
func (in Install) clusterIsUnproven() bool {
	return in.Previous != nil && in.Cluster == "" && in.Record == nil
}

func (in Install) podsMayBeOurs() bool {
	return in.Running != nil && len(in.Rivals) == 0 && in.proofOf(in.DeploymentRef(), in.Running) != noProof
}

func (in Install) noRecord() string { return NoSuchInstall + in.Host + " has no record of it" }

// ClusterIsGone reports whether the user has said that the install's own cluster no longer exists.
func ClusterIsGone() bool { return slices.Contains(allow.FromEnvironment(), allow.ClusterGone) }

// CheckCluster refuses an `up` or a refresh in another cluster than the install's.
func (in Install) CheckCluster() error {
	if reason := in.WhyAnotherCluster(); reason != "" && !ClusterIsGone() {
		return RefuseCluster(reason, "pulumi up --refresh")
	}
	return nil
}

// RefuseCluster adds to the reason why this is the wrong cluster what to do about it.
func RefuseCluster(reason, command string) error {
	return fmt.Errorf("%s\nNothing has changed. Point the kubeconfig at the install's cluster, and run the command again. If that "+
		"cluster or the install is gone for good, run `%s=%s %s`", reason, allow.Variable, allow.ClusterGone, command)
}
