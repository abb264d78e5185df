package manifest

import (
	"slices"

	"github.com/Masterminds/semver/v3"
)

// CRD summarizes a CustomResourceDefinition. The gates keep it in the state, so its JSON names are a stored format.
type CRD struct {
	Name     string   `json:"name"`
	Kind     string   `json:"kind"`
	Versions []string `json:"versions"`
	Storage  string   `json:"storage"`
}

// DescribeCRD summarizes a CustomResourceDefinition.
func DescribeCRD(o Object) CRD {
	crd := CRD{Name: o.Ref().Name, Kind: o.Text("spec", "names", "kind")}
	for _, version := range o.Items("spec", "versions") {
		crd.Versions = append(crd.Versions, version.Text("name"))
		if version["storage"] == true {
			crd.Storage = version.Text("name")
		}
	}
	return crd
}

// DroppedVersion returns the first stored version of a live CRD that is not among the versions of a new definition,
// or "". The API server refuses a definition that drops a stored version.
func DroppedVersion(stored, versions []string) string {
	for _, version := range stored {
		if !slices.Contains(versions, version) {
			return version
		}
	}
	return ""
}

// CompareVersions orders the releases that two CRDs are from, as cmp.Compare does. It returns 0 unless both are
// semantic versions.
func CompareVersions(a, b string) int {
	left, leftErr := semver.NewVersion(a)
	right, rightErr := semver.NewVersion(b)
	if leftErr != nil || rightErr != nil {
		return 0
	}
	return left.Compare(right)
}
