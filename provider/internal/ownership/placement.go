package ownership

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Placement says how to register the component's resources, so that Pulumi takes each for the one
// that its state or the cluster has.
type Placement struct {
	// FormerOwners are the URNs that the component has had.
	FormerOwners []string
	// Imports says that objects may be in the cluster without being in the state.
	Imports bool
	// Moving says that the Kubernetes provider takes the cluster for a new one, and would create each
	// object again. NewEndpoint says that this run is the first to find that.
	Moving, NewEndpoint bool
	// FormerSource is where the provider's kubeconfig came from at the last `up`.
	FormerSource string
	// Released says that another stack has given the objects up.
	Released bool
}

// ByClaim identifies the install by its component's URN and its objects. That is for the component,
// which registers its resources before the engine has told it the install's ID.
func (in Install) ByClaim() Install {
	in.ID = cmp.Or(in.Records.Of(in.Claim, in.Names), &Record{}).ID
	return Identify(in.Subject, in.Snapshot)
}

// Place returns the Placement, and refuses a rename that would corrupt the stack's state.
func (in Install) Place() (Placement, error) {
	record := cmp.Or(in.Record, &Record{Endpoint: in.Endpoint})
	if in.Record != nil && record.owner() != in.Owner && in.replacementUnderway() {
		// The engine follows an alias from only one of two resources of a name, and writes a state that it then refuses to read.
		return Placement{}, fmt.Errorf("the component cannot be renamed or moved yet: its last `up` replaced the certificate or the role and "+
			"did not finish, and Pulumi would corrupt the stack's state. Nothing has changed. Run `pulumi up` under the name %q "+
			"until it passes, and rename the component in the next", resource.URN(record.owner()).Name())
	}
	return Placement{
		FormerOwners: slices.DeleteFunc(slices.Clone(record.Owners), func(urn string) bool { return urn == in.Owner }),
		Imports:      in.MayTakeOver || record.Leaving || record.Moves(in.Claim),
		Moving:       record.Moves(in.Claim),
		NewEndpoint:  in.Endpoint.Replaces(record.Endpoint),
		FormerSource: record.Endpoint.Source,
		Released:     in.IsReleased(),
	}, nil
}

// IsReleased reports whether a stack whose record lists any of the install's objects has given them up.
func (in Install) IsReleased() bool {
	return slices.ContainsFunc(in.Records.Rivals("", in.Entries), func(r *Record) bool { return r.Released })
}

// replacementUnderway reports whether the state may hold both a resource and the one that it replaces.
func (in Install) replacementUnderway() bool {
	certificates, _ := in.Removals(in.Certificates(in.Entries))
	roles := map[string]bool{}
	for _, pod := range in.Pods {
		roles[pod.Annotations[manifest.AnnotationPodRole]] = true
	}
	return len(certificates) > 1 || len(roles) > 1
}
