package gatewayapi

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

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
	for documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(raw))); ; {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return crds, nil
		}
		var crd CRD
		if err == nil {
			crd.Manifest, err = yaml.ToJSON(document)
		}
		if err == nil {
			err = json.Unmarshal(crd.Manifest, &crd)
		}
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
}
