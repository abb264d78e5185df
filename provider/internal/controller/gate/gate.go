// Package gate holds the resources that stand between the phases of an install and wait, check,
// refuse and delete.
//
// A gate runs when it is created, when its arguments change, and when the cluster is no longer as it left it.
package gate

import (
	"cmp"
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption/helm"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/loadbalancer"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown/holders"
)

// ByType holds the gates, and the notes, which do nothing.
var ByType = map[string]Gate{
	Preflight.Type: Preflight, Trust.Type: Trust, Rollout.Type: Rollout, Admission.Type: Admission, CRD.Type: CRD, GatewayAPI.Type: GatewayAPI,
	iam.AttachmentsType: note{}, adoption.NoteType: note{},
}

// Shared is the inputs that every gate is given. A change here is seldom a reason to run. The engine still records it,
// so that a delete, which runs without the program, has the latest inputs.
type Shared struct {
	Connection *kube.Connection `json:"connection"`
	Settings   Settings         `json:"settings"`
	// Install is nil while any part of it is unknown.
	Install *Install `json:"install"`
}

// Settings change how a gate works.
type Settings struct {
	Adopt               bool     `json:"adopt,omitempty"`
	ReadyTimeoutSeconds int64    `json:"readyTimeoutSeconds,omitempty"`
	Allow               []string `json:"allow,omitempty"`
	// AllowUnknown says that a preview does not know all of Allow.
	AllowUnknown bool   `json:"allowUnknown,omitempty"`
	AWSCheck     string `json:"awsCheck,omitempty"`
	// Access is a digest of the inputs that decide what the pods may do in AWS.
	Access   string            `json:"access,omitempty"`
	Versions adoption.Versions `json:"versions,omitzero"`
	// Replicas is the number of pods, or 0 under an autoscaler.
	Replicas int64 `json:"replicas,omitempty"`
	// MakesIAM says that the pods' role or association is the component's, and so may be too new to work.
	MakesIAM bool `json:"makesIam,omitempty"`
	// DefaultProvider says that the program passes no Kubernetes provider. Releases before 0.4.0 did not store it.
	DefaultProvider bool `json:"defaultProvider,omitempty"`
	// AfterCRDs says that the component depends on resources that may bring CRDs.
	AfterCRDs bool         `json:"afterCrds,omitempty"`
	Identity  iam.Identity `json:"identity,omitzero"`
	// Attempt is the preflight gate's count of attempts at an adoption. Each runs every gate again.
	Attempt int `json:"attempt,omitempty"`
	// Recipe is for the preflight gate, whose delete may hand the install over.
	Recipe helm.Recipe `json:"recipe,omitzero"`
	// CRDs is for the gates that apply the chart's.
	CRDs CRDSettings `json:"crds,omitzero"`
}

// Install is the install that a gate belongs to. The preflight gate is given neither its ID nor its cluster, which are that gate's results.
type Install struct {
	ownership.Subject
	Teardown holders.Settings `json:"teardown"`
}

// Outputs are what the gates return.
type Outputs struct {
	// Recorded says that the preflight gate keeps a record of the install.
	Recorded bool `json:"recorded,omitempty"`
	// Cluster is the UID of kube-system in the cluster that has that record.
	Cluster types.UID `json:"cluster,omitempty"`
	// PreviousAllowEntries are those of the preflight gate's last run, for a later run that leaves that gate out.
	PreviousAllowEntries []string `json:"standing,omitempty"`
	// FirstRole is the location of the first role that the component made; see iam/location.go.
	FirstRole iam.RoleLocation `json:"firstRole,omitzero"`
	// Attempts counts the attempts at an adoption.
	Attempts int `json:"attempts,omitempty"`
	// Certificates counts the certificates that the install has had.
	Certificates int `json:"certificates,omitempty"`
	// Revision counts the changes for which the trust gate may have edited the live webhooks.
	Revision int `json:"revision,omitempty"`
	// Rollouts counts the runs of the rollout gate.
	Rollouts int `json:"rollouts,omitempty"`
	// Applied lists the gate's CRDs as it left them.
	Applied []crd.Applied `json:"applied,omitempty"`
	// Kept says that the gate has left a newer CRD in place of the chart's.
	Kept bool `json:"kept,omitempty"`
	// Address is that of a LoadBalancer.
	Address *loadbalancer.Address `json:"address,omitempty"`
	// CABundle and ExpiresAt describe the certificate that cert-manager issued.
	CABundle  string `json:"caBundle,omitempty"`
	ExpiresAt string `json:"expiresAt,omitempty"`
}

