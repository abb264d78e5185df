// Package crd decides whether one of the chart's CRDs may replace the cluster's. An older one would
// make the API server drop the newer fields from users' objects. It does no I/O.
package crd

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// AllowDowngrade is the entry of the input allow that puts the chart's CRDs over newer ones.
const AllowDowngrade = "crd-downgrade"

// Found is what the cluster has.
type Found struct {
	// Live is the CRD, or nil.
	Live manifest.Object
	// Running is the release of the controller that runs, as far as it is known.
	Running Release
}

// Decide says whether to keep the live CRD in place of ours, which must be Stamped. The notice is
// empty unless the live one is newer.
func Decide(ours manifest.Object, found Found, mayDowngrade bool) (keep bool, notice string) {
	if found.Live == nil {
		return false, ""
	}
	name := "the CRD " + ours.Ref().Name
	stored := found.Live.Texts("status", "storedVersions")
	// The API server would refuse ours, allowed or not.
	if dropped := manifest.DroppedVersion(stored, manifest.DescribeCRD(ours).Versions); dropped != "" {
		return true, fmt.Sprintf("%s stays as it is, because objects are stored as %s, which this chart's lacks", name, dropped)
	}
	switch reason := newer(ours, found); {
	case reason == "":
		return false, ""
	case mayDowngrade:
		return false, fmt.Sprintf("%s is replaced by this chart's, as %s allows, although %s. Objects lose the fields that it lacks",
			name, AllowDowngrade, reason)
	default:
		return true, fmt.Sprintf("%s stays as it is, because %s. To replace it all the same, add `allow: [%q]`", name, reason, AllowDowngrade)
	}
}

// newer says why the live CRD counts as newer than ours, or returns "". It goes by the best evidence that there is.
func newer(ours manifest.Object, found Found) string {
	release := stampOf(ours)
	if stamp := stampOf(found.Live); stamp.known() && specIsOurs(found.Live) {
		if stamp.after(release) {
			return "it is from the later chart " + stamp.Chart
		}
		return ""
	}

	have, want := features(found.Live), features(ours)
	lost, gained := missingFrom(want, have), missingFrom(have, want)
	// Helm never upgrades CRDs, so one that only lacks fields is older whatever controller runs.
	onlyOlder := len(lost) == 0 && len(gained) > 0
	onlyNewer := len(lost) > 0 && len(gained) == 0
	switch {
	case onlyOlder:
		return ""
	case len(lost) > 0 && (onlyNewer || !found.Running.known()):
		return "it has " + lost[0] + ", which this chart's lacks"
	case found.Running.after(release):
		return "it serves the later chart " + found.Running.Chart
	}
	return ""
}

// specIsOurs reports whether awslbc was the last to change the schemas. The list of versions is
// atomic, so anyone else who changes it takes it from awslbc's field manager.
func specIsOurs(live manifest.Object) bool {
	return slices.ContainsFunc(live.Items("metadata", "managedFields"), func(entry manifest.Object) bool {
		return entry.Text("manager") == manifest.FieldManager && entry.At("fieldsV1", "f:spec", "f:versions") != nil
	})
}

// features returns the versions, fields and choices that a CRD lets an object use.
func features(definition manifest.Object) map[string]bool {
	all := map[string]bool{}
	var add func(path string, schema manifest.Object)
	add = func(path string, schema manifest.Object) {
		all[path] = true
		choices, _ := schema["enum"].([]any)
		for _, choice := range choices {
			all[fmt.Sprintf("%s=%v", path, choice)] = true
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

// missingFrom returns those of the features that set lacks, sorted.
func missingFrom(set, features map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(features)), func(feature string) bool { return set[feature] })
}
