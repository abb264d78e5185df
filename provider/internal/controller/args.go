package controller

import (
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/certs"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/settings"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/source"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/controller/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown/holders"
)

const (
	defaultNamespace = "kube-system"
	// defaultReleaseName gives the objects the names that AWS's install guide gives them.
	defaultReleaseName    = "aws-load-balancer-controller"
	defaultTimeoutSeconds = 600
)

// Args are the component's inputs. A test holds them equal to schema.json.
type Args struct {
	ClusterName         prop.Value[string]               `pulumi:"clusterName"`
	Region              prop.Value[string]               `pulumi:"region,optional"`
	VpcID               prop.Value[string]               `pulumi:"vpcId,optional"`
	Namespace           prop.Value[string]               `pulumi:"namespace,optional"`
	CreateNamespace     bool                             `pulumi:"createNamespace,optional,plain"`
	ReleaseName         prop.Value[string]               `pulumi:"releaseName,optional,plain"`
	Chart               source.Source                    `pulumi:"chart,optional,plain"`
	Values              prop.Value[map[string]any]       `pulumi:"values,optional"`
	ValueYamlFiles      prop.Value[[]any]                `pulumi:"valueYamlFiles,optional"`
	SkipCRDs            bool                             `pulumi:"skipCrds,optional,plain"`
	Certificates        certs.Args                       `pulumi:"certificates,optional,plain"`
	IAM                 *iam.Args                        `pulumi:"iam,optional,plain"`
	Adopt               bool                             `pulumi:"adopt,optional,plain"`
	Teardown            prop.Value[TeardownArgs]         `pulumi:"teardown,optional"`
	ReadyTimeoutSeconds prop.Value[int64]                `pulumi:"readyTimeoutSeconds,optional"`
	AWSCheck            prop.Value[string]               `pulumi:"awsCheck,optional"`
	Allow               prop.Value[[]prop.Value[string]] `pulumi:"allow,optional"`
	GatewayAPI          *gatewayapi.Args                 `pulumi:"gatewayApi,optional,plain"`
	settings.Args
}

// TeardownArgs say what happens to objects that still need the controller when it is removed.
type TeardownArgs struct {
	Policy         prop.Value[string] `pulumi:"policy,optional"`
	TimeoutSeconds prop.Value[int64]  `pulumi:"timeoutSeconds,optional"`
}

func (p *prepared) gateSettings() gate.Settings {
	s := gate.Settings{
		Adopt:               p.Adopt,
		ReadyTimeoutSeconds: p.ReadyTimeoutSeconds.Or(defaultTimeoutSeconds).V,
		AllowUnknown:        p.Allow.Unknown,
		AWSCheck:            p.AWSCheck.Or(health.AWSRequire).V,
		Access:              p.access,
		MakesIAM:            p.IAM != nil && (p.IAM.Irsa != nil || p.IAM.PodIdentity != nil),
		Versions: adoption.Versions{
			Chart:      p.chart.Version(),
			ChartAsked: p.Chart.Version != "" || p.Chart.Path != "",
			TagAsked:   prop.At(p.given.Values, "image", "tag") != nil || p.moreValues,
		},
	}
	// A null entry, such as a config value that the stack does not set, is ignored.
	for _, entry := range p.Allow.V {
		s.AllowUnknown = s.AllowUnknown || entry.Unknown
		if entry.Known() {
			s.Allow = append(s.Allow, entry.V)
		}
	}
	return s
}

// labels returns the known entries of values.additionalLabels.
func (p *prepared) labels() map[string]string {
	given, _ := prop.Reveal(p.given.Values["additionalLabels"]).(map[string]any)
	labels := map[string]string{}
	for key, value := range given {
		if text, known := value.(string); known {
			labels[key] = text
		}
	}
	return labels
}

func (a Args) teardown() prop.Value[holders.Settings] {
	policy, timeout := a.Teardown.V.Policy.Or(holders.PolicyFail), a.Teardown.V.TimeoutSeconds.Or(defaultTimeoutSeconds)
	return prop.Derive(func() holders.Settings { return holders.Settings{Policy: policy.V, TimeoutSeconds: timeout.V} }, a.Teardown, policy, timeout)
}
