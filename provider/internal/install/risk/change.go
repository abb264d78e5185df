package risk

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Change collects the cluster's objects, in any order, and keeps a few fields of each.
type Change struct {
	stages  []stage
	causes  []string
	reaches reach

	namespaces map[string]labels.Set
	ingresses  []ingress
	backends   map[key]backend
	gatewayAPI gatewayObjects
	// findings has those that one object alone decides.
	findings []Finding
}

type key struct{ namespace, name string }

func keyOf(meta metav1.ObjectMeta) key { return key{meta.Namespace, meta.Name} }

func (k key) String() string { return k.namespace + "/" + k.name }

// Compare returns nil if no load balancer can be affected, so that nothing need be listed.
func Compare(before, after Settings) *Change {
	c := &Change{stages: stagesOf(before, after), namespaces: map[string]labels.Set{}, backends: map[key]backend{}, gatewayAPI: newGatewayObjects()}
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
	if c.reaches == 0 {
		return nil
	}
	return c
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
	findings := slices.Concat(c.findings, c.judgeIngresses(), c.judgeGateways())
	slices.SortFunc(findings, Finding.compare)
	return Report{Causes: c.causes, Findings: findings}
}

// predict returns the object's finding, if it has one. An object with no address has nothing to lose.
func (c *Change) predict(kind Kind, object key, address string, planAt func(i int, s stage) plan) []Finding {
	if address == "" {
		return nil
	}
	plans := make([]plan, len(c.stages))
	for i, s := range c.stages {
		plans[i] = planAt(i, s)
	}
	fate, reason := judge(plans)
	if reason == "" {
		return nil
	}
	return []Finding{{Kind: kind.Kind, Name: object.String(), Address: address, Fate: fate, Reason: reason}}
}

// held reports whether the controller has a load balancer for the object that is meant to stay.
func held(meta metav1.ObjectMeta, finalizer string) bool {
	return meta.DeletionTimestamp == nil && slices.Contains(meta.Finalizers, finalizer)
}
