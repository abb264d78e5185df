package install

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// withFlags returns a copy of the controller's Deployment with more flags.
func (s *scene) withFlags(flags ...string) *appsv1.Deployment {
	d := s.Running.DeepCopy()
	d.Spec.Template.Spec.Containers[0].Args = append([]string{"--cluster-name=demo"}, flags...)
	return d
}

func (s *scene) renders(flags ...string) { s.Settings = OutcomeOf(s.withFlags(flags...)).Settings }

func (s *scene) rendered(flags ...string) {
	s.WasRendered = &Rendered{Settings: OutcomeOf(s.withFlags(flags...)).Settings, ClusterName: "demo"}
}

func (s *scene) writes(flags ...string) {
	s.Steps = append(s.Steps, Step{Phase: manifest.PhaseDeployment, Ref: names.DeploymentRef(), Deployment: s.withFlags(flags...), Rolls: true})
}

func ingressClass(name, controller string, isDefault bool) *networkingv1.IngressClass {
	c := &networkingv1.IngressClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: networkingv1.IngressClassSpec{Controller: controller}}
	if isDefault {
		c.Annotations = map[string]string{networkingv1.AnnotationIsDefaultIngressClass: "true"}
	}
	return c
}

func TestWhichFlagsARunLeaves(t *testing.T) {
	const a, b, c = "--watch-namespace=a", "--watch-namespace=b", "--watch-namespace=c"
	for name, row := range map[string]struct {
		edit func(*scene)
		want string
	}{
		"an input that changes":             {func(s *scene) { s.rendered(a); s.renders(b) }, "b"},
		"an input that goes":                {func(s *scene) { s.rendered(a); s.renders() }, ""},
		"a transform that stays":            {func(s *scene) { s.rendered(); s.renders() }, "a"},
		"one that overrules an input":       {func(s *scene) { s.rendered(b); s.renders(b) }, "a"},
		"until its write shows it gone":     {func(s *scene) { s.rendered(); s.renders(); s.writes() }, ""},
		"a write that is not as rendered":   {func(s *scene) { s.rendered(a); s.renders(b); s.writes(c) }, "c"},
		"a Deployment that is left out":     {func(s *scene) { s.rendered(a); s.renders(b); s.Steps = []Step{{Phase: manifest.PhaseWebhooks}} }, "a"},
		"a new install":                     {func(s *scene) { s.renders(b); s.Running = nil }, "b"},
		"an adoption that is tried again":   {func(s *scene) { s.rendered(b); s.renders(b); s.putAll(madeByHelm()) }, "b"},
		"an input that the last `up` lacks": {func(s *scene) { s.rendered(); s.renders(b) }, "b"},
	} {
		s := working()
		s.Running = s.withFlags(a)
		row.edit(s)
		assert.Equal(t, row.want, Foresee(s.Request, s.Snapshot).Settings.Flags[lbc.FlagWatchNamespace], name)
	}
}

