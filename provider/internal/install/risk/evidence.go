package risk

import (
	"cmp"
	"fmt"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// subject is an object whose fate is predicted.
type subject struct {
	kind Kind
	key
	// address is what the report shows. An object with none has nothing to lose.
	address string

	// The rest is set only for an object with a load balancer, whose DNS name is host.
	host  string
	stack lbc.Stack
	// uid is that of a Service or a Gateway, and group is the one whose finalizer an Ingress has.
	uid, group string
}

// sightings are what other objects show about the load balancers.
type sightings struct {
	// The target groups and the VPC of each stack come from the bindings that the controller made for it.
	targetGroups map[lbc.Stack][]targetGroup
	vpcOf        map[lbc.Stack]string
	vpcs         map[string]bool
	// chosenNames are the names that users have given to load balancers.
	chosenNames map[string]bool
}

func newSightings() sightings {
	return sightings{map[lbc.Stack][]targetGroup{}, map[lbc.Stack]string{}, map[string]bool{}, map[string]bool{}}
}

func (s sightings) addBinding(stack lbc.Stack, o *TargetGroupBinding) {
	s.targetGroups[stack] = append(s.targetGroups[stack], targetGroup{key{o.Namespace, o.Spec.ServiceRef.Name}, o.Spec.TargetType})
	// Controllers before 2.8 leave the VPC out.
	if o.Spec.VPC != "" {
		s.vpcOf[stack], s.vpcs[o.Spec.VPC] = o.Spec.VPC, true
	}
}

func (s sightings) addChosenName(name string) {
	if name != "" {
		s.chosenNames[name] = true
	}
}

// actual returns what an object's load balancer is, as far as the objects show it. It stands in for
// the old plan where no pod has been carrying that out.
func (c *Change) actual(o subject, old plan) plan {
	if c.pods == Absent {
		old = plan{stuck: "no controller runs"}
	}
	// Whatever the old settings would do, the object still has its finalizer and its address.
	old.dropped = ""
	if o.stack == (lbc.Stack{}) {
		return old
	}
	old.group, old.targets = o.group, c.seen.targetGroups[o.stack]

	address := lbc.ParseAddress(o.host)
	scheme := c.schemeByName(o, address.Name)
	old.ofOtherCluster = scheme == "" && o.stack.CouldGenerate(address.Name) && !c.seen.chosenNames[address.Name]
	if address.Internal {
		scheme = lbc.Internal
	}
	old.scheme = cmp.Or(scheme, old.scheme)
	return old
}

// schemeByName returns the scheme for which the controller generates this name, if there is one.
// A load balancer never changes its name or its scheme, so the hash in the name is proof.
func (c *Change) schemeByName(o subject, name string) string {
	for _, scheme := range lbc.Schemes {
		if name == o.stack.GeneratedName(c.clusterName, o.uid, scheme) {
			return scheme
		}
	}
	return ""
}

// place is where a load balancer is. A field that is empty is not known.
type place struct{ region, vpc string }

// placeOf takes the place from the objects, and where they are silent from the old settings.
func (c *Change) placeOf(o subject) place {
	if o.stack == (lbc.Stack{}) {
		return place{}
	}
	old, last := c.stages[0].settings, c.stages[len(c.stages)-1].settings
	presumed := old[vpc]
	if c.seen.vpcs[last[vpc]] && !c.seen.vpcs[old[vpc]] {
		// The bindings of other objects show that the old setting was a mistake, which the new one corrects.
		presumed = last[vpc]
	}
	return place{cmp.Or(lbc.ParseAddress(o.host).Region, old[region]), cmp.Or(c.seen.vpcOf[o.stack], presumed)}
}

// misses says why the controller does not find a load balancer in this place, if that is certain.
// A controller that is given no region or VPC asks the node, whose answer is not known here.
func (s stage) misses(p place) string {
	const reason = "its load balancer is in %s, and the controller looks in %s"
	switch {
	case differ(p.region, s.settings[region]):
		return fmt.Sprintf(reason, p.region, s.settings[region])
	case differ(p.vpc, s.settings[vpc]):
		return fmt.Sprintf(reason, p.vpc, s.settings[vpc])
	}
	return ""
}
