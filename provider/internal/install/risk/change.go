package risk

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Pods says what acts on the load balancers as an update begins.
type Pods int

const (
	// Serving means that a pod is ready, and the settings before the update have its flags.
	Serving Pods = iota
	// Idle means a Deployment, whose flags those settings have, and no ready pod.
	Idle
	// Absent means no Deployment. Those settings have only the cluster's classes and params.
	Absent
)

// Change collects the cluster's objects, in any order, and keeps a few fields of each.
type Change struct {
	pods        Pods
	clusterName string
	stages      []stage
	causes      []string
	reaches     reach

	namespaces map[string]labels.Set
	ingresses  []ingress
	services   []*corev1.Service
	backends   map[key]backend
	gatewayAPI gatewayObjects
	seen       sightings
	// findings has those that one object alone decides.
	findings []Finding
}

type key struct{ namespace, name string }

func keyOf(meta metav1.ObjectMeta) key { return key{meta.Namespace, meta.Name} }

func (k key) String() string { return k.namespace + "/" + k.name }

// Compare returns nil if no load balancer can be affected, so that nothing need be listed. That takes
// a pod that serves: without one, nothing says that the load balancers match any settings.
// clusterName is the one that the controller will have.
func Compare(before Settings, pods Pods, after Settings, clusterName string) *Change {
	c := &Change{
		pods: pods, clusterName: clusterName, stages: stagesOf(before, pods, after),
		namespaces: map[string]labels.Set{}, backends: map[key]backend{}, gatewayAPI: newGatewayObjects(), seen: newSightings(),
	}
	if pods != Absent {
		c.compareSettings()
	}
	if pods != Serving {
		c.causes = append(c.causes, "a controller starts where none is running, and applies its settings to the load balancers that exist")
		c.reaches |= balancers
	}
	if c.reaches == 0 {
		return nil
	}
	for _, settings := range []Settings{before, after} {
		for _, params := range settings.Params {
			c.seen.addChosenName(params.Name)
		}
	}
	return c
}

// compareSettings notes each setting and class that changes, and the kinds that it reaches.
func (c *Change) compareSettings() {
	first, last := c.stages[0], c.stages[len(c.stages)-1]
	for _, r := range rules {
		if from, to := first.settings[r.setting], last.settings[r.setting]; from != to {
			c.causes = append(c.causes, fmt.Sprintf("%s: %q becomes %q", r.label, from, to))
			c.reaches |= r.reaches
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.stages[1].classes)) {
		if cause := classChange(first, last, name); cause != "" {
			c.causes = append(c.causes, "IngressClass "+name+" "+cause)
			c.reaches |= ingresses
		}
	}
}

func classChange(first, last stage, name string) string {
	from, existed := first.classes[name]
	to, exists := last.classes[name]
	switch {
	case !exists:
		return "is deleted"
	case !existed:
		return "is created"
	case !reflect.DeepEqual(from, to):
		return "or its IngressClassParams change"
	}
	return ""
}

// Report returns the prediction for the objects given so far.
func (c *Change) Report() Report {
	findings := slices.Concat(c.findings, c.judgeIngresses(), c.judgeServices(), c.judgeGateways(), c.judgeListenerSets())
	slices.SortFunc(findings, Finding.compare)
	return Report{Causes: c.causes, Findings: findings}
}

// switchesOff reports whether the old pods are known to have a setting on that is off at this stage.
func (c *Change) switchesOff(s stage, setting string) bool {
	return c.pods != Absent && c.stages[0].on(setting) && !s.on(setting)
}

// held reports whether the controller has a load balancer for the object that is meant to stay.
func held(meta metav1.ObjectMeta, finalizer string) bool {
	return meta.DeletionTimestamp == nil && slices.Contains(meta.Finalizers, finalizer)
}
