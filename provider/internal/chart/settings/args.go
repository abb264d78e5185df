// Package settings gives the chart's most used values typed inputs. It does no I/O.
package settings

import "github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"

type (
	text    = prop.Value[string]
	textMap = prop.Value[map[string]text]
	// object is a part of a pod's spec that is too large to type. Package rendercheck checks it.
	object = prop.Value[map[string]any]
)

// Args are the typed settings, to be embedded in the component's inputs.
type Args struct {
	ReplicaCount              prop.Value[int64]                       `pulumi:"replicaCount,optional"`
	Image                     prop.Value[Image]                       `pulumi:"image,optional"`
	Resources                 prop.Value[Resources]                   `pulumi:"resources,optional"`
	NodeSelector              textMap                                 `pulumi:"nodeSelector,optional"`
	Tolerations               prop.Value[[]prop.Value[Toleration]]    `pulumi:"tolerations,optional"`
	Affinity                  object                                  `pulumi:"affinity,optional"`
	TopologySpreadConstraints prop.Value[[]object]                    `pulumi:"topologySpreadConstraints,optional"`
	PriorityClassName         text                                    `pulumi:"priorityClassName,optional"`
	PodDisruptionBudget       prop.Value[DisruptionBudget]            `pulumi:"podDisruptionBudget,optional"`
	ServiceAccount            prop.Value[ServiceAccount]              `pulumi:"serviceAccount,optional"`
	IngressClass              text                                    `pulumi:"ingressClass,optional"`
	DefaultTags               textMap                                 `pulumi:"defaultTags,optional"`
	DefaultLoadBalancerScheme text                                    `pulumi:"defaultLoadBalancerScheme,optional"`
	DefaultTargetType         text                                    `pulumi:"defaultTargetType,optional"`
	FeatureGates              prop.Value[map[string]prop.Value[bool]] `pulumi:"featureGates,optional"`
	LogLevel                  text                                    `pulumi:"logLevel,optional"`
	ServiceMonitor            prop.Value[ServiceMonitor]              `pulumi:"serviceMonitor,optional"`
}

// Image says where the controller's image is.
type Image struct {
	Repository text `pulumi:"repository,optional"`
	Tag        text `pulumi:"tag,optional"`
	PullPolicy text `pulumi:"pullPolicy,optional"`
	// Regional stands for a Repository, and is no value of the chart's.
	Regional prop.Value[bool] `pulumi:"regional,optional"`
}

// Resources are the container's requests and limits.
type Resources struct {
	Requests textMap `pulumi:"requests,optional"`
	Limits   textMap `pulumi:"limits,optional"`
}

// Toleration lets the pods run on nodes with a taint.
type Toleration struct {
	Key               text              `pulumi:"key,optional"`
	Operator          text              `pulumi:"operator,optional"`
	Value             text              `pulumi:"value,optional"`
	Effect            text              `pulumi:"effect,optional"`
	TolerationSeconds prop.Value[int64] `pulumi:"tolerationSeconds,optional"`
}

// DisruptionBudget limits evictions. Each bound is a whole number or a percentage.
type DisruptionBudget struct {
	MinAvailable   any `pulumi:"minAvailable,optional"`
	MaxUnavailable any `pulumi:"maxUnavailable,optional"`
}

// ServiceAccount is the pods' service account.
type ServiceAccount struct {
	Create      prop.Value[bool] `pulumi:"create,optional"`
	Name        text             `pulumi:"name,optional"`
	Annotations textMap          `pulumi:"annotations,optional"`
}

// ServiceMonitor has the Prometheus operator scrape the pods.
type ServiceMonitor struct {
	Enabled          prop.Value[bool] `pulumi:"enabled,optional"`
	Namespace        text             `pulumi:"namespace,optional"`
	AdditionalLabels textMap          `pulumi:"additionalLabels,optional"`
	Interval         text             `pulumi:"interval,optional"`
	ScrapeTimeout    text             `pulumi:"scrapeTimeout,optional"`
}
