package install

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
	// Adopts says that the `up` may be an attempt at an adoption, and Record is that of an earlier attempt, or nil.
	Adopts bool
	Record *Record
	// Displaced is the record's, once its adoption has finished.
	Displaced []string
	// Released says that another stack has given the objects up.
	Released bool
}

func (s situation) planPlacement() (Plan, error) {
	record := cmp.Or(s.record, &Record{Endpoint: s.Claim.Endpoint})
	p := Placement{
		FormerOwners: slices.DeleteFunc(slices.Clone(record.Owners), func(urn string) bool { return urn == s.Claim.Owner }),
		Moving:       record.Moves(s.Claim),
		NewEndpoint:  s.Claim.Endpoint.Replaces(record.Endpoint),
		FormerSource: record.Endpoint.Source,
		Released:     slices.ContainsFunc(s.cluster.Records.Rivals("", s.Claim.Entries), func(r *Record) bool { return r.Released }),
	}
	p.Imports = s.Adopt || record.Leaving || p.Moving
	p.Adopts = s.adopts() || record.Adopting || s.Adopt && p.Released
	if record.Adopting {
		p.Record = s.record
	} else {
		p.Displaced = record.Displaced
	}

	plan := Plan{Placement: p}
	if s.record != nil && record.owner() != s.Claim.Owner && s.replacementUnderway() {
		// The engine follows an alias from only one of two resources of a name, and writes a state that it then refuses to read.
		return plan, fmt.Errorf("the component cannot be renamed or moved yet: its last `up` replaced the certificate or the role and "+
			"did not finish, and Pulumi would corrupt the stack's state. Nothing has changed. Run `pulumi up` under the name %q "+
			"until it passes, and rename the component in the next", resource.URN(record.owner()).Name())
	}
	return plan, nil
}

// replacementUnderway reports whether the state may hold both a resource and the one that it replaces.
func (s situation) replacementUnderway() bool {
	certificates, _ := s.removals(s.certificates(s.Claim.Entries))
	roles := map[string]bool{}
	for _, pod := range s.cluster.Pods {
		roles[pod.Annotations[manifest.AnnotationPodRole]] = true
	}
	return len(certificates) > 1 || len(roles) > 1
}
