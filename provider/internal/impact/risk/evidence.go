package risk

import (
	"cmp"
	"fmt"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// observe returns what an object's load balancer is, as far as its finalizer, its address and its
// bindings show that. The old plan only fills the gaps, since no pod may have carried it out.
// otherCluster means that the load balancer was made under another cluster name.
func (c *Change) observe(o *object, old plan) (actual plan, otherCluster bool) {
	actual = plan{group: o.stack.ID(), scheme: old.scheme, frontendScheme: old.frontendScheme, targets: c.boundTargets(o)}
	address := o.address()
	if address.Internal {
		actual.scheme = lbc.Internal
	}
	// A load balancer never changes its name or its scheme, so the hash in a generated name proves the scheme.
	for _, scheme := range lbc.Schemes {
		if address.Name == o.stack.GeneratedName(c.clusterName, string(o.UID), scheme) {
			actual.scheme = scheme
			return actual, false
		}
	}
	return actual, o.stack.CouldGenerate(address.Name) && !c.chosenNames[address.Name]
}

func (o *object) address() lbc.Address { return lbc.ParseAddress(cmp.Or(o.hosts()...)) }

// boundTargets returns the target groups that the controller has made for an object's load balancer.
func (c *Change) boundTargets(o *object) (targets []targetGroup) {
	for _, binding := range c.bindings[o.stack] {
		targets = append(targets, targetGroup{key{kindService, binding.Namespace, binding.Spec.ServiceRef.Name}, binding.Spec.TargetType})
	}
	return targets
}

// looksElsewhere says why the controller will not find an object's load balancer, if that is certain.
// A controller that is given no region or VPC asks its node, whose answer is not known here.
func (c *Change) looksElsewhere(o *object, s stage) string {
	region, vpc := cmp.Or(o.address().Region, c.first.Config[lbc.FlagRegion]), c.first.Config[lbc.FlagVPC]
	if next := c.last.Config[lbc.FlagVPC]; next != "" && c.vpcs[next] && !c.vpcs[vpc] {
		// The bindings of other objects show that the old setting was a mistake, which the new one corrects.
		vpc = next
	}
	for _, binding := range c.bindings[o.stack] {
		// Controllers before 2.8 leave the VPC out.
		vpc = cmp.Or(binding.Spec.VPCID, vpc)
	}

	const reason = "its load balancer is in %s, and the controller looks in %s"
	switch {
	case differ(region, s.Config[lbc.FlagRegion]):
		return fmt.Sprintf(reason, region, s.Config[lbc.FlagRegion])
	case differ(vpc, s.Config[lbc.FlagVPC]):
		return fmt.Sprintf(reason, vpc, s.Config[lbc.FlagVPC])
	}
	return ""
}
