package risk

import (
	"cmp"
	"strings"
)

// TargetGroupBinding adds a binding. Those that the controller made share their owner's fate, and
// are not listed.
func (c *Change) TargetGroupBinding(o *TargetGroupBinding) {
	for _, prefix := range []string{"gateway.k8s.aws.alb/", "gateway.k8s.aws.nlb/"} {
		if name := o.Labels[prefix+"stack-name"]; name != "" {
			owner := key{o.Labels[prefix+"stack-namespace"], name}
			group := targetGroup{key{o.Namespace, o.Spec.ServiceRef.Name}, o.Spec.TargetType}
			c.gatewayAPI.targetGroups[owner] = append(c.gatewayAPI.targetGroups[owner], group)
		}
	}
	for label := range o.Labels {
		if domain, name, _ := strings.Cut(label, "/"); strings.Contains(domain, ".k8s.aws") && strings.HasPrefix(name, "stack") {
			return
		}
	}
	if !held(o.ObjectMeta, "elbv2.k8s.aws/resources") {
		return
	}
	address := cmp.Or(o.Spec.TargetGroupARN, o.Spec.TargetGroupName)
	c.findings = append(c.findings, c.predict(kindBinding, keyOf(o.ObjectMeta), address, func(_ int, s stage) plan {
		if !s.watches(o.Namespace) {
			return plan{stuck: notWatched}
		}
		return plan{}
	})...)
}
