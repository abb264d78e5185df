package rendercheck

import (
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Invocation is how a Deployment runs the controller.
type Invocation struct {
	// Container keeps its marks.
	Container manifest.Object
	// Flags holds the known flags by name, without dashes.
	Flags map[string]prop.Value[string]
	// Repository and Tag are the image's. Tag has no digest.
	Repository, Tag string
}

// Command reads a Deployment, rendered or live.
func Command(deployment manifest.Object) Invocation {
	var first Invocation
	for i, container := range deployment.Items("spec", "template", "spec", "containers") {
		in := invocation(container)
		if in.Flags["cluster-name"].Set {
			return in
		}
		// At a preview the cluster's name may be unknown, but then the chart's container is the only one.
		if i == 0 {
			first = in
		}
	}
	return first
}

func invocation(container manifest.Object) Invocation {
	in := Invocation{Container: container, Flags: map[string]prop.Value[string]{}}
	args, _ := container["args"].([]any)
	for i, leaf := range args {
		arg := prop.Leaf[string](leaf)
		name, value, joined := strings.Cut(arg.V, "=")
		name, isFlag := strings.CutPrefix(name, "--")
		if !joined {
			value = "true"
			if next := prop.Leaf[string](prop.At(args, i+1)).V; next != "" && !strings.HasPrefix(next, "-") {
				value = next
			}
		}
		if arg.V = value; isFlag {
			in.Flags[name] = arg
		}
	}
	in.Repository, _, _ = strings.Cut(prop.Leaf[string](container["image"]).V, "@")
	if i := strings.LastIndexAny(in.Repository, ":/"); i >= 0 && in.Repository[i] == ':' {
		in.Repository, in.Tag = in.Repository[:i], in.Repository[i+1:]
	}
	return in
}

// release returns the controller's version if the tables cover it. Any other tag may be a newer
// controller or a build of the user's own.
func (in Invocation) release() *semver.Version {
	v, err := semver.StrictNewVersion(strings.TrimPrefix(in.Tag, "v"))
	if err != nil || v.Prerelease() != "" || v.LessThan(semver.MustParse(oldestKnown)) || v.GreaterThan(semver.MustParse(newestKnown)) {
		return nil
	}
	return v
}

// covers takes a controller that the tables do not know for the newest one that they do.
func (s span) covers(release *semver.Version) bool {
	if release == nil {
		return s.until == ""
	}
	return (s.since == "" || !release.LessThan(semver.MustParse(s.since))) && (s.until == "" || release.LessThan(semver.MustParse(s.until)))
}
