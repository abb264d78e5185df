package manifest

import (
	"fmt"
	"slices"
	"strings"
)

// The kinds that get special treatment.
const (
	KindCRD                = "CustomResourceDefinition"
	KindDeployment         = "Deployment"
	KindGatewayClass       = "GatewayClass"
	KindIngressClass       = "IngressClass"
	KindIngressClassParams = "IngressClassParams"
	KindMutatingWebhook    = "MutatingWebhookConfiguration"
	KindNamespace          = "Namespace"
	KindSecret             = "Secret"
	KindService            = "Service"
	KindServiceAccount     = "ServiceAccount"
	KindValidatingWebhook  = "ValidatingWebhookConfiguration"
)

// Ref identifies an object in a cluster. A Ref with no name identifies a kind.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// IngressClasses identifies the kind IngressClass.
var IngressClasses = Ref{APIVersion: "networking.k8s.io/v1", Kind: KindIngressClass}

// CoreRef identifies an object of the core API group.
func CoreRef(kind, namespace, name string) Ref { return Ref{"v1", kind, namespace, name} }

// CRDRef identifies a CustomResourceDefinition.
func CRDRef(name string) Ref { return Ref{"apiextensions.k8s.io/v1", KindCRD, "", name} }

// ID is the object's ID in the Kubernetes provider.
func (r Ref) ID() string { return strings.TrimPrefix(r.Namespace+"/"+r.Name, "/") }

func (r Ref) String() string { return r.Kind + " " + r.ID() }

// Same reports whether two refs name one object, at whichever API version.
func (r Ref) Same(other Ref) bool { return r.String() == other.String() }

// Named returns the ref of an object of r's kind.
func (r Ref) Named(namespace, name string) Ref { return Ref{r.APIVersion, r.Kind, namespace, name} }

// Listed formats objects for a message, sorted and each on a line of its own. A long list is cut short.
func Listed(refs []Ref) string {
	const most = 20
	var lines []string
	for _, ref := range refs {
		lines = append(lines, "\n  "+ref.String())
	}
	slices.Sort(lines)
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("\n  and %d more", len(lines)-most))
	}
	return strings.Join(lines, "")
}

// Notice returns a heading with a list of objects, or nothing if the list is empty.
func Notice(heading string, refs []Ref) []string {
	if len(refs) == 0 {
		return nil
	}
	return []string{heading + Listed(refs)}
}

// LeaseRef identifies a Lease.
func LeaseRef(namespace, name string) Ref {
	return Ref{"coordination.k8s.io/v1", "Lease", namespace, name}
}
