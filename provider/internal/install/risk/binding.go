package risk

import (
	"cmp"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// TargetGroupBinding adds a binding. Those that the controller made share their owner's fate, and
// are not listed.
func (c *Change) TargetGroupBinding(o *TargetGroupBinding) {
	for _, prefix := range lbc.GatewayLabelPrefixes {
		if name := o.Labels[prefix+"stack-name"]; name != "" {
			owner := key{o.Labels[prefix+"stack-namespace"], name}
			group := targetGroup{key{o.Namespace, o.Spec.ServiceRef.Name}, o.Spec.TargetType}
			c.gatewayAPI.targetGroups[owner] = append(c.gatewayAPI.targetGroups[owner], group)
		}
	}
	if lbc.Generated(o.Labels) || !held(o.ObjectMeta, lbc.FinalizerBinding) {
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
