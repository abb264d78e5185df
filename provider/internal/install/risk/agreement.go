package risk

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// The topics that more than one function names.
const (
	topicWebACLARN  = "the ARN of the web ACL"
	topicWebACLName = "the name of the web ACL"
	topicCapacity   = "the reserved capacity"
	topicIPAM       = "the IPAM pool"
)

// agreement collects what the members of a group ask of their load balancer, by topic.
type agreement struct {
	asked map[string]string
	// disputed topics were asked for with two values. That is a fault unless the topic is settled.
	disputed, settled map[string]bool
}

// disagreement says what the members of a group disagree on, if anything. The controller then fails on all of them.
func (s stage) disagreement(members []member) string {
	if len(members) < 2 {
		return ""
	}
	a := agreement{map[string]string{}, map[string]bool{}, map[string]bool{}}
	for _, m := range members {
		a.askForBalancer(m)
		for port, protocol := range s.listenersOf(m) {
			a.askForListener(m, port, protocol)
		}
		a.settleBy(m.params)
	}
	for _, topic := range slices.Sorted(maps.Keys(a.disputed)) {
		if !a.settled[topic] {
			return "the members of its group disagree on " + topic
		}
	}
	return ""
}

func (a agreement) ask(topic, value string) {
	if value == "" {
		return
	}
	if earlier, asked := a.asked[topic]; asked && earlier != value {
		a.disputed[topic] = true
	}
	a.asked[topic] = value
}

func (a agreement) askForBalancer(m member) {
	a.ask("the load balancer's name", m.balancerName())
	a.ask("the IP address type", m.addressType())
	a.ask("the port to redirect to", m.redirect())
	a.ask(topicCapacity, asSet(lbc.AnnotationList(m.annotations[lbc.AnnotationCapacity])))
	a.ask(topicIPAM, m.annotations[lbc.AnnotationIPAMPool])

	a.ask(topicWebACLARN, cmp.Or(m.params.WebACLARN, m.annotations[lbc.AnnotationWebACLARN]))
	if name := cmp.Or(m.params.WebACLName, m.annotations[lbc.AnnotationWebACLName]); name != "" {
		a.ask(topicWebACLName, name)
		// Once a member gives a name, the controller reads no ARN.
		a.settled[topicWebACLARN] = true
	}

	// Params and an annotation are at odds even if they name the same subnets, so the two are spelt differently.
	if m.params.Subnets != nil {
		a.ask("the subnets", fmt.Sprint(*m.params.Subnets))
	} else {
		a.ask("the subnets", asSet(lbc.AnnotationList(m.annotations[lbc.AnnotationSubnets])))
	}
	for key, value := range m.tags() {
		// A tag may be empty, and is then still asked for.
		a.ask("the tag "+key, "="+value)
	}
	for key, value := range lbc.AnnotationPairs(m.annotations[lbc.AnnotationAttributes]) {
		a.ask(attributeTopic(key), value)
	}
}

func (a agreement) askForListener(m member, port int, protocol string) {
	ofPort := fmt.Sprint(" of port ", port)
	a.ask("the protocol"+ofPort, protocol)
	a.ask("the inbound CIDRs"+ofPort, cmp.Or(asNetworks(m.params.InboundCIDRs),
		asNetworks(lbc.AnnotationList(m.annotations[lbc.AnnotationInboundCIDRs]))))
	a.ask("the prefix lists"+ofPort, cmp.Or(asSet(m.params.PrefixLists), asSet(m.params.OldPrefixLists),
		asSet(lbc.AnnotationList(m.annotations[lbc.AnnotationPrefixLists]))))
	if protocol == https {
		a.ask("the SSL policy"+ofPort, cmp.Or(m.params.SSLPolicy, m.annotations[lbc.AnnotationSSLPolicy]))
	}
	annotation := fmt.Sprintf("%s%s-%d", lbc.AnnotationListenerPrefix, protocol, port)
	for key, value := range lbc.AnnotationPairs(m.annotations[annotation]) {
		a.ask(listenerTopic(key, protocol, port), value)
	}
}

// settleBy notes the topics on which params overrule all annotations. The controller heeds only the
// first member's params here. Heeding any member's can miss a fault, but never invents one.
func (a agreement) settleBy(params *Params) {
	if params.Capacity != nil {
		a.settled[topicCapacity] = true
	}
	if params.IPAM.Pool != "" {
		a.settled[topicIPAM] = true
	}
	for _, attribute := range params.Attributes {
		a.settled[attributeTopic(attribute.Key)] = true
	}
	for _, listener := range params.Listeners {
		for _, attribute := range listener.Attributes {
			a.settled[listenerTopic(attribute.Key, listener.Protocol, listener.Port)] = true
		}
	}
}

func attributeTopic(key string) string { return "the attribute " + key }

func listenerTopic(key, protocol string, port int) string {
	return fmt.Sprintf("the attribute %s of listener %s-%d", key, protocol, port)
}

// asSet spells a list so that its order and its repeats do not count.
func asSet(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(items))), ",")
}

// asNetworks is asSet for CIDRs, which the controller compares without their host bits.
func asNetworks(cidrs []string) string {
	networks := slices.Clone(cidrs)
	for i, cidr := range cidrs {
		if prefix, err := netip.ParsePrefix(cidr); err == nil {
			networks[i] = prefix.Masked().String()
		}
	}
	return asSet(networks)
}
