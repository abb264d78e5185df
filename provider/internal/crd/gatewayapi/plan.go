package gatewayapi

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// Plan is what to do about a cluster's CRDs.
type Plan struct {
	Apply []CRD
	// Kept has a line for each live CRD that is left as it is, with the reason.
	Kept []string
	// Result is what the cluster will have once the plan is applied.
	Result []CRD
}

// Plan reads the CRDs and compares them with the cluster's. It fails if the controller could not
// serve Gateways with the result.
func (s Source) Plan(ctx context.Context, log func(string), controller string, live []CRD) (Plan, error) {
	// A cluster on the experimental channel stays on it. The standard channel would drop fields that the cluster's
	// objects may use, and versions that the old pods still watch.
	if s.Path == "" && slices.ContainsFunc(live, func(crd CRD) bool { return crd.Spec.Group == group && crd.channel() == experimental }) {
		s = release(s.Version, experimental)
	}
	raw, err := s.Read(ctx, log)
	if err != nil {
		return Plan{}, err
	}
	ours, err := parse(raw)
	if err != nil {
		return Plan{}, err
	}
	p := merge(live, ours)
	// The chart's own CRDs do not count here, because they may be applied later in the run.
	missing := slices.DeleteFunc(Lacks(controller, p.Result).Missing(), func(name string) bool { return strings.Contains(name, lbc.GatewayAWSGroup) })
	if len(missing) == 0 {
		return p, nil
	}
	needs, _ := gatewayNeeds(controller)
	fault := fmt.Sprintf("the CRDs would not serve %s, so the controller would switch its Gateway support off; "+
		"it needs the %s channel of Gateway API %s", strings.Join(missing, ", "), needs.Channel, needs.BuiltAgainst)
	return p, problem.New(input, "%s", strings.Join(append([]string{fault}, p.Kept...), "\n  "))
}

func merge(live, ours []CRD) Plan {
	p := Plan{Result: slices.Clone(live)}
	for _, crd := range ours {
		i := slices.IndexFunc(live, func(other CRD) bool { return other.Name == crd.Name })
		if i < 0 {
			p.Apply, p.Result = append(p.Apply, crd), append(p.Result, crd)
		} else if reason := reasonToKeep(live[i], crd); reason != "" {
			p.Kept = append(p.Kept, crd.Name+" is left as it is: "+reason)
		} else {
			p.Apply, p.Result[i] = append(p.Apply, crd), crd
		}
	}
	return p
}

// reasonToKeep says why a live CRD must not be replaced by ours. It returns "" if the CRD may be replaced.
func reasonToKeep(live, ours CRD) string {
	if _, err := semver.NewVersion(live.release()); err != nil {
		return "its bundle-version is not a release number, so it may be newer"
	}
	switch {
	case older(ours.release(), live.release()):
		return live.release() + " is newer than " + ours.release()
	case live.channel() == experimental && ours.channel() != experimental:
		return "it is from the experimental channel, which has more fields"
	// From 1.5 on, upstream's admission policy refuses a move from the standard channel to the experimental one.
	case live.channel() == standard && ours.channel() == experimental && !older(live.release(), "1.5.0-0"):
		return "it is from the standard channel, and is not moved to the experimental one"
	}
	if dropped := manifest.DroppedVersion(live.Status.StoredVersions, ours.versionNames()); dropped != "" {
		return "objects may be stored as " + dropped + ", which " + ours.release() + " lacks; migrate them first"
	}
	return ""
}
