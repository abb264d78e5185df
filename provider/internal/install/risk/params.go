package risk

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// Params is the spec of an IngressClassParams.
type Params struct {
	Group             Named                 `json:"group,omitzero"`
	Scheme            string                `json:"scheme,omitempty"`
	TargetType        string                `json:"targetType,omitempty"`
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// These can set an Ingress at odds with the other members of its group, or with itself.
	Name           string   `json:"loadBalancerName,omitempty"`
	AddressType    string   `json:"ipAddressType,omitempty"`
	Certificates   []string `json:"certificateArn,omitempty"`
	InboundCIDRs   []string `json:"inboundCIDRs,omitempty"`
	PrefixLists    []string `json:"prefixListsIDs,omitempty"`
	OldPrefixLists []string `json:"PrefixListsIDs,omitempty"`
	SSLPolicy      string   `json:"sslPolicy,omitempty"`
	SSLRedirect    string   `json:"sslRedirectPort,omitempty"`
	Subnets        *Subnets `json:"subnets,omitempty"`
	Tags           []Tag    `json:"tags,omitempty"`
	WebACLARN      string   `json:"wafv2AclArn,omitempty"`
	WebACLName     string   `json:"wafv2AclName,omitempty"`

	// These end a disagreement between the members' annotations, whatever their values.
	Attributes []Attribute `json:"loadBalancerAttributes,omitempty"`
	Listeners  []Listener  `json:"listeners,omitempty"`
	Capacity   *Capacity   `json:"minimumLoadBalancerCapacity,omitempty"`
	IPAM       IPAM        `json:"ipamConfiguration,omitzero"`
}

// Subnets selects a load balancer's subnets.
type Subnets struct {
	IDs  []string            `json:"ids,omitempty"`
	Tags map[string][]string `json:"tags,omitempty"`
}

// Tag is a tag in AWS.
type Tag struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Attribute names an attribute of a load balancer or a listener. No rule reads its value.
type Attribute struct {
	Key string `json:"key"`
}

// Listener has the attributes of one listener.
type Listener struct {
	Protocol   string      `json:"protocol,omitempty"`
	Port       int         `json:"port,omitempty"`
	Attributes []Attribute `json:"listenerAttributes,omitempty"`
}

// Capacity is a load balancer's reserved capacity.
type Capacity struct {
	Units int `json:"capacityUnits"`
}

// IPAM names the pool of a load balancer's addresses.
type IPAM struct {
	Pool string `json:"ipv4IPAMPoolId,omitempty"`
}

// readBy returns the params without the fields that a controller is too old for. It leaves
// targetType, which has a rule of its own so that the report can name it.
func (p Params) readBy(v lbc.Version) Params {
	if v.Before(lbc.SinceParamsCertificates) {
		p.Certificates = nil
	}
	if v.Before(lbc.SinceParamsListeners) {
		p.Listeners = nil
	}
	if v.Before(lbc.SinceParamsCapacity) {
		p.Capacity = nil
	}
	if v.Before(lbc.SinceParamsIPAM) {
		p.IPAM = IPAM{}
	}
	if v.Before(lbc.SinceParamsPrefixLists) {
		p.OldPrefixLists = nil
	}
	if v.Before(lbc.SinceParamsNames) {
		p.Name, p.SSLRedirect, p.WebACLARN, p.WebACLName = "", "", "", ""
		p.PrefixLists = nil
	}
	return p
}
