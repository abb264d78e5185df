package manifest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Install says which objects are the controller's parts. They are found by how they refer to each
// other, never by name, so that overrides and other chart versions work. The gates keep parts of
// it in state, so the JSON names are a stored format.
type Install struct {
	Namespace      string `json:"namespace"`
	ReleaseName    string `json:"releaseName"`
	Deployment     string `json:"deployment"`
	Selector       string `json:"selector"`
	Service        string `json:"service"`
	ServiceAccount string `json:"serviceAccount"`
	// Secret is the chart's name for the Secret with the webhook's certificate.
	Secret string `json:"secret"`
	// Certificate names cert-manager's Certificate for Secret, if there is one.
	Certificate string `json:"certificate"`
	// Issuer identifies that Certificate's issuer.
	Issuer string `json:"issuer"`

	// Webhooks are the webhook configurations, and Hooks the names of the webhooks in them.
	Webhooks []Ref    `json:"webhooks"`
	Hooks    []string `json:"hooks"`
	// Objects lists all but the CRDs and Secret.
	Objects []Ref `json:"objects"`

	ClusterName       string `json:"clusterName"`
	IngressClass      string `json:"ingressClass"`
	LoadBalancerClass string `json:"loadBalancerClass"`
	WatchNamespace    string `json:"watchNamespace"`

	// DNSNames are the names of Service. The first is the one that the API server verifies.
	DNSNames []string `json:"dnsNames"`
}

// Inspect finds the controller's parts among rendered objects.
func Inspect(objects []Object, releaseName, dnsDomain string) (Install, error) {
	in := Install{ReleaseName: releaseName}
	for _, o := range objects {
		for _, hook := range o.Items("webhooks") {
			if in.Service == "" {
				service := hook.Map("clientConfig", "service")
				in.Service, in.Namespace = service.Text("name"), service.Text("namespace")
			}
		}
		if len(in.hooks(o)) > 0 {
			in.Webhooks = append(in.Webhooks, o.Ref())
		}
		for _, hook := range in.hooks(o) {
			in.Hooks = append(in.Hooks, hook.Text("name"))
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
	in.describe(objects[i])
	if in.Secret == "" {
		return in, errors.New("its Deployment mounts no Secret for the webhook's certificate")
	}

	for _, o := range objects {
		if o.Text("kind") == "Certificate" && o.Text("spec", "secretName") == in.Secret {
			in.Certificate, in.Issuer = o.Ref().Name, Issuer(o)
		}
		if !in.IsSecret(o) {
			in.Objects = append(in.Objects, o.Ref())
		}
	}
	return in, nil
}

func (in *Install) describe(deployment Object) {
	in.Deployment = deployment.Ref().Name
	in.Selector = Selector(deployment)
	in.ServiceAccount = deployment.Text("spec", "template", "spec", "serviceAccountName")
	in.Secret = CertificateVolume(deployment).Text("secretName")
	in.ClusterName = Flag(deployment, "cluster-name")
	in.IngressClass = Flag(deployment, "ingress-class")
	in.LoadBalancerClass = Flag(deployment, "load-balancer-class")
	in.WatchNamespace = Flag(deployment, "watch-namespace")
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
		return in.Service == "" || !in.Serves(hook)
	})
}

// Container returns the controller's container in a Deployment, or nil.
func Container(deployment Object) Object {
	for _, c := range deployment.Items("spec", "template", "spec", "containers") {
		if slices.ContainsFunc(c.Texts("args"), func(arg string) bool { return strings.HasPrefix(arg, "--cluster-name=") }) {
			return c
		}
	}
	return nil
}

// Flag returns the value of one of the controller's flags, or "".
func Flag(deployment Object, name string) string {
	for _, arg := range Container(deployment).Texts("args") {
		if value, ok := strings.CutPrefix(arg, "--"+name+"="); ok {
			return value
		}
	}
	return ""
}

// CertificateVolume returns the Secret volume source that the controller reads its certificate from, or nil.
func CertificateVolume(deployment Object) Object {
	for _, mount := range Container(deployment).Items("volumeMounts") {
		if !strings.HasSuffix(mount.Text("mountPath"), "/serving-certs") {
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

// Selector returns a Deployment's label selector as a list call takes it.
func Selector(deployment Object) string {
	labels := deployment.Map("spec", "selector", "matchLabels")
	var terms []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		terms = append(terms, fmt.Sprintf("%s=%v", key, labels[key]))
	}
	return strings.Join(terms, ",")
}

// Issuer describes the issuer of a cert-manager Certificate.
func Issuer(certificate Object) string {
	kind := certificate.Text("spec", "issuerRef", "kind")
	if kind == "" {
		kind = "Issuer"
	}
	return kind + " " + certificate.Text("spec", "issuerRef", "name")
}

// Serves reports whether a webhook calls the install's Service.
func (in Install) Serves(hook Object) bool {
	return hook.Text("clientConfig", "service", "name") == in.Service
}
