package risk

import "github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"

// GlobalAccelerator adds an accelerator.
func (c *Change) GlobalAccelerator(o *GlobalAccelerator) {
	if !held(o.ObjectMeta, lbc.FinalizerAccelerator) {
		return
	}
	accelerator := subject{kind: kindAccelerator, key: keyOf(o.ObjectMeta), address: o.Status.DNSName}
	c.findings = append(c.findings, c.predict(accelerator, func(_ int, s stage) plan {
		switch {
		case !s.watches(o.Namespace):
			return plan{stuck: notWatched}
		case !s.on(accelerators):
			return plan{stuck: accelerators + " is switched off"}
		}
		return plan{stuck: s.tagFault(o.Spec.Tags)}
	})...)
}
