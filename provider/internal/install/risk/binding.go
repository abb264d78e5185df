package risk

import (
	"cmp"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// TargetGroupBinding adds a binding. Those that the controller made share their owner's fate, and
// are not listed, but they show what its load balancer is.
func (c *Change) TargetGroupBinding(o *TargetGroupBinding) {
	stack, generated := lbc.StackOf(o.Labels)
	if generated && o.DeletionTimestamp == nil {
		c.seen.addBinding(stack, o)
	}
	if generated || !held(o.ObjectMeta, lbc.FinalizerBinding) {
		return
	}
	binding := subject{kind: kindBinding, key: keyOf(o.ObjectMeta), address: cmp.Or(o.Spec.TargetGroupARN, o.Spec.TargetGroupName)}
	c.findings = append(c.findings, c.predict(binding, func(_ int, s stage) plan {
		if !s.watches(o.Namespace) {
			return plan{stuck: notWatched}
		}
		return plan{}
	})...)
}
