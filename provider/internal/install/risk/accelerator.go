package risk

import "github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"

// GlobalAccelerator adds an accelerator.
func (c *Change) GlobalAccelerator(o *GlobalAccelerator) {
	if !held(o.ObjectMeta, lbc.FinalizerAccelerator) {
		return
	}
	c.findings = append(c.findings, c.predict(kindAccelerator, keyOf(o.ObjectMeta), o.Status.DNSName, func(_ int, s stage) plan {
		switch {
		case !s.watches(o.Namespace):
			return plan{stuck: notWatched}
		case !s.on(accelerators):
			return plan{stuck: accelerators + " is switched off"}
		}
		return plan{}
	})...)
}
