package cluster

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// prepareController gives the controller what a container would have of its own: ports, files
// and an identity. It returns the pod's arguments followed by the flags that point to those.
func (w *podWorker) prepareController(release *cleanups) ([]string, error) {
	kubeconfig, err := w.writeServiceAccountKubeconfig()
	if err != nil {
		return nil, err
	}
	ports, err := reservePorts(3, release)
	if err != nil {
		return nil, err
	}
	webhookPort, healthPort, metricsPort := ports[0], ports[1], ports[2]
	if port := portOf(w.flag("metrics-bind-addr", ":8080")); port != 0 {
		release.add(w.network.route(w.ip, port, loopback(metricsPort)))
	}
	release.add(w.network.route(w.ip, portOf(w.flag("webhook-bind-port", "9443")), loopback(webhookPort)))
	release.add(w.network.route(w.ip, portOf(w.flag("health-probe-bind-addr", ":61779")), loopback(healthPort)))

	return slices.Concat(w.container.Args, []string{
		"--kubeconfig=" + kubeconfig,
		"--leader-election-namespace=" + w.flag("leader-election-namespace", w.pod.Namespace),
		"--webhook-cert-dir=" + w.hostPath(w.flag("webhook-cert-dir", "/tmp/k8s-webhook-server/serving-certs")),
		// The controller has no flag for this listener's address, so it is on every interface.
		"--webhook-bind-port=" + strconv.Itoa(webhookPort),
		"--health-probe-bind-addr=" + loopback(healthPort),
		"--metrics-bind-addr=" + loopback(metricsPort),
	}), nil
}

func (w *podWorker) writeServiceAccountKubeconfig() (string, error) {
	client := w.cluster.Dynamic.Resource(serviceAccounts).Namespace(w.pod.Namespace)
	issued, err := create(w.wanted, client, &authenticationv1.TokenRequest{
		TypeMeta:   metav1.TypeMeta{APIVersion: "authentication.k8s.io/v1", Kind: "TokenRequest"},
		ObjectMeta: metav1.ObjectMeta{Name: w.pod.Spec.ServiceAccountName},
		// Nothing renews the token, so it must outlast the cluster.
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(365 * 24 * 60 * 60))},
	}, "token")
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(w.dir, 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(w.dir, "kubeconfig")
	return path, writeKubeconfig(path, w.cluster.URL, w.cluster.CA, issued.Status.Token)
}

// controllerEnv is the container's literal variables, then the ones that keep it on loopback.
// Of two with one name, the later wins.
func (w *podWorker) controllerEnv() []string {
	env := []string{"HOME=" + w.dir}
	for _, variable := range w.container.Env {
		if variable.ValueFrom == nil {
			env = append(env, variable.Name+"="+variable.Value)
		}
	}
	env = append(env, w.awsEnv...)
	// The cluster's keys stand for the node's role, which a role of the pod's own comes before.
	givesRole := func(variable corev1.EnvVar) bool { return variable.Name == envAgent || variable.Name == envWebIdentity }
	if slices.ContainsFunc(w.container.Env, givesRole) {
		env = append(env, "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=")
	}
	return env
}

// flag returns the value that the container's arguments give a flag.
func (w *podWorker) flag(name, fallback string) string {
	for _, arg := range slices.Backward(w.container.Args) {
		if value, ok := strings.CutPrefix(arg, "--"+name+"="); ok {
			return value
		}
	}
	return fallback
}

// portOf reads "9443" or "host:9443". A malformed port gives 0, which nothing dials.
func portOf(address string) int {
	port, _ := strconv.Atoi(address[strings.LastIndex(address, ":")+1:])
	return port
}
