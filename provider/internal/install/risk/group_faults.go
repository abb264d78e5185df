package risk

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

const https = "HTTPS"

// groupFault says why the controller cannot build the load balancer of these Ingresses, if it cannot.
func (c *Change) groupFault(s stage, members []member) string {
	var hasOwnGroups, managesRules, dualStack bool
	var redirect string
	for _, m := range members {
		hasOwnGroups = hasOwnGroups || m.annotations[lbc.AnnotationSecurityGroups] != ""
		managesRules = managesRules || isTrue(m.annotations[lbc.AnnotationManageRules])
		dualStack = dualStack || strings.HasPrefix(m.addressType(), "dualstack")
		redirect = cmp.Or(redirect, m.redirect())
	}
	for _, m := range members {
		switch fault := c.memberFault(s, m, dualStack); {
		case fault == "":
		case len(members) > 1:
			return "in its group, for " + m.String() + ", " + fault
		default:
			return fault
		}
	}
	return cmp.Or(s.disagreement(members), s.securityGroupFault(hasOwnGroups, managesRules), s.redirectFault(members, redirect))
}

func (c *Change) memberFault(s stage, m member, dualStack bool) string {
	if m.missingAction != "" && !s.on(toleratesNoAction) {
		return "its action " + m.missingAction + " has no annotation, which is not tolerated"
	}
	if name := m.balancerName(); len(name) > lbc.MaxNameLength {
		return fmt.Sprintf("the name %q is longer than %d characters", name, lbc.MaxNameLength)
	}
	for _, name := range m.backends {
		switch service, exists := c.backends[key{m.namespace, name}]; {
		case !exists && !s.on(toleratesNoService):
			return "its Service " + name + " does not exist, which is not tolerated"
		case service.ipv6 && !dualStack:
			return "its Service " + name + " has IPv6 addresses, which need a dual-stack load balancer"
		case s.tagFault(service.tags) != "":
			return s.tagFault(service.tags)
		}
	}
	return s.tagFault(m.tags())
}

func (s stage) redirectFault(members []member, redirect string) string {
	port, err := strconv.Atoi(redirect)
	if err != nil || slices.ContainsFunc(members, func(m member) bool { return s.listenersOf(m)[port] == https }) {
		return ""
	}
	return "it redirects to port " + redirect + ", where it has no HTTPS listener"
}

// listenersOf returns the protocol of each port that an Ingress listens on.
func (s stage) listenersOf(m member) map[int]string {
	if annotation, set := m.annotations[lbc.AnnotationListenPorts]; set {
		var entries []map[string]int
		// No setting mends or breaks an annotation that cannot be read.
		_ = json.Unmarshal([]byte(annotation), &entries)
		listeners := map[int]string{}
		for _, entry := range entries {
			for protocol, port := range entry {
				listeners[port] = protocol
			}
		}
		return listeners
	}
	created := s.on(certificates) && isTrue(m.annotations[lbc.AnnotationCreateCertificate])
	if created || len(m.params.Certificates) > 0 || m.annotations[lbc.AnnotationCertificates] != "" {
		return map[int]string{443: https}
	}
	return map[int]string{80: "HTTP"}
}

// For each of these, the params of an Ingress's class win over its annotation.

func (m member) balancerName() string {
	return cmp.Or(m.params.Name, m.annotations[lbc.AnnotationName])
}

func (m member) addressType() string {
	return cmp.Or(m.params.AddressType, m.annotations[lbc.AnnotationAddressType])
}

func (m member) redirect() string {
	return cmp.Or(m.params.SSLRedirect, m.annotations[lbc.AnnotationSSLRedirect])
}

func (m member) tags() map[string]string {
	tags := lbc.AnnotationPairs(m.annotations[lbc.AnnotationTags])
	if tags == nil && len(m.params.Tags) > 0 {
		tags = map[string]string{}
	}
	for _, tag := range m.params.Tags {
		tags[tag.Key] = tag.Value
	}
	return tags
}
