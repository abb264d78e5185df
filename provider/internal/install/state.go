package install

import (
	"fmt"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/allow"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// State is how an install stands in a cluster. docs/architecture.md has what each command does in each.
type State string

// The states, in the order in which they are tested.
const (
	// Unknown is the state after any read has failed.
	Unknown State = "unknown"
	// AnotherCluster says that this is not the cluster that the stack installed into, or that nothing proves it.
	AnotherCluster State = "another cluster"
	// SomeoneElses says that another stack or tool has the install.
	SomeoneElses State = "someone else's"
	// BeingAdopted lasts from the first `up` with adopt until one finishes.
	BeingAdopted State = "being adopted"
	// Absent says that the cluster has neither the record nor an object of the install.
	Absent State = "absent"
	// Unrecorded says that the objects are the install's, and its record is missing.
	Unrecorded State = "unrecorded"
	// HalfRemoved lasts from the start of a teardown until an `up` or the teardown finishes.
	HalfRemoved State = "half removed"
	// HalfMade says that no `up` has finished yet.
	HalfMade State = "half made"
	// Ours is a working install.
	Ours State = "ours"
)

// situation is a request, a snapshot, and what the records make of the two.
type situation struct {
	Request
	cluster Snapshot
	// record is the install's own, or nil.
	record *Record
	// rivals are other installs' records that hold its objects, and superseded those that yield to it.
	rivals, superseded Records
}

func situationOf(req Request, cluster Snapshot) situation {
	s := situation{Request: req, cluster: cluster, record: cluster.Records.ByID(req.ID)}
	if req.Command == Register {
		s.record = cluster.Records.Of(req.Claim, req.Install.Names)
		if s.record != nil {
			s.ID = s.record.ID
		}
	}
	for _, other := range cluster.Records.Rivals(s.ID, req.Claim.Entries) {
		switch {
		case other.Unconfirmed, other.Released && req.Adopt && req.Command != Destroy:
			s.superseded = append(s.superseded, other)
		case s.record.Worked() && !other.Worked():
			// Before there was a lock, the loser of two first runs left its record too.
		default:
			s.rivals = append(s.rivals, other)
		}
	}
	return s
}

// identify names the state, and gives the reason.
func (s situation) identify() (State, string) {
	if s.cluster.Err != nil {
		return Unknown, "the cluster could not be read"
	}
	if reason := s.whyAnotherCluster(); reason != "" {
		return AnotherCluster, reason
	}
	deployment := s.Install.DeploymentRef()
	foreign := s.foreign()

	switch {
	case len(s.rivals) > 0:
		return SomeoneElses, "its objects belong to " + describe(s.rivals[0].owner())
	case s.record != nil && s.record.Adopting:
		return BeingAdopted, "an adoption has not finished"
	case len(foreign) > 0 && s.Adopt && s.Command != Destroy:
		return BeingAdopted, "adopt is set, and something else made its objects"
	case foreign[deployment] != nil:
		return SomeoneElses, "something else made " + deployment.String()
	case s.record == nil && len(s.claimed()) == len(foreign):
		return Absent, "the cluster has nothing of this install"
	case s.record == nil:
		return Unrecorded, "the cluster has its objects, and no record"
	case s.record.Leaving:
		return HalfRemoved, "a teardown has not finished"
	case !s.record.Worked():
		return HalfMade, "no `up` has finished"
	}
	return Ours, "its record proves its objects"
}

// whyAnotherCluster returns "" if this is the install's cluster, or may be taken for it.
func (s situation) whyAnotherCluster() string {
	const noSuchInstall = "this cluster has no such install: "
	switch {
	case s.clusterIsGone() && s.Command != Destroy && !s.Retargeted:
		return ""
	case s.Cluster != "" && s.Cluster != s.cluster.UID:
		return fmt.Sprintf(noSuchInstall+"the kubeconfig leads to %s, which is not the cluster that the stack installed into "+
			"(its kube-system has the UID %s, not %s)", s.cluster.Host, s.cluster.UID, s.Cluster)
	case s.Cluster != "" || s.record != nil:
		return ""
	}

	// The state does not say which cluster it is of, and no record does. Only the objects can.
	noRecord := noSuchInstall + s.cluster.Host + " has no record of it"
	running := s.cluster.Running
	podsMayBeOurs := running != nil && s.madeByThisStack(running) && len(s.rivals) == 0
	switch {
	case s.Was == nil:
		return ""
	case s.Unretained:
		// The first gate to go is the last that can stop Pulumi's own deletes.
		if s.Leaver.DownTo > manifest.PhaseWebhooks && s.runsForeignPods() {
			return noSuchInstall + "something else installed the controller of " + s.cluster.Host
		}
		return ""
	case s.Command == Destroy && podsMayBeOurs:
		return noRecord + ". If only the record was lost, `pulumi up` writes it again"
	case s.Command == Destroy, s.Retargeted && !podsMayBeOurs, len(s.foreign()) == len(s.claimed()):
		return noRecord
	}
	return ""
}

func (s situation) clusterIsGone() bool { return slices.Contains(s.AllowedOnce, allowClusterGone) }

func refuseWrongCluster(reason, command string) error {
	return fmt.Errorf("%s\nNothing has changed. Point the kubeconfig at the install's cluster, and run the command again. If that "+
		"cluster or the install is gone for good, run `%s=%s %s`", reason, allow.Variable, allowClusterGone, command)
}

// runsForeignPods reports whether the Deployment is still as another tool wrote it.
func (s situation) runsForeignPods() bool {
	return s.cluster.Running != nil && !manifest.Ours(s.cluster.Running)
}

// ownsPods reports whether the Deployment is proven to be the install's.
func (s situation) ownsPods() bool {
	return s.cluster.Running != nil && s.owns(s.Install.DeploymentRef(), s.cluster.Running)
}

// runs reports whether there is a Deployment that is not being deleted.
func (s situation) runs() bool {
	return s.cluster.Running != nil && s.cluster.Running.DeletionTimestamp == nil
}

// canBeHandedOver reports whether there is a controller that works, or has worked.
func (s situation) canBeHandedOver() bool {
	return s.runs() && (s.record == nil || s.record.Worked() || s.cluster.Running.Status.AvailableReplicas > 0)
}

// podsRemoved reports whether an earlier teardown has applied the policy, and then deleted the Deployment.
func (s situation) podsRemoved() bool { return s.record != nil && s.record.Leaving && !s.runs() }

// replaced reports whether another gate has taken the place of the one that is being deleted.
func (s situation) replaced() bool {
	if s.record == nil {
		return false
	}
	latest := s.record.Gates[s.Leaver.Type]
	return latest != "" && latest != s.Leaver.ID
}

// drift says how the cluster is no longer as the last `up` left it, in a way that Up must judge, or returns "".
func (s situation) drift() string {
	switch terminating := s.terminating(); {
	case s.record == nil && s.cluster.Running == nil && s.Preview:
		return ""
	case s.record == nil:
		return "the install's record is missing from the cluster"
	case s.Cluster != s.cluster.UID:
		return "the stack's state does not have this cluster's identity yet"
	case s.record.Endpoint.Source != s.Claim.Endpoint.Source:
		return "the Kubernetes provider reaches the cluster by another kubeconfig"
	case s.record.Unconfirmed, len(s.record.Consents) > 0:
		// The record keeps its consents until an `up` finishes the change that they allowed.
		return "the last `up` did not finish"
	case s.reversible():
		// Each attempt at an adoption starts afresh.
		return "the adoption has not finished"
	case len(terminating) > 0:
		return "these objects are being deleted:" + manifest.Listed(terminating)
	case s.foreign()[s.Install.DeploymentRef()] != nil:
		return "something else has written " + s.Install.DeploymentRef().String()
	}
	return ""
}
