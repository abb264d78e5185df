package controller

import (
	"cmp"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/certs"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/source"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown"
)

const (
	defaultNamespace = "kube-system"
	// defaultReleaseName gives the objects the names that AWS's install guide gives them.
	defaultReleaseName    = "aws-load-balancer-controller"
	defaultTimeoutSeconds = 600
)

// Args are the component's inputs. A test holds them equal to schema.json.
type Args struct {
	ClusterName         string         `pulumi:"clusterName"`
	Region              *string        `pulumi:"region,optional"`
	VpcID               *string        `pulumi:"vpcId,optional"`
	Namespace           *string        `pulumi:"namespace,optional"`
	CreateNamespace     bool           `pulumi:"createNamespace,optional,plain"`
	ReleaseName         string         `pulumi:"releaseName,optional,plain"`
	Chart               ChartArgs      `pulumi:"chart,optional,plain"`
	Values              map[string]any `pulumi:"values,optional"`
	ValueYamlFiles      []any          `pulumi:"valueYamlFiles,optional"`
	SkipCRDs            bool           `pulumi:"skipCrds,optional,plain"`
	Certificates        certs.Args     `pulumi:"certificates,optional,plain"`
	IAM                 *iam.Args      `pulumi:"iam,optional,plain"`
	Adopt               bool           `pulumi:"adopt,optional,plain"`
	Teardown            TeardownArgs   `pulumi:"teardown,optional"`
	ReadyTimeoutSeconds *int64         `pulumi:"readyTimeoutSeconds,optional"`
}

// ChartArgs say where the chart is.
type ChartArgs struct {
	Version    string `pulumi:"version,optional,plain"`
	Repository string `pulumi:"repository,optional,plain"`
	Path       string `pulumi:"path,optional,plain"`
}

// TeardownArgs say what happens to objects that still need the controller when it is removed.
type TeardownArgs struct {
	Policy         string `pulumi:"policy,optional"`
	TimeoutSeconds *int64 `pulumi:"timeoutSeconds,optional"`
}

// inputs holds the inputs twice: decoded, for decisions, and as a prop tree, for passing them on
// with their marks.
type inputs struct {
	Args
	tree map[string]any
}

func (in inputs) unknown(path ...any) bool { return prop.At(in.tree, path...) == prop.Unknown{} }

// or returns the input at the path with its marks, or the fallback.
func (in inputs) or(fallback any, path ...any) any {
	if v := prop.At(in.tree, path...); v != nil {
		return v
	}
	return fallback
}

func (in inputs) source() source.Source {
	return source.Source{Version: in.Chart.Version, Repository: in.Chart.Repository, Path: in.Chart.Path}
}

func (in inputs) releaseName() string { return cmp.Or(in.ReleaseName, defaultReleaseName) }

func (in inputs) settings() gate.Settings {
	settings := gate.Settings{Adopt: in.Adopt, ReadyTimeoutSeconds: defaultTimeoutSeconds}
	if in.ReadyTimeoutSeconds != nil {
		settings.ReadyTimeoutSeconds = *in.ReadyTimeoutSeconds
	}
	return settings
}

func (in inputs) teardown() prop.Value[teardown.Settings] {
	policy := prop.Leaf[string](in.or(teardown.PolicyFail, "teardown", "policy"))
	timeout := prop.Leaf[int64](in.or(int64(defaultTimeoutSeconds), "teardown", "timeoutSeconds"))
	return prop.Derive(func() teardown.Settings { return teardown.Settings{Policy: policy.V, TimeoutSeconds: timeout.V} }, policy, timeout)
}