// Kind is one type of gate. A is its arguments, which the registering side and the running side share.
type Kind[A any] struct {
	Type, Suffix string
	reasons      reasons
	// earliestPhase is the earliest phase that the gate's delete removes.
	earliestPhase manifest.Phase
	// deletesNothing says that its delete does nothing. Of the install, such a gate is given only the ID.
	deletesNothing bool
	// waits says that a failure is recorded as unfinished, so that the next `up` waits again.
	waits bool
	// previews says that pass runs at preview too, where it changes nothing.
	previews bool
	// movesWithCluster says that the gate is replaced when the install moves to another cluster.
	movesWithCluster bool

	// plan, if there is one, works out the outputs with no cluster. now is nil if it is unknown, and
	// old in a create. Nil outputs are unknown.
	plan func(now, old *A, before Outputs) (*Outputs, error)
	pass func(ctx context.Context, op *operation, now A, old *A) error
	// reruns, if there is one, says whether a change outside the arguments is a reason to run.
	reruns func(old, now Shared, before Outputs) bool
	// compare, if there is one, says whether the cluster calls for a run though the arguments are the same.
	compare func(ctx context.Context, op *operation, now A) (Verdict, error)
	// alarms, if there is one, is like compare, but is asked even of a gate that will run anyway, since it has things to name.
	alarms func(ctx context.Context, op *operation) (raised bool, err error)
	// refresh, if there is one, names the objects that have drifted, so that the next `up` runs the gate.
	refresh func(ctx context.Context, op *operation) ([]string, error)
}

// An operation is one call to a gate, on the cluster of that gate's inputs.
type operation struct {
	*kube.Client
	Install
	Settings
	// former is what the gate was given at its last run.
	former Shared
	run    *Run
	// checkup is the one that the run had when the operation began.
	checkup *checkup
	preview bool
	// retargeted says that the program has given the Kubernetes provider another kubeconfig or context.
	retargeted bool
	// before are the outputs of the gate's last run, and outputs those of this one.
	before  Outputs
	outputs *Outputs
}

// connect returns an operation for a gate's inputs. With shortTimeout its client soon gives up on a cluster that does not answer.
func (r *Run) connect(inputs Shared, preview, shortTimeout bool, log kube.Logger) (*operation, error) {
	c, err := kube.Connect(inputs.Connection.Target, shortTimeout, log)
	if err != nil {
		return nil, err
	}
	c.Labels = r.Labels
	op := &operation{Client: c, Install: *cmp.Or(inputs.Install, &Install{}), Settings: inputs.Settings, former: inputs, run: r, preview: preview}
	r.checkup.CompareAndSwap(nil, &checkup{})
	op.checkup = r.checkup.Load()
	op.Previous, op.MayTakeOver, op.Identity.Created = new(op.Names), op.Adopt, op.MakesIAM
	return op, nil
}

func (op *operation) timeout() time.Duration {
	return time.Duration(op.ReadyTimeoutSeconds) * time.Second
}

// warn prints each warning once in a run.
func (op *operation) warn(warnings ...string) {
	for _, warning := range warnings {
		if op.run.firstTime(warning) {
			op.Log.Warn(warning)
		}
	}
}

// A refusal is a check's verdict, as opposed to a failure to run the check.
type refusal struct{ error }

// refuse marks the result of a check as a refusal. It returns nil for nil.
func refuse(verdict error) error {
	if verdict == nil {
		return nil
	}
	return refusal{verdict}
}

func isRefusal(err error) bool { return errors.As(err, &refusal{}) }