func TestWhichClassesARunLeaves(t *testing.T) {
	plain, asDefault := risk.Class{ALB: true}, risk.Class{ALB: true, Default: true}
	at := func(phase manifest.Phase) func(*scene) { return func(s *scene) { s.Steps = []Step{{Phase: phase}} } }
	changed := func(s *scene) { s.Settings.Classes["alb"] = asDefault }
	dropped := func(s *scene) { s.Settings.Classes, s.Claim.Entries = nil, s.Claim.Entries[1:] }
	gatePassedOver := func(s *scene) { s.WasRendered.Settings = s.Settings }
	written := func(s *scene) {
		s.Steps = []Step{{Phase: manifest.PhaseSetup, Class: ingressClass("alb", lbc.IngressController, true)}}
	}

	type edits = []func(*scene)
	for name, row := range map[string]struct {
		edits edits
		want  risk.Class
	}{
		"one that changes":                    {edits{changed}, asDefault},
		"unless the run has gone past it":     {edits{changed, at(manifest.PhaseDeployment)}, plain},
		"one that a transform changes":        {edits{written}, asDefault},
		"one that is pruned":                  {edits{dropped}, risk.Class{}},
		"not by a run that may stop short":    {edits{dropped, gatePassedOver, at(manifest.PhaseDeployment)}, plain},
		"until it comes to the gate that can": {edits{dropped, gatePassedOver, at(manifest.PhaseWebhooks + 1)}, risk.Class{}},
	} {
		s := working()
		s.Classes = []*networkingv1.IngressClass{ingressClass("alb", lbc.IngressController, false), ingressClass("nginx", "nginx", false)}
		s.Settings.Classes = map[string]risk.Class{"alb": plain}
		s.WasRendered = &Rendered{Settings: risk.Settings{Classes: map[string]risk.Class{"alb": plain}}}
		for _, edit := range row.edits {
			edit(s)
		}
		classes := Foresee(s.Request, s.Snapshot).Settings.Classes
		assert.Equal(t, row.want, classes["alb"], name)
		assert.Contains(t, classes, "nginx", name)
	}
}

func TestOutcomesThatAreRefused(t *testing.T) {
	neighbour := func(namespace string, flags ...string) func(*scene) {
		return func(s *scene) {
			other := s.withFlags(flags...)
			other.ObjectMeta = metav1.ObjectMeta{Namespace: namespace, Name: "other"}
			s.Others = append(s.Others, other)
		}
	}
	watching := func(namespace string) func(*scene) {
		return func(s *scene) { s.renders("--watch-namespace=" + namespace) }
	}
	runs := func(flags ...string) func(*scene) { return func(s *scene) { s.Running = s.withFlags(flags...) } }
	writes := func(flags ...string) func(*scene) { return func(s *scene) { s.Command = Write; s.writes(flags...) } }
	first := func(s *scene) { s.anew(); s.empty() }
	stopped := func(s *scene) { s.Others[0].Spec.Replicas = new(int32(0)) }
	nginxIsDefault := func(s *scene) { s.Classes = append(s.Classes, ingressClass("nginx", "nginx", true)) }
	oursIsDefault := func(s *scene) { s.Classes = append(s.Classes, ingressClass("alb", lbc.IngressController, true)) }
	asDefault := func(s *scene) { s.Settings.Classes = map[string]risk.Class{"alb": {ALB: true, Default: true}} }
	gates := func(set string) func(*scene) {
		return func(s *scene) {
			s.renders("--feature-gates=" + set)
			s.Gateways = Gateways{Read: true, After: []gatewayapi.CRD{}}
		}
	}
	afterCRDs := func(s *scene) { s.AfterCRDs = true }
	preview := func(s *scene) { s.Preview = true }

	type edits = []func(*scene)
	for name, row := range map[string]struct {
		edits          edits
		refusal, notes string
	}{
		"a second controller":              {edits: edits{neighbour("b", "--ingress-class=b"), first}, refusal: "same Ingresses"},
		"that watches the same namespace":  {edits: edits{neighbour("b", "--watch-namespace=x"), watching("x"), first}, refusal: "same Ingresses"},
		"when only one watches":            {edits: edits{neighbour("b"), watching("x"), first}, refusal: "same Ingresses"},
		"that watches another":             {edits: edits{neighbour("b", "--watch-namespace=y"), watching("x"), first}},
		"from the same namespace":          {edits: edits{neighbour("ns", "--watch-namespace=y"), watching("x"), first}, refusal: "never lead"},
		"with a Lease of its own":          {edits: edits{neighbour("ns", "--watch-namespace=y", "--leader-election-id=y"), watching("x"), first}},
		"beside one that is scaled to 0":   {edits: edits{neighbour("b"), stopped, first}},
		"beside one that came later":       {edits: edits{neighbour("b")}, notes: "same Ingresses"},
		"that comes to watch all":          {edits: edits{neighbour("b", "--watch-namespace=y"), runs("--watch-namespace=x")}, refusal: "same Ingresses"},
		"by a transform":                   {edits: edits{neighbour("b", "--watch-namespace=y"), runs("--watch-namespace=x"), writes()}, refusal: "same Ingresses"},
		"a cluster name by a transform":    {edits: edits{writes("--cluster-name=other")}, refusal: `uses "demo"`},
		"a second default class":           {edits: edits{nginxIsDefault, asDefault}, refusal: "IngressClass is nginx"},
		"the only one":                     {edits: edits{asDefault}},
		"two that are there already":       {edits: edits{nginxIsDefault, oursIsDefault, asDefault}},
		"when the pods would start again":  {edits: edits{nginxIsDefault, oursIsDefault, asDefault, writes()}, refusal: "IngressClass is nginx"},
		"a Gateway gate with no CRDs":      {edits: edits{gates("NLBGatewayAPI=true"), preview}, refusal: "gatewayApi"},
		"one that is off":                  {edits: edits{gates("NLBGatewayAPI=false")}},
		"one that needs another to matter": {edits: edits{gates("GatewayListenerSet=true")}},
		"CRDs that a preview may not see":  {edits: edits{gates("ALBGatewayAPI=true"), afterCRDs, preview}},
		"and that `up` does not find":      {edits: edits{gates("ALBGatewayAPI=true"), afterCRDs}, refusal: "gatewayApi"},
	} {
		s := working()
		for _, edit := range row.edits {
			edit(s)
		}
		d := s.decide(s.Command)
		if row.refusal != "" {
			assert.ErrorContains(t, d.Refusal, row.refusal, name)
			continue
		}
		require.NoError(t, d.Refusal, name)
		if row.notes == "" {
			assert.Empty(t, d.Notices, name)
		} else if assert.Len(t, d.Notices, 1, name) {
			assert.Contains(t, d.Notices[0], row.notes, name)
		}
	}
}

