package crd

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

type tree = map[string]any

// definition returns a CRD with one version and these fields. A field such as "mode=a" has that one choice.
func definition(version string, fields ...string) manifest.Object {
	properties := tree{}
	for _, field := range fields {
		name, choice, chosen := strings.Cut(field, "=")
		schema := tree{}
		if chosen {
			schema["enum"] = []any{choice}
		}
		properties[name] = tree{"items": schema}
	}
	return manifest.Object{
		"metadata": tree{"name": "things"}, "status": tree{"storedVersions": []any{version}},
		"spec": tree{"versions": []any{tree{"name": version, "schema": tree{"openAPIV3Schema": tree{"properties": properties}}}}},
	}
}

func release(version string) Release { return Release{App: "v" + version, Chart: version} }

// applied returns a definition as awslbc left it, if its manager is awslbc, or as that manager has changed it since.
func applied(o manifest.Object, r Release, manager string) manifest.Object {
	o = Stamped(o, r)
	o.Set([]any{tree{"manager": manager, "fieldsV1": tree{"f:spec": tree{"f:versions": tree{}}}}}, "metadata", "managedFields")
	return o
}

func TestAnOlderCRDNeverReplacesANewerOneUnlessAllowed(t *testing.T) {
	ours := Stamped(definition("v1", "a", "mode=x"), release("3.6.0"))
	same, more, fewer, other := definition("v1", "a", "mode=x"), definition("v1", "a", "b", "mode=x"), definition("v1", "a"), definition("v1", "a", "mode=y")
	for name, c := range map[string]struct {
		found Found
		// kept is part of the reason, or empty if ours is applied.
		kept string
	}{
		"none":                                {},
		"of an earlier chart":                 {found: Found{Live: applied(more, release("3.5.0"), "awslbc")}},
		"of this chart":                       {found: Found{Live: applied(same, release("3.6.0"), "awslbc")}},
		"of a later chart":                    {Found{Live: applied(fewer, release("3.7.0"), "awslbc")}, "later chart 3.7.0"},
		"of a later chart for one controller": {Found{Live: applied(same, Release{"v3.6.0", "3.6.1"}, "awslbc")}, "later chart 3.6.1"},
		"of a fork with its own numbers":      {found: Found{Live: applied(same, Release{"v3.5.0", "9.0.0"}, "awslbc")}},
		"upgraded by someone else since":      {Found{Live: applied(more, release("3.5.0"), "kubectl")}, "it has v1.b"},
		"unstamped, and the same":             {found: Found{Live: same}},
		"unstamped, with more fields":         {Found{more, release("3.5.0")}, "it has v1.b"},
		"as Helm left it long ago":            {found: Found{fewer, release("3.7.0")}},
		"different, under an older one":       {found: Found{other, release("3.5.0")}},
		"different, under a newer one":        {Found{other, release("3.7.0")}, "serves the later chart 3.7.0"},
		"different, and no other evidence":    {Found{Live: other}, "v1.mode[*]=y"},
	} {
		keep, notice := Decide(ours, c.found, false)
		assert.Equal(t, c.kept != "", keep, name)
		assert.Equal(t, c.kept != "", notice != "", name)
		assert.Contains(t, notice, c.kept, name)

		keep, notice = Decide(ours, c.found, true)
		assert.False(t, keep, name)
		assert.Contains(t, notice, c.kept, "what is allowed is still listed: %s", name)
	}
}

func TestACRDWhoseObjectsWouldBecomeUnreadableStaysEvenSo(t *testing.T) {
	keep, notice := Decide(Stamped(definition("v1beta1"), release("3.4.0")), Found{Live: definition("v1")}, true)
	assert.True(t, keep)
	assert.Contains(t, notice, "stored as v1")
}

func TestAChangeNamesBothReleasesAsFarAsTheyAreKnown(t *testing.T) {
	ours, same, fewer := Stamped(definition("v1", "a", "b"), release("3.6.0")), definition("v1", "a", "b"), definition("v1", "a")
	const fromKnown, fromUnknown = "the CRD things goes from chart 3.5.0 to chart 3.6.0", "the CRD things goes from an unknown release to chart 3.6.0"
	for name, c := range map[string]struct {
		live manifest.Object
		want string
	}{
		"none":                          {},
		"of this chart":                 {live: applied(same, release("3.6.0"), "awslbc")},
		"unstamped, and the same":       {live: same},
		"of an earlier chart":           {applied(fewer, release("3.5.0"), "awslbc"), fromKnown},
		"unstamped, and different":      {fewer, fromUnknown},
		"changed by someone else since": {applied(fewer, release("3.5.0"), "kubectl"), fromUnknown},
	} {
		assert.Equal(t, c.want, DescribeChange(ours, c.live), name)
	}
}
