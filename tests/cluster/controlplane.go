package cluster

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// Only the controllers that an install relies on run: the rest cost CPU, and the node-lifecycle
// and pod-gc ones would evict the stand-in kubelet's pods.
var controllers = []string{
	"deployment-controller",
	"replicaset-controller",
	"endpoints-controller",
	"endpointslice-controller",
	"garbage-collector-controller",
	"namespace-controller",
	"serviceaccount-controller",
}

const egressConfig = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - name: cluster
    connection:
      proxyProtocol: HTTPConnect
      transport:
        uds:
          udsName: %q
`

func (c *Cluster) startControlPlane(ctx context.Context, egressSocket string) error {
	etcdURL, err := c.startEtcd(ctx)
	if err != nil {
		return err
	}
	if err := c.writeAPIServerFiles(egressSocket); err != nil {
		return err
	}
	if err := c.startAPIServer(ctx, etcdURL); err != nil {
		return err
	}
	return c.startControllerManager(ctx)
}

func (c *Cluster) startEtcd(ctx context.Context) (string, error) {
	ports, err := reservePorts(2, &c.cleanups)
	if err != nil {
		return "", err
	}
	clientURL, peerURL := "http://"+loopback(ports[0]), "http://"+loopback(ports[1])

	c.cleanups.add(func() { _ = os.RemoveAll(c.path("etcd")) })
	etcd, err := c.run("etcd",
		"--data-dir="+c.path("etcd"),
		"--listen-client-urls="+clientURL,
		"--advertise-client-urls="+clientURL,
		"--listen-peer-urls="+peerURL,
		"--initial-advertise-peer-urls="+peerURL,
		"--initial-cluster=default="+peerURL,
		"--unsafe-no-fsync",
	)
	if err != nil {
		return "", err
	}
	return clientURL, etcd.await(ctx, answers(http.DefaultClient, clientURL+"/health"))
}

func (c *Cluster) writeAPIServerFiles(egressSocket string) error {
	authenticator, err := c.serveTLS(c.EKS.handler())
	if err != nil {
		return err
	}
	if err := writeKubeconfig(c.path("authenticator.kubeconfig"), "https://"+authenticator, c.CA, ""); err != nil {
		return err
	}
	return writeFiles(c.state, map[string][]byte{
		"serving.crt": c.pki.certPEM,
		"serving.key": c.pki.keyPEM,
		"egress.yaml": fmt.Appendf(nil, egressConfig, egressSocket),
		// A token, unlike a client certificate, passes through Proxy.
		"tokens.csv": []byte(c.adminToken + ",admin,admin,system:masters\n"),
	})
}

func (c *Cluster) startAPIServer(ctx context.Context, etcdURL string) error {
	ports, err := reservePorts(1, &c.cleanups)
	if err != nil {
		return err
	}
	apiServer, err := c.run("kube-apiserver",
		"--etcd-servers="+etcdURL,
		"--bind-address=127.0.0.1",
		"--secure-port="+strconv.Itoa(ports[0]),
		"--tls-cert-file="+c.path("serving.crt"),
		"--tls-private-key-file="+c.path("serving.key"),
		"--service-cluster-ip-range=10.96.0.0/16",

		"--authorization-mode=RBAC",
		"--token-auth-file="+c.path("tokens.csv"),
		"--authentication-token-webhook-config-file="+c.path("authenticator.kubeconfig"),
		"--authentication-token-webhook-version=v1",
		"--authentication-token-webhook-cache-ttl=0s",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file="+c.path("serving.key"),
		"--service-account-signing-key-file="+c.path("serving.key"),

		// Webhooks and logs are reached by made-up address, through the egress socket.
		"--advertise-address="+nodeIP,
		"--endpoint-reconciler-type=none",
		"--enable-aggregator-routing",
		"--egress-selector-config-file="+c.path("egress.yaml"),
		"--kubelet-preferred-address-types=InternalIP",

		// No controller is there to lift the taint from a new Node.
		"--disable-admission-plugins=TaintNodesByCondition",
		"--enable-priority-and-fairness=false",
		"--profiling=false",
	)
	if err != nil {
		return err
	}

	c.URL = "https://" + loopback(ports[0])
	c.Config = &rest.Config{
		Host:            c.URL,
		BearerToken:     c.adminToken,
		TLSClientConfig: rest.TLSClientConfig{CAData: c.CA},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	client, err := rest.HTTPClientFor(c.Config)
	if err != nil {
		return err
	}
	if c.Dynamic, err = dynamic.NewForConfigAndClient(c.Config, client); err != nil {
		return err
	}
	return apiServer.await(ctx, answers(client, c.URL+"/readyz"))
}

func (c *Cluster) startControllerManager(ctx context.Context) error {
	if err := writeKubeconfig(c.adminKubeconfig(), c.URL, c.CA, c.adminToken); err != nil {
		return err
	}
	manager, err := c.run("kube-controller-manager",
		"--kubeconfig="+c.adminKubeconfig(),
		"--controllers="+strings.Join(controllers, ","),
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=500",
		"--kube-api-burst=1000",
	)
	if err != nil {
		return err
	}
	return manager.await(ctx, func(ctx context.Context) error {
		for _, namespace := range []string{"default", "kube-system"} {
			_, err := c.Dynamic.Resource(serviceAccounts).Namespace(namespace).Get(ctx, "default", metav1.GetOptions{})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// adminKubeconfig is for the cluster's own processes, which start before Kubeconfig appears.
func (c *Cluster) adminKubeconfig() string { return c.path("admin.kubeconfig") }

// run starts a tool that lives as long as the cluster.
func (c *Cluster) run(tool string, args ...string) (*process, error) {
	// etcd 3.4 refuses to start on Arm unless it is told the architecture.
	p, err := startProcess(tool, args, []string{"ETCD_UNSUPPORTED_ARCH=arm64"}, c.path(tool+".log"))
	if err == nil {
		c.cleanups.add(p.kill)
	}
	return p, err
}
