package gatewayapi

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// Plan is what to do about a cluster's CRDs.
type Plan struct {
	Apply []CRD
	// Kept says, for each live CRD that stays as it is, why.
	Kept []string
	// Result is the cluster's CRDs afterwards.
	Result []CRD
}

// Plan reads the CRDs and compares them with the cluster's. It fails if the controller could not
// serve Gateways with the result.
func (s Source) Plan(ctx context.Context, log func(string), controller string, live []CRD) (Plan, error) {
	raw, err := s.following(live).Read(ctx, log)
	if err != nil {
		return Plan{}, err
	}
	ours, err := Parse(raw)
	if err != nil {
		return Plan{}, err
	}
	p := merge(live, ours)
	// The chart's own CRDs may be yet to come.
	missing := slices.DeleteFunc(Lacks(controller, p.Result).Missing(), func(name string) bool { return strings.Contains(name, " "+awsGroup+"/") })
	if len(missing) == 0 {
		return p, nil
	}
	n, _ := gatewayNeeds(controller)
	return p, problem.New(input, "%s", strings.Join(append([]string{fmt.Sprintf(
		"the CRDs would not serve %s, so the controller would switch its Gateway support off; it needs the %s channel of Gateway API %s",
		strings.Join(missing, ", "), n.Channel, n.BuiltAgainst)}, p.Kept...), "\n  "))
}

// following keeps a cluster on the experimental channel. The standard one would drop fields that
// its objects may use, and versions that the old pods still watch.
func (s Source) following(live []CRD) Source {
	if s.Path == "" && slices.ContainsFunc(live, func(crd CRD) bool { return crd.Spec.Group == group && crd.channel() == experimental }) {
		return release(s.Version, experimental)
	}
	return s
}

func merge(live, ours []CRD) Plan {
	p := Plan{Result: slices.Clone(live)}
	for _, crd := range ours {
		i := slices.IndexFunc(live, func(other CRD) bool { return other.Name == crd.Name })
		if i < 0 {
			p.Apply, p.Result = append(p.Apply, crd), append(p.Result, crd)
		} else if reason := keep(live[i], crd); reason != "" {
			p.Kept = append(p.Kept, crd.Name+" is left as it is: "+reason)
		} else {
			p.Apply, p.Result[i] = append(p.Apply, crd), crd
		}
	}
	return p
}

// keep says why a live CRD must not be replaced by ours, if it must not.
func keep(live, ours CRD) string {
	if _, err := semver.NewVersion(live.release()); err != nil {
		return "it is of no numbered release, and may be newer"
	}
	switch {
	case older(ours.release(), live.release()):
		return live.release() + " is newer than " + ours.release()
	case live.channel() == experimental && ours.channel() != experimental:
		return "it is of the experimental channel, which has more fields"
	// From 1.5 on, upstream's admission policy refuses this.
	case live.channel() == standard && ours.channel() == experimental && !older(live.release(), "1.5.0-0"):
		return "it is of the standard channel, and is not moved to the experimental one"
	}
	if dropped := manifest.DroppedVersion(live.Status.StoredVersions, ours.versionNames()); dropped != "" {
		return "objects may be stored as " + dropped + ", which " + ours.release() + " lacks; migrate them first"
	}
	return ""
}
