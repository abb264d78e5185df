package install

import (
	"os"

	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/allow"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/helm"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/holders"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Command is what a run is about to do. A `pulumi up` goes through Register, Compare, Up, Write and Finish.
type Command int

// The commands.
const (
	// Register asks under which names the component's resources are in state. It comes before any
	// of them is registered, so it knows nothing of the Stack.
	Register Command = iota
	// Compare asks whether inputs that have not changed leave Up anything to do.
	Compare
	// Depart asks the cluster that a move leaves whether its controller can do without its role.
	Depart
	// Up judges a change, at preview too, and begins it.
	Up
	// Write judges one step of a change that has begun, at preview too.
	Write
	// Recreate asks whether an object that stands in the way of its own create may be deleted.
	Recreate
	// Finish ends an `up` whose pods serve.
	Finish
	// Abort asks what to undo when a step of an `up` has failed.
	Abort
	// Refresh asks whether the cluster is the one that the state is about.
	Refresh
	// Destroy is the delete of one gate, at `pulumi destroy` or when the component is removed.
	Destroy
)

// Request is all that Decide knows besides the cluster.
type Request struct {
	Command Command
	Preview bool
	Stack
	Change
	Overrides

	// Steps are those that an `up` has come to, the one at hand last. A flag may have left any out.
	Steps []Step
	// Judged says that Up or Write has passed the very outcome that the steps lead to.
	Judged bool
	// Blocker is the object that Recreate is about.
	Blocker manifest.Ref
	// Leaver is the gate that Destroy is about.
	Leaver Leaver
}

// Stack is what Pulumi's state remembers of the install.
type Stack struct {
	// ID is the resource ID of the preflight gate, so only one stack has it. A first preview has none.
	ID string
	// Cluster is the UID of kube-system where the install was made. It is empty for a new install,
	// and in a state that is older than 0.3.0.
	Cluster types.UID
	// Was holds the names of the last `up`, and is nil for a new install.
	Was *manifest.Names
	// WasRendered is what the inputs of the last `up` gave, and is nil for a new install.
	WasRendered *Rendered
	// Standing lists the entries of allow that the last `up` had, and LastTeardown is its policy.
	Standing     []string
	LastTeardown holders.Settings
	// LastRole is the location of the role that the last `up` asked for.
	LastRole RoleLocation
	// Retargeted says that the program has given the Kubernetes provider another kubeconfig or context.
	Retargeted bool
	// Unretained says that Pulumi deletes the objects itself, and that the install has no record.
	Unretained bool
}

// Change is what the inputs ask for.
type Change struct {
	Install manifest.Install
	Claim   Claim
	CRDs    []manifest.CRD
	// Controller is the new pods' version, and Replicas their number, or 0 under an autoscaler.
	Controller string
	Replicas   int64
	Settings   risk.Settings
	GatewayAPI *gatewayapi.Source
	// AfterCRDs says that the component depends on resources that may bring CRDs which a preview does not find.
	AfterCRDs bool
	Adopt     bool
	Takeover  Takeover
	Identity  Identity
	// Recipe is for a hand-over, and only the preflight gate has it.
	Recipe   helm.Recipe
	Allow    Allow
	Versions Versions
	Teardown holders.Settings
}

// Overrides hold for one run.
type Overrides struct {
	// AllowedOnce and Policy come from the environment.
	AllowedOnce []string
	Policy      string
	// ProgramTeardown is the input teardown, if the program has run before a delete.
	ProgramTeardown *holders.Settings
}

// FromEnvironment reads the variables that override the inputs.
func FromEnvironment() Overrides {
	return Overrides{
		AllowedOnce: allow.FromEnvironment(),
		Policy:      os.Getenv(holders.EnvPolicy),
	}
}

// Leaver is a gate that is being deleted. Each removes all that was made after it, so the first to
// go does the work of those that a failed `up` never made.
type Leaver struct {
	Type, ID string
	// DownTo is the earliest phase that it removes.
	DownTo manifest.Phase
}

// was returns the names under which the controller runs now.
func (req Request) was() manifest.Names {
	if req.Was != nil && !req.passed(manifest.PhaseDeployment) {
		return *req.Was
	}
	return req.Install.Names
}
