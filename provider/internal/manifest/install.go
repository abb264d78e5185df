package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// Install says which of the rendered objects play which part. The parts are found by how they refer to each other and
// never by name, so that name overrides and other chart versions work. The gates keep some of these fields in the
// state, so the JSON names are a stored format.
type Install struct {
	Names
	Scope
	ClusterName    string `json:"clusterName"`
	Selector       string `json:"selector"`
	ServiceAccount string `json:"serviceAccount"`

	// Webhooks are the webhook configurations, and Hooks the names of the webhooks in them.
	Webhooks []Ref    `json:"webhooks"`
	Hooks    []string `json:"hooks"`
	// Objects lists every object except the CRDs and the certificate's Secret.
	Objects []Ref `json:"objects"`

	// DNSNames are the names of the webhook's Service. The API server verifies the certificate against the first.
	DNSNames []string `json:"dnsNames"`
}

// Names identify the pods and their certificate.
type Names struct {
	Namespace   string `json:"namespace"`
	ReleaseName string `json:"releaseName"`
	Deployment  string `json:"deployment"`
	Service     string `json:"service"`
	// Secret is the chart's name for the Secret with the webhook's certificate.
	Secret string `json:"secret"`
	// Certificate names cert-manager's Certificate for Secret, if there is one.
	Certificate string `json:"certificate"`
	// Issuer identifies that Certificate's issuer.
	Issuer string `json:"issuer"`
}

// DeploymentRef identifies the controller's Deployment.
func (n Names) DeploymentRef() Ref { return Ref{"apps/v1", KindDeployment, n.Namespace, n.Deployment} }

// SecretRef identifies the Secret by the chart's name for it.
func (n Names) SecretRef() Ref { return CoreRef(KindSecret, n.Namespace, n.Secret) }

// CertificateRef identifies cert-manager's Certificate.
func (n Names) CertificateRef() Ref {
	return Ref{"cert-manager.io/v1", "Certificate", n.Namespace, n.Certificate}
}

// Scope says which objects the controller serves.
type Scope struct {
	IngressClass      string `json:"ingressClass"`
	LoadBalancerClass string `json:"loadBalancerClass"`
	WatchNamespace    string `json:"watchNamespace"`
}

// Inspect finds the controller's parts among rendered objects. An error says what the chart lacks.
func Inspect(objects []Object, releaseName, dnsDomain string) (in Install, err error) {
	in.ReleaseName = releaseName
	for _, o := range objects {
		for _, hook := range o.Items("webhooks") {
			if in.Service == "" {
				service := hook.Map("clientConfig", "service")
				in.Service, in.Namespace = service.Text("name"), service.Text("namespace")
			}
		}
	}
	if in.Service == "" {
		return in, errors.New("it has no admission webhook")
	}
	host := in.Service + "." + in.Namespace
	in.DNSNames = []string{host + ".svc", host, host + ".svc." + dnsDomain}

	i := slices.IndexFunc(objects, func(o Object) bool { return o.Text("kind") == KindDeployment && Container(o) != nil })
	if i < 0 {
		return in, errors.New("it has no Deployment that runs the controller")
	}
	deployment := objects[i]
	in.Deployment = deployment.Ref().Name
	in.Selector = selector(deployment)
	in.ServiceAccount = deployment.Text("spec", "template", "spec", "serviceAccountName")
	in.ClusterName = Flag(deployment, "cluster-name")
	in.IngressClass = Flag(deployment, "ingress-class")
	in.LoadBalancerClass = Flag(deployment, "load-balancer-class")
	in.WatchNamespace = Flag(deployment, "watch-namespace")
	in.Secret = CertificateVolume(deployment).Text("secretName")
	if in.Secret == "" {
		return in, errors.New("its Deployment mounts no Secret for the webhook's certificate")
	}

	for _, o := range objects {
		if len(in.hooks(o)) > 0 {
			in.Webhooks = append(in.Webhooks, o.Ref())
		}
		for _, hook := range in.hooks(o) {
			in.Hooks = append(in.Hooks, hook.Text("name"))
		}
		if o.Text("kind") == "Certificate" && o.Text("spec", "secretName") == in.Secret {
			in.Certificate, in.Issuer = o.Ref().Name, Issuer(o)
		}
		if !in.IsSecret(o) {
			in.Objects = append(in.Objects, o.Ref())
		}
	}
	return in, nil
}

// IsSecret reports whether o is the Secret with the webhook's certificate, before or after it is transformed.
func (in Install) IsSecret(o Object) bool {
	return o.Text("kind") == KindSecret && (o.Ref().Name == in.Secret || o.At("metadata", "name") == SlotSecretName)
}

// IsDeployment reports whether o is the controller's Deployment.
func (in Install) IsDeployment(o Object) bool {
	return o.Text("kind") == KindDeployment && o.Ref().Name == in.Deployment
}

// hooks returns the webhooks in o that call the controller.
func (in Install) hooks(o Object) []Object {
	return slices.DeleteFunc(o.Items("webhooks"), func(hook Object) bool {
		return hook.Text("clientConfig", "service", "name") != in.Service
	})
}

// Container returns the controller's container in a Deployment, or nil.
func Container(deployment Object) Object {
	for _, c := range deployment.Items("spec", "template", "spec", "containers") {
		if runsController(c.Texts("args")) {
			return c
		}
	}
	return nil
}

// Flag returns the value of one of the controller's flags, or "".
func Flag(deployment Object, name string) string {
	return Flags(Container(deployment).Texts("args"))[name]
}

// CertificateVolume returns the Secret volume source that the controller reads its certificate from, or nil.
func CertificateVolume(deployment Object) Object {
	for _, mount := range Container(deployment).Items("volumeMounts") {
		if !strings.HasSuffix(mount.Text("mountPath"), certificateFolder) {
			continue
		}
		for _, volume := range deployment.Items("spec", "template", "spec", "volumes") {
			if volume.Text("name") == mount.Text("name") {
				return volume.Map("secret")
			}
		}
	}
	return nil
}

// selector returns a Deployment's label selector in the form that a list request takes.
func selector(deployment Object) string {
	set := labels.Set{}
	for key, value := range deployment.Map("spec", "selector", "matchLabels") {
		set[key] = fmt.Sprint(value)
	}
	return set.String()
}

// Issuer describes the issuer of a cert-manager Certificate.
func Issuer(certificate Object) string {
	return cmp.Or(certificate.Text("spec", "issuerRef", "kind"), "Issuer") + " " + certificate.Text("spec", "issuerRef", "name")
}
