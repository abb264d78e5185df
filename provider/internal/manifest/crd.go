package manifest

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
