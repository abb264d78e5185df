package risk

import (
	"fmt"
	"strconv"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// These are the faults that objects of several kinds can have. Each function says why the
// controller fails on the object, or returns "".

func (s stage) targetFault(targetType string, hasNodePorts bool) string {
	switch {
	case targetType == ip && !s.on(ipTargets):
		return "it has ip targets, which are switched off"
	case targetType == instance && !hasNodePorts:
		return "instance targets need a Service with node ports"
	}
	return ""
}

func (s stage) tagFault(tags map[string]string) string {
	for _, key := range lbc.AnnotationList(s.settings[externalTags]) {
		if _, set := tags[key]; set {
			return fmt.Sprintf("its load balancer is given the tag %q, which is in externalManagedTags", key)
		}
	}
	return ""
}

func (s stage) securityGroupFault(hasOwnGroups, managesRules bool) string {
	if hasOwnGroups && managesRules && !s.on(backendSecurityGroups) {
		return "it has security groups of its own and wants its backends' rules managed, which needs the backend security group"
	}
	return ""
}

// weightFault is for an object that forwards to several target groups at once.
func (s stage) weightFault(object string) string {
	if s.on(weightedTargets) {
		return ""
	}
	return object + " forwards to several target groups, which needs " + weightedTargets
}

// isTrue reads an annotation that is a switch.
func isTrue(annotation string) bool {
	on, _ := strconv.ParseBool(annotation)
	return on
}
