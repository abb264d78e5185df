package risk

import "cmp"

// group is the Ingresses that share a load balancer. One that names no group has its own, called
// namespace/name, which no named group can be.
type group struct {
	members []member
	// stuck says why the controller cannot build the group. One member's fault stops all.
	stuck string
	// fails says why the controller, having built the group, cannot finish its listeners.
	fails string
	// scheme and frontendScheme are those that a member sets for all.
	scheme, frontendScheme string
	conflict, frontend     bool
}

// member is an Ingress with the params of its class.
type member struct {
	*ingress
	params *Params
}

func (c *Change) judgeIngresses() (findings []Finding) {
	plans := make([][]plan, len(c.stages))
	for i, s := range c.stages {
		plans[i] = c.planIngresses(s)
	}
	for n, ing := range c.ingresses {
		findings = append(findings, c.predict(ing.subject(), func(i int, _ stage) plan { return plans[i][n] })...)
	}
	return findings
}

func (c *Change) planIngresses(s stage) []plan {
	plans, groups := make([]plan, len(c.ingresses)), map[string]group{}
	for n := range c.ingresses {
		plans[n] = c.place(s, &c.ingresses[n], groups)
	}
	for name, g := range groups {
		if g.stuck == "" {
			g.stuck = c.groupFault(s, g.members)
			groups[name] = g
		}
	}
	watchedAtFirst := c.stages[0].watches
	for n, ing := range c.ingresses {
		p := &plans[n]
		switch g := groups[p.group]; {
		case p.stuck == notWatched && watchedAtFirst(ing.namespace) && len(g.members) > 0 && g.stuck == "":
			*p = plan{dropped: notWatched + ", so its rules are removed from its group's load balancer"}
		case p.stuck != "":
		case p.dropped != "":
			p.stuck = g.stuck
			if len(g.members) > 0 {
				p.dropped += ", so its rules are removed from its group's load balancer"
			}
		default:
			p.stuck, p.fails = g.stuck, g.fails
			if !g.conflict {
				p.scheme = cmp.Or(g.scheme, s.settings[defaultScheme])
			}
			if g.frontend {
				p.frontendScheme = cmp.Or(g.frontendScheme, s.settings[defaultScheme])
			}
		}
	}
	return plans
}

// place returns what the Ingress decides alone, and adds what it decides for others to its group.
func (c *Change) place(s stage, ing *ingress, groups map[string]group) plan {
	if !s.watches(ing.namespace) {
		return plan{group: ing.heldBy, stuck: notWatched}
	}
	class := s.classify(ing, c.namespaces[ing.namespace])
	if class.foreign != "" {
		return plan{group: ing.heldBy, dropped: class.foreign}
	}
	if class.invalid != "" {
		if g := groups[ing.heldBy]; ing.heldBy != "" {
			g.stuck = cmp.Or(g.stuck, "in its group, for "+ing.String()+", "+class.invalid)
			groups[ing.heldBy] = g
		}
		return plan{group: ing.heldBy, stuck: class.invalid}
	}

	p := plan{group: cmp.Or(class.params.Group.Name, ing.group, ing.String())}
	g := groups[p.group]
	g.join(member{ing, &class.params})
	if ing.weighted {
		g.fails = cmp.Or(g.fails, s.weightFault("Ingress "+ing.String()))
	}
	if !s.on(readsParamsTargetType) {
		class.params.TargetType = ""
	}
	for _, name := range ing.backends {
		// A Service that does not exist gets a fixed response, and no target group.
		if service, exists := c.backends[key{ing.namespace, name}]; exists {
			targetType := cmp.Or(class.params.TargetType, service.targetType, ing.targetType, s.settings[defaultTargetType])
			p.targets = append(p.targets, targetGroup{key{ing.namespace, name}, targetType})
			g.stuck = cmp.Or(g.stuck, s.targetFault(targetType, service.hasNodePorts))
		}
	}
	groups[p.group] = g
	return p
}

func (g *group) join(m member) {
	g.members = append(g.members, m)
	scheme := cmp.Or(m.params.Scheme, m.scheme)
	if scheme != "" && g.scheme != "" && scheme != g.scheme {
		g.conflict, g.stuck = true, "the members of its group ask for different schemes"
	}
	g.scheme = cmp.Or(g.scheme, scheme)
	g.frontend = g.frontend || m.frontend
	g.frontendScheme = cmp.Or(g.frontendScheme, m.frontendScheme)
}