func TestARolloutOnTheHostsNetworkNeedsASpareNode(t *testing.T) {
	spare := func(edit func(*corev1.Node)) func(*scene) {
		return func(s *scene) {
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "b", Labels: map[string]string{"pool": "system"}}}
			edit(node)
			s.Nodes = append(s.Nodes, node)
		}
	}
	next := func(s *scene) *appsv1.DeploymentSpec { return &s.Steps[0].Deployment.Spec }
	for name, row := range map[string]struct {
		edit func(*scene)
		said bool
	}{
		"none":                 {func(*scene) {}, true},
		"one":                  {spare(func(*corev1.Node) {}), false},
		"one that is cordoned": {spare(func(n *corev1.Node) { n.Spec.Unschedulable = true }), true},
		"one of another pool":  {spare(func(n *corev1.Node) { n.Labels = nil }), true},
		"one that is tainted":  {spare(func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: "NoSchedule"}} }), true},
		"no new pods":          {func(s *scene) { s.Steps[0].Rolls = false }, false},
		"a pod may stop first": {func(s *scene) { next(s).Replicas = new(int32(4)) }, false},
		"all stop first":       {func(s *scene) { next(s).Strategy.Type = appsv1.RecreateDeploymentStrategyType }, false},
		"leaving the host":     {func(s *scene) { next(s).Template.Spec.HostNetwork = false }, false},
	} {
		s := working()
		s.Running.Spec.Template.Spec.HostNetwork, s.Running.Spec.Template.Spec.NodeSelector = true, map[string]string{"pool": "system"}
		s.Pods = []*corev1.Pod{{Spec: corev1.PodSpec{NodeName: "a"}}}
		s.Nodes = []*corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: map[string]string{"pool": "system"}}}}
		s.writes()
		row.edit(s)
		d := s.decide(Write)
		require.NoError(t, d.Refusal, name)
		assert.Equal(t, row.said, len(d.Notices) == 1, name)
	}
}
