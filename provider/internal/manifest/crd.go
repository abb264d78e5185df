package manifest

import "slices"

// CRD is what decides whether one definition can replace another. The preflight gate keeps it in state.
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

// DroppedVersion returns the first of a live CRD's stored versions that a new definition's versions
// lack, or "". The API server refuses a definition that drops one.
func DroppedVersion(stored, versions []string) string {
	for _, version := range stored {
		if !slices.Contains(versions, version) {
			return version
		}
	}
	return ""
}
