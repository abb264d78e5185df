package gate

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

const envDeleteUnreachable = "PULUMI_K8S_DELETE_UNREACHABLE"

// Connection is the part of a Kubernetes provider's configuration that says how to reach its
// cluster. A nil Connection is one that the preview does not know.
type Connection struct {
	// Kubeconfig is a file's content or its path. Empty means the ambient one.
	Kubeconfig        string `json:"kubeconfig,omitempty"`
	Context           string `json:"context,omitempty"`
	Cluster           string `json:"cluster,omitempty"`
	DeleteUnreachable string `json:"deleteUnreachable,omitempty"`
	// RenderOnly says that the provider writes YAML files and has no cluster.
	RenderOnly bool `json:"renderOnly,omitempty"`
}

// Live reports whether there is a cluster to call.
func (c *Connection) Live() bool { return c != nil && !c.RenderOnly }

func (c *Connection) deleteUnreachable() bool {
	return c != nil && cmp.Or(c.DeleteUnreachable, os.Getenv(envDeleteUnreachable)) == "true"
}

// restConfig loads the configuration as the provider does, but never falls back to localhost.
func (c Connection) restConfig() (*rest.Config, error) {
	overrides := &clientcmd.ConfigOverrides{CurrentContext: c.Context, Context: api.Context{Cluster: c.Cluster}}
	var loader clientcmd.ClientConfig
	if c.Kubeconfig == "" {
		loader = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), overrides)
	} else {
		config, err := clientcmd.Load(contentOf(c.Kubeconfig))
		if err != nil {
			// The parser's message can quote the content, which holds credentials.
			return nil, errors.New("the Kubernetes provider's kubeconfig is neither a kubeconfig nor the path of one")
		}
		loader = clientcmd.NewDefaultClientConfig(*config, overrides)
	}
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; pass a Kubernetes provider in `providers`, or set KUBECONFIG")
	}
	return config, err
}

func contentOf(pathOrContent string) []byte {
	path := pathOrContent
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		path = filepath.Join(home, rest)
	}
	if content, err := os.ReadFile(path); err == nil {
		return content
	}
	return []byte(pathOrContent)
}
