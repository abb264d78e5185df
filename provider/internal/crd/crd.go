// Package crd decides whether one of the chart's CRDs may replace the one in the cluster. Applying an older CRD would
// make the API server drop the newer fields from users' objects. The package does no I/O.
package crd

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// AllowDowngrade is the entry of the input allow that lets the chart's CRDs replace newer ones.
const AllowDowngrade = "crd-downgrade"

// Found is what the cluster has.
type Found struct {
	// Live is the CRD, or nil.
	Live manifest.Object
	// Running is the release of the controller that runs, as far as it is known.
	Running Release
}

// Decide says whether to keep the live CRD or to apply ours, which must come from Stamped. notice is a warning for
// the user. It is empty unless the live CRD is newer.
func Decide(ours manifest.Object, found Found, mayDowngrade bool) (keep bool, notice string) {
	if found.Live == nil {
		return false, ""
	}
	name := "the CRD " + ours.Ref().Name
	stored := found.Live.Texts("status", "storedVersions")
	// The API server refuses a CRD that drops a stored version, so mayDowngrade makes no difference here.
	if dropped := manifest.DroppedVersion(stored, manifest.DescribeCRD(ours).Versions); dropped != "" {
		return true, fmt.Sprintf("%s stays as it is, because objects are stored as %s, which this chart's CRD lacks", name, dropped)
	}
	switch reason := newer(ours, found); {
	case reason == "":
		return false, ""
	case mayDowngrade:
		return false, fmt.Sprintf("%s is replaced by this chart's CRD, as %s allows, although %s. Objects lose the fields that this chart's CRD lacks",
			name, AllowDowngrade, reason)
	default:
		return true, fmt.Sprintf("%s stays as it is, because %s. To replace it anyway, add `allow: [%q]`", name, reason, AllowDowngrade)
	}
}

// DescribeChange says from which release to which our definition takes the live CRD. It returns "" if there is no live CRD,
// or if it is not known to differ.
func DescribeChange(ours, live manifest.Object) string {
	from := "an unknown release"
	if stamp := stampOf(live); stamp.known() && stamp != stampOf(ours) && specIsOurs(live) {
		from = "chart " + stamp.Chart
	} else if live == nil || features(live).Equal(features(ours)) {
		return ""
	}
	return fmt.Sprintf("the CRD %s goes from %s to chart %s", ours.Text("metadata", "name"), from, stampOf(ours).Chart)
}

// newer says why the live CRD counts as newer than ours, or returns "". It goes by the release that awslbc noted on
// the live CRD, if that note still holds. Otherwise it compares the schemas, and then the release of the running
// controller.
func newer(ours manifest.Object, found Found) string {
	release := stampOf(ours)
	if stamp := stampOf(found.Live); stamp.known() && specIsOurs(found.Live) {
		if stamp.after(release) {
			return "it is from the later chart " + stamp.Chart
		}
		return ""
	}

	have, want := features(found.Live), features(ours)
	lost, gains := sets.List(have.Difference(want)), !have.IsSuperset(want)
	switch {
	case len(lost) == 0 && gains:
		// Helm never upgrades CRDs, so a CRD that only lacks fields is older, whichever controller runs.
		return ""
	case len(lost) > 0 && (!gains || !found.Running.known()):
		return "it has " + lost[0] + ", which this chart's CRD lacks"
	case found.Running.after(release):
		return "it serves the later chart " + found.Running.Chart
	}
	return ""
}

// specIsOurs reports whether awslbc was the last to change the CRD's schemas. The list of versions is atomic, so
// anyone else who changes a schema becomes the field manager of the whole list.
func specIsOurs(live manifest.Object) bool {
	return slices.ContainsFunc(live.Items("metadata", "managedFields"), func(entry manifest.Object) bool {
		return entry.Text("manager") == manifest.FieldManager && entry.At("fieldsV1", "f:spec", "f:versions") != nil
	})
}

// features returns the versions, fields and enum values that a CRD lets an object use.
func features(definition manifest.Object) sets.Set[string] {
	all := sets.New[string]()
	var add func(path string, schema manifest.Object)
	add = func(path string, schema manifest.Object) {
		all.Insert(path)
		choices, _ := schema["enum"].([]any)
		for _, choice := range choices {
			all.Insert(fmt.Sprintf("%s=%v", path, choice))
		}
		for name := range schema.Map("properties") {
			add(path+"."+name, schema.Map("properties", name))
		}
		for _, key := range []string{"items", "additionalProperties"} {
			if each := schema.Map(key); each != nil {
				add(path+"[*]", each)
			}
		}
	}
	for _, version := range definition.Items("spec", "versions") {
		add(version.Text("name"), version.Map("schema", "openAPIV3Schema"))
	}
	return all
}
