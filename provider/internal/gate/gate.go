// Package gate holds the resources that stand between the phases of an install and wait, check,
// refuse and delete.
//
// A gate runs when it is created, when its arguments change, and when the cluster is no longer as it left it.
package gate

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/helm"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/holders"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/loadbalancer"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Shared is what every gate is given. A change here is seldom a reason to run, but the engine records it,
// so that a delete, which runs without the program, has the latest.
type Shared struct {
	Connection *kube.Connection `json:"connection"`
	Settings   Settings         `json:"settings"`
	// Install is nil while any part of it is unknown.
	Install *Guarded `json:"install"`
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
	Access   string           `json:"access,omitempty"`
	Versions install.Versions `json:"versions,omitzero"`
	// Replicas is the number of pods, or 0 under an autoscaler.
	Replicas int64 `json:"replicas,omitempty"`
	// MakesIAM says that the pods' role or association is the component's, and so may be too new to work.
	MakesIAM bool `json:"makesIam,omitempty"`
	// DefaultProvider says that the program passes no Kubernetes provider. Releases before 0.4.0 did not store it.
	DefaultProvider bool `json:"defaultProvider,omitempty"`
	// AfterCRDs says that the component depends on resources that may bring CRDs.
	AfterCRDs bool             `json:"afterCrds,omitempty"`
	Identity  install.Identity `json:"identity,omitzero"`
	// Attempt is the preflight gate's count of attempts at an adoption. Each runs every gate again.
	Attempt int `json:"attempt,omitempty"`
	// Recipe is for the preflight gate, whose delete may hand the install over.
	Recipe helm.Recipe `json:"recipe,omitzero"`
	// CRDs is for the gates that apply the chart's.
	CRDs CRDSettings `json:"crds,omitzero"`
}

// Allowance returns the input allow. Only a preview may leave the refusing to a later run.
func (s Settings) Allowance(preview bool) install.Allow {
	return install.Allow{Listed: s.Allow, Unknown: s.AllowUnknown && preview}
}

// Guarded is the install that a gate guards.
type Guarded struct {
	// ID is the preflight gate's resource ID, and Cluster its output. That gate itself is given neither.
	ID      string    `json:"id"`
	Cluster types.UID `json:"cluster,omitempty"`
	manifest.Names
	manifest.Scope
	install.Claim
	Teardown holders.Settings `json:"teardown"`
}

// manifest returns those facts of the install that the gates share.
func (in Guarded) manifest() manifest.Install {
	out := manifest.Install{Names: in.Names, Scope: in.Scope}
	for _, e := range in.Entries {
		if e.Phase() == manifest.PhaseWebhooks {
			out.Webhooks = append(out.Webhooks, e.Ref)
		}
	}
	return out
}

// Outputs are what the gates return.
type Outputs struct {
	// Recorded says that the preflight gate keeps a record of the install.
	Recorded bool `json:"recorded,omitempty"`
	// Cluster is the UID of kube-system in the cluster that has that record.
	Cluster types.UID `json:"cluster,omitempty"`
	// Standing lists the entries of allow that the preflight gate has taken up, for a run that passes over it.
	Standing []string `json:"standing,omitempty"`
	// FirstRole is the location of the first role that the component made; see component/iam/location.go.
	FirstRole install.RoleLocation `json:"firstRole,omitzero"`
	// Attempts counts the attempts at an adoption.
	Attempts int `json:"attempts,omitempty"`
	// Certificates counts the certificates that the install has had.
	Certificates int `json:"certificates,omitempty"`
	// Revision counts the changes for which the trust gate may have edited the live webhooks.
	Revision int `json:"revision,omitempty"`
	// Rollouts counts the runs of the rollout gate.
	Rollouts int `json:"rollouts,omitempty"`
	// Applied lists the gate's CRDs as it left them.
	Applied []Applied `json:"applied,omitempty"`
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
	// downTo is the earliest phase that the gate's delete removes.
	downTo manifest.Phase
	// keeps says that it removes nothing at all, and that of the install it knows only the ID.
	keeps bool
	// waits says that a failure is recorded as unfinished, so that the next `up` waits again.
	waits bool
	// previews says that pass runs at preview too, where it changes nothing.
	previews bool
	// movesWithCluster says that the gate is replaced when the install moves to another cluster.
	movesWithCluster bool

	// plan, if there is one, works out the outputs with no cluster. now is nil if it is unknown, and
	// old in a create. Nil outputs are unknown.
	plan func(now, old *A, before Outputs) (*Outputs, error)
	pass func(ctx context.Context, r *run, now A, old *A) error
	// reruns, if there is one, says whether a change outside the arguments is a reason to run.
	reruns func(old, now Shared, before Outputs) bool
	// compare, if there is one, says whether the cluster calls for a run though the arguments are the same.
	compare func(ctx context.Context, r *run, now A) (Verdict, error)
	// alarms, if there is one, is like compare, but is asked even of a gate that will run anyway, since it has things to name.
	alarms func(ctx context.Context, r *run) (raised bool, err error)
	// refresh, if there is one, names the objects that have drifted, so that the next `up` runs the gate.
	refresh func(ctx context.Context, r *run) ([]string, error)
}

// A run is one operation of a gate on a cluster.
type run struct {
	*kube.Client
	Guarded
	Settings
	// former is what the gate was given at its last run.
	former           Shared
	session          *Session
	stack            install.Stack
	preview, created bool
	// refreshed says that the command has --refresh.
	refreshed bool
	// before are the outputs of the last run, and outputs those of this one.
	before  Outputs
	outputs *Outputs
}

func (r *run) timeout() time.Duration { return time.Duration(r.ReadyTimeoutSeconds) * time.Second }
