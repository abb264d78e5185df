// Package ownership says which cluster an install is in, and which of that cluster's objects are the install's.
//
// Pulumi never deletes the component's objects: two of its resources can stand for one object, and deleting the old one
// would delete what the new one owns. The plugin deletes them itself, and only with proof.
package ownership

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Subject is the install that a run is about, as the program and the stack's state describe it.
// Its JSON form is a stored format.
type Subject struct {
	// ID is the resource ID of the preflight gate, so only one stack has it. A first preview has none.
	ID string `json:"id"`
	// Cluster is the UID of kube-system where the install was made. It is empty for a new install,
	// and in a state that is older than 0.3.0.
	Cluster types.UID `json:"cluster,omitempty"`
	manifest.Names
	manifest.Scope
	Claim

	// Previous has the names under which the controller runs now. It is nil for a new install.
	Previous *manifest.Names `json:"-"`
	// MayTakeOver says that the user lets the install take the objects of another tool, or of a stack that has released them.
	MayTakeOver bool `json:"-"`
}

// Manifest describes the install to the packages that check its pods and its webhooks.
func (s Subject) Manifest() manifest.Install {
	webhooks := slices.DeleteFunc(Refs(s.Entries), func(ref manifest.Ref) bool { return ref.Phase() != manifest.PhaseWebhooks })
	return manifest.Install{Names: s.Names, Scope: s.Scope, Webhooks: webhooks}
}

// RunningNames returns the names under which a controller of this install would be running now.
func (s Subject) RunningNames() manifest.Names { return *cmp.Or(s.Previous, &s.Names) }

// Wants reports whether the inputs give an object. The Secret under the chart's name is never wanted:
// it only stands for the Secrets of the certificates.
func (s Subject) Wants(ref manifest.Ref) bool {
	return !ref.Same(s.SecretRef()) && slices.ContainsFunc(Refs(s.Entries), ref.Same)
}

// Install is a Subject in a cluster at one moment.
type Install struct {
	Subject
	Snapshot
	// Record is the install's own, or nil.
	Record *Record
	// Rivals are other installs' records that list objects of this one. Superseded are those that yield to it.
	Rivals, Superseded Records
}

// Identify finds an install's record, and the records of its rivals, in a snapshot.
func Identify(subject Subject, snapshot Snapshot) Install {
	in := Install{Subject: subject, Snapshot: snapshot, Record: snapshot.Records.ByID(subject.ID)}
	for _, other := range snapshot.Records.Rivals(subject.ID, subject.Entries) {
		switch {
		case other.Unconfirmed, other.Released && subject.MayTakeOver:
			in.Superseded = append(in.Superseded, other)
		case in.Record.Worked() && !other.Worked():
			// Release 0.2.0 had no lock, so the loser of two first runs left a record too.
		default:
			in.Rivals = append(in.Rivals, other)
		}
	}
	return in
}

// IsHere reports whether this is the install's cluster, and no other stack or tool has the controller.
func (in Install) IsHere() bool {
	return in.WhyAnotherCluster() == "" && len(in.Rivals) == 0 && in.Foreign()[in.DeploymentRef()] == nil
}

// RunsForeignPods reports whether the Deployment is still as another tool wrote it.
func (in Install) RunsForeignPods() bool {
	return in.Running != nil && !manifest.Ours(in.Running)
}

// OwnsPods reports whether the Deployment is proven to be the install's.
func (in Install) OwnsPods() bool {
	return in.Running != nil && in.Owns(in.DeploymentRef(), in.Running)
}

// Runs reports whether there is a Deployment that is not being deleted.
func (in Install) Runs() bool {
	return in.Running != nil && in.Running.DeletionTimestamp == nil
}

// OtherControllers returns the Deployments of the cluster's other controllers. The install's own
// second Deployment, which an unfinished change of its name leaves, is not among them.
func (in Install) OtherControllers(ctx context.Context, c *kube.Client) ([]*appsv1.Deployment, error) {
	all, err := c.Controllers(ctx, in.RunningNames().DeploymentRef())
	return slices.DeleteFunc(all, in.isRecordedDeployment), err
}

func (in Install) isRecordedDeployment(d *appsv1.Deployment) bool {
	ref := in.DeploymentRef().Named(d.Namespace, d.Name)
	return in.Record != nil && in.Record.Entry(ref) != nil && in.Owns(ref, d)
}

// Drift says why the preflight gate must run although its inputs are the same, or returns "".
// crds are the CRDs that the install needs.
func (in Install) Drift(crds []manifest.Ref, preview bool) string {
	switch terminating := in.terminating(crds); {
	case in.CheckCluster() != nil:
		return in.WhyAnotherCluster()
	case len(in.Rivals) > 0:
		return "its objects belong to " + Describe(in.Rivals[0].owner())
	case in.Foreign()[in.DeploymentRef()] != nil:
		return "something else has written " + in.DeploymentRef().String()
	case in.Record == nil && in.Running == nil && preview:
		return ""
	case in.Record == nil:
		return "the install's record is missing from the cluster"
	case in.Cluster != in.UID:
		return "the stack's state does not have this cluster's identity yet"
	case in.Record.Endpoint.Source != in.Endpoint.Source:
		return "the Kubernetes provider reaches the cluster by another kubeconfig"
	case in.Record.Unconfirmed, len(in.Record.Consents) > 0:
		// The record keeps its consents until an `up` finishes the change that they allowed.
		return "the last `up` did not finish"
	case len(terminating) > 0:
		return "these objects are being deleted:" + manifest.Listed(terminating)
	}
	return ""
}
