package gatewayapi

import (
	"bytes"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// CRD is what is compared of a CustomResourceDefinition. A live one decodes into it.
type CRD struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Group string `json:"group"`
		Names struct {
			Kind string `json:"kind"`
		} `json:"names"`
		Versions []CRDVersion `json:"versions"`
	} `json:"spec"`
	Status struct {
		StoredVersions []string `json:"storedVersions"`
	} `json:"status"`
	// Manifest is the whole definition as JSON, for those that Parse returns.
	Manifest []byte `json:"-"`
}

// CRDVersion is one version of a CRD.
type CRDVersion struct {
	Name   string `json:"name"`
	Served bool   `json:"served"`
}

func (c CRD) release() string { return c.Annotations[group+"/bundle-version"] }
func (c CRD) channel() string { return c.Annotations[group+"/channel"] }

func (c CRD) versionNames() (names []string) {
	for _, version := range c.Spec.Versions {
		names = append(names, version.Name)
	}
	return names
}

func (c CRD) serves(apiGroup, version, kind string) bool {
	return c.Spec.Group == apiGroup && c.Spec.Names.Kind == kind && slices.Contains(c.Spec.Versions, CRDVersion{version, true})
}

// Parse returns the Gateway API's CRDs among the documents. A release has an admission policy too,
// which would bind everyone who installs CRDs; that is left to the cluster's owner.
func Parse(raw []byte) (crds []CRD, err error) {
	// A byte order mark is valid only at the start of a stream, and join puts a separator before each file.
	raw = bytes.ReplaceAll(raw, []byte(separator+"\ufeff"), []byte(separator))
	// Without the first separator, an error gives the line that a single file has it on.
	documents, err := values.Documents(bytes.TrimPrefix(raw, []byte(separator)))
	if err != nil {
		return nil, problem.New(pathInput, "%v; %s", err, pathAdvice)
	}
	for _, document := range documents {
		crd, err := decodeCRD(document)
		switch {
		case err != nil:
			return nil, problem.New(pathInput, "%v; %s", err, pathAdvice)
		case crd.Kind != "CustomResourceDefinition" || crd.Spec.Group != group:
		case crd.release() == "":
			return nil, problem.New(pathInput, "%s has no annotation %s/bundle-version, so a downgrade could not be noticed; %s", crd.Name, group, pathAdvice)
		case slices.ContainsFunc(crds, func(other CRD) bool { return other.Name == crd.Name }):
			return nil, problem.New(pathInput, "has %s twice; keep the files of one release and one channel", crd.Name)
		default:
			crds = append(crds, crd)
		}
	}
	return crds, nil
}

func decodeCRD(document map[string]any) (CRD, error) {
	whole, err := json.Marshal(document)
	if err != nil {
		return CRD{}, err
	}
	crd := CRD{Manifest: whole}
	err = json.Unmarshal(whole, &crd)
	return crd, err
}
