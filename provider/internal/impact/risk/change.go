package risk

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// Pods says whether a controller is acting on the load balancers as an update begins.
type Pods int

const (
	// Serving means that a pod is ready, and runs with the flags of the old settings.
	Serving Pods = iota
	// Idle means that the Deployment has the flags of the old settings, but no pod is known to run with them.
	Idle
	// Absent means that there is no Deployment. The old settings have only the cluster's classes and params.
	Absent
)

// Change is a change of settings that can affect load balancers. Give it the objects that Listings
// asks for, in any order, and then call Report.
type Change struct {
	pods        Pods
	clusterName string
	stages      []stage
	// first and last are the ends of stages.
	first, last stage
	causes      []string
	affects     kindSet

	objects map[key]*object
	// bindings are those that the controller made for each load balancer, and vpcs are the VPCs that they name.
	bindings map[lbc.Stack][]*object
	vpcs     map[string]bool
	// targetConfigs has the TargetGroupConfiguration of each Service.
	targetConfigs map[key]*object
	// chosenNames are the names that users have given to load balancers.
	chosenNames map[string]bool
}

// Compare returns nil if no load balancer can be affected, so that nothing need be listed. That is
// known only while a pod is serving: otherwise the load balancers may not match the old settings.
// clusterName is the name that the controller will have.
func Compare(before Settings, pods Pods, after Settings, clusterName string) *Change {
	c := &Change{
		pods: pods, clusterName: clusterName, stages: stagesOf(before, pods, after), first: stageOf(before), last: stageOf(after),
		objects: map[key]*object{}, bindings: map[lbc.Stack][]*object{}, vpcs: map[string]bool{},
		targetConfigs: map[key]*object{}, chosenNames: map[string]bool{},
	}
	if pods != Absent {
		c.compareSettings()
	}
	if pods != Serving {
		c.addCause("a controller starts where none is running, and applies its settings to the load balancers that exist", balancers)
	}
	if c.affects == 0 {
		return nil
	}
	for _, settings := range []Settings{before, after} {
		for _, params := range settings.Params {
			c.chosenNames[params.Name] = true
		}
	}
	return c
}

func (c *Change) compareSettings() {
	for _, r := range rules {
		if from, to := c.first.Config[r.setting], c.last.Config[r.setting]; from != to {
			c.addCause(fmt.Sprintf("%s: %q becomes %q", r.label, from, to), r.affects)
		}
	}
	// The second stage has both the old classes and the new.
	for _, name := range slices.Sorted(maps.Keys(c.stages[1].classes)) {
		from, existed := c.first.classes[name]
		switch to, exists := c.last.classes[name]; {
		case !exists:
			c.addCause("IngressClass "+name+" is deleted", ingresses)
		case !existed:
			c.addCause("IngressClass "+name+" is created", ingresses)
		case !reflect.DeepEqual(from, to):
			c.addCause("IngressClass "+name+" or its IngressClassParams change", ingresses)
		}
	}
}

func (c *Change) addCause(cause string, affects kindSet) {
	c.causes = append(c.causes, cause)
	c.affects |= affects
}

// Report returns the prediction for the objects given so far.
func (c *Change) Report() Report {
	plans := map[*object][]plan{}
	for _, s := range c.stages {
		groups := c.groupsAt(s)
		for _, o := range c.objects {
			if c.addressOf(o) != "" {
				plans[o] = append(plans[o], c.planFor(o, s, groups))
			}
		}
	}
	report := Report{Causes: c.causes}
	for o := range plans {
		if fate, reason := c.judge(o, plans[o]); reason != "" {
			report.Findings = append(report.Findings, Finding{o.kind, o.id(), c.addressOf(o), fate, reason})
		}
	}
	slices.SortFunc(report.Findings, Finding.compare)
	return report
}
