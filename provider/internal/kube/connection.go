package kube

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/eks"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

const (
	// EnvDeleteUnreachable says that a cluster which does not answer is gone.
	EnvDeleteUnreachable = "PULUMI_K8S_DELETE_UNREACHABLE"
	// EnvUpsert has the provider's create apply over an object that exists.
	EnvUpsert = "PULUMI_K8S_UPSERT_EXISTING_OBJECTS"
)

// Connection is the part of a Kubernetes provider's configuration that says how to reach its
// cluster. A nil Connection is one that the preview does not know.
type Connection struct {
	Target
	ClusterIdentifier     string `json:"clusterIdentifier,omitempty"`
	DeleteUnreachable     string `json:"deleteUnreachable,omitempty"`
	SkipUpdateUnreachable string `json:"skipUpdateUnreachable,omitempty"`
	UpsertExistingObjects string `json:"upsertExistingObjects,omitempty"`
	// RenderOnly says that the provider writes YAML files and has no cluster.
	RenderOnly bool `json:"renderOnly,omitempty"`
}

// Target picks a cluster and a user.
type Target struct {
	// Kubeconfig is a file's content or its path. Empty means the ambient one.
	Kubeconfig string `json:"kubeconfig,omitempty"`
	Context    string `json:"context,omitempty"`
	Cluster    string `json:"cluster,omitempty"`
}

// Live reports whether there is a cluster to call.
func (c *Connection) Live() bool { return c != nil && !c.RenderOnly }

// DeletesUnreachable reports whether a delete may assume that an unreachable cluster is gone.
func (c *Connection) DeletesUnreachable() bool {
	return cmp.Or(c.DeleteUnreachable, os.Getenv(EnvDeleteUnreachable)) == "true"
}

// SkipsUnreachable reports whether an update may skip an unreachable cluster.
func (c *Connection) SkipsUnreachable() bool {
	return cmp.Or(c.SkipUpdateUnreachable, os.Getenv("PULUMI_K8S_SKIP_UPDATE_UNREACHABLE")) == "true"
}

// Upserts reports whether the provider's create applies over an object that exists.
func (c *Connection) Upserts() bool {
	return cmp.Or(c.UpsertExistingObjects, os.Getenv(EnvUpsert)) == "true"
}

// host returns the API server's address, or "" if the address is not known.
func (c *Connection) host() string {
	if !c.Live() {
		return ""
	}
	config, err := c.restConfig()
	if err != nil {
		return ""
	}
	return config.Host
}

// Region returns the AWS region in the API server's address, or "" if the address is unknown or is not that of an EKS cluster.
func (c *Connection) Region() string { return eks.RegionOf(c.host()) }

// SameCluster reports whether two connections lead to the same cluster, whatever their credentials.
func (c *Connection) SameCluster(other *Connection) bool {
	if c.Live() && other.Live() && c.ClusterIdentifier != "" {
		return c.ClusterIdentifier == other.ClusterIdentifier
	}
	host := c.host()
	return host != "" && host == other.host()
}

// Endpoint holds digests of what the provider takes for a cluster's identity. It is empty where the
// provider does not compare.
type Endpoint struct {
	// Source is where the kubeconfig's entry for the cluster comes from, and Server that entry.
	Source string `json:"source,omitempty"`
	Server string `json:"server,omitempty"`
}

// Replaces reports whether the provider replaces every resource when its endpoint changes from old to e.
// The provider takes a kubeconfig file at the same path for the same cluster, even if the file has changed.
func (e Endpoint) Replaces(old Endpoint) bool {
	return e.Server != "" && old.Server != "" && e.Server != old.Server && e.Source != old.Source
}

// Endpoint returns the connection's endpoint.
func (c *Connection) Endpoint() Endpoint {
	if !c.Live() || c.Kubeconfig == "" || c.ClusterIdentifier != "" {
		return Endpoint{}
	}
	config, isFile, err := c.load()
	if err != nil {
		return Endpoint{}
	}
	name := c.Cluster
	if context := config.Contexts[c.contextName(config)]; context != nil {
		name = cmp.Or(name, context.Cluster)
	}
	server := manifest.Digest(config.Clusters[name])
	if isFile {
		return Endpoint{manifest.Digest(c.Target), server}
	}
	return Endpoint{server, server}
}

// restConfig loads the configuration as the provider does, but never falls back to localhost.
func (t Target) restConfig() (*rest.Config, error) {
	overrides := &clientcmd.ConfigOverrides{CurrentContext: t.Context, Context: api.Context{Cluster: t.Cluster}}
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), overrides)
	var store rest.AuthProviderConfigPersister
	if t.Kubeconfig != "" {
		config, isFile, err := t.load()
		if err != nil {
			return nil, err
		}
		loader, store = clientcmd.NewDefaultClientConfig(*config, overrides), t.tokenStore(config, isFile)
	}
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; pass a Kubernetes provider in `providers`, or set KUBECONFIG. " + MappingAdvice)
	}
	if err != nil {
		return nil, err
	}
	if store != nil {
		config.AuthConfigPersister = store
	}
	hideTokens(config)
	return config, nil
}

func (t Target) contextName(config *api.Config) string {
	return cmp.Or(t.Context, config.CurrentContext)
}

// MappingAdvice covers the one setting of a provider that the engine does not show to a component.
const MappingAdvice = "If the Kubernetes provider has envVarMappings, pass an awslbc.Provider with the same ones too"

// path returns the file that Kubeconfig names, if it is a path.
func (t Target) path() string {
	if rest, ok := strings.CutPrefix(t.Kubeconfig, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	return t.Kubeconfig
}

func (t Target) load() (config *api.Config, isFile bool, err error) {
	content, err := os.ReadFile(t.path())
	if isFile = err == nil; !isFile {
		content = []byte(t.Kubeconfig)
	}
	if config, err = clientcmd.Load(content); err != nil {
		// The parser's message can quote the content, which holds credentials.
		return nil, false, errors.New("the Kubernetes provider's kubeconfig is neither a kubeconfig nor the path of one")
	}
	return config, isFile, nil
}
