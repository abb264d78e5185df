package gatewayapi

import (
	"bytes"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// CRD has the fields of a CustomResourceDefinition that this package compares. A live CRD can be decoded into it.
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
	// Manifest is the whole definition as JSON. It is set only on the CRDs in Plan.Apply.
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

// parse returns the Gateway API's CRDs among the documents. It leaves out the release's admission policy, which would
// restrict everyone who installs CRDs in the cluster.
func parse(raw []byte) (crds []CRD, err error) {
	// A byte order mark is valid only at the start of a stream, and join puts a separator before each file.
	raw = bytes.ReplaceAll(raw, []byte(separator+"\ufeff"), []byte(separator))
	// Drop the separator that join put first, so that an error in a single file gives the right line number.
	documents, err := values.Documents(bytes.TrimPrefix(raw, []byte(separator)))
	if err != nil {
		return nil, problem.New(pathInput, "%v; %s", err, pathAdvice)
	}
	for _, document := range documents {
		var crd CRD
		if crd.Manifest, err = json.Marshal(document); err == nil {
			err = json.Unmarshal(crd.Manifest, &crd)
		}
		switch {
		case err != nil:
			return nil, problem.New(pathInput, "%v; %s", err, pathAdvice)
		case crd.Kind != manifest.KindCRD || crd.Spec.Group != group:
		case crd.release() == "":
			return nil, problem.New(pathInput, "%s has no annotation %s/bundle-version, which is needed to notice a downgrade; %s", crd.Name, group, pathAdvice)
		case slices.ContainsFunc(crds, func(other CRD) bool { return other.Name == crd.Name }):
			return nil, problem.New(pathInput, "has %s twice; keep the files of one release and one channel", crd.Name)
		default:
			crds = append(crds, crd)
		}
	}
	return crds, nil
}
