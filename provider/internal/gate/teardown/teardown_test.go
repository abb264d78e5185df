package teardown

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube/kubetest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

var ours = metav1.ObjectMeta{Annotations: map[string]string{manifest.AnnotationFieldManager: manifest.FieldManager}}

func TestATeardownRemovesWhatIsItsOwn(t *testing.T) {
	in := manifest.Install{Names: manifest.Names{Namespace: "ns", Deployment: "lbc"}}
	entries := []ownership.Entry{{Ref: in.DeploymentRef()}, {Ref: manifest.CoreRef("Service", "ns", "lbc")}, {Ref: manifest.CoreRef("Role", "ns", "lbc")}}
	worked := slices.Clone(entries)
	worked[0].UID, worked[2].UID = "d", "n"
	serving := &appsv1.Deployment{ObjectMeta: ours, Status: appsv1.DeploymentStatus{AvailableReplicas: 1}}
	type records = ownership.Records

	for name, c := range map[string]struct {
		records records
		running *appsv1.Deployment
		downTo  manifest.Phase
		release bool
		removes string
	}{
		"all of a working install":      {records{{ID: "me", Objects: worked}}, serving, manifest.PhaseFoundation, true, "Deployment Service Role"},
		"the trust gate's part":         {records{{ID: "me", Objects: worked}}, serving, manifest.PhaseSecret, true, "Deployment"},
		"with the record lost":          {nil, serving, manifest.PhaseFoundation, true, "Deployment Service Role"},
		"taken over by another":         {records{{ID: "you", Objects: worked}}, serving, manifest.PhaseFoundation, false, ""},
		"never ready":                   {records{{ID: "me", Objects: entries}}, &appsv1.Deployment{ObjectMeta: ours}, manifest.PhaseSetup, false, "Deployment Service Role"},
		"pods deleted by hand":          {records{{ID: "me", Objects: worked}}, nil, manifest.PhaseSetup, true, "Deployment Service Role"},
		"resumed after the pods went":   {records{{ID: "me", Objects: worked, Leaving: true}}, nil, manifest.PhaseSetup, false, "Deployment Service Role"},
		"an adoption short of the pods": {records{{ID: "me", Objects: worked, Adopting: true}}, &appsv1.Deployment{}, manifest.PhaseFoundation, false, "Service"},
		"an adoption that reached them": {records{{ID: "me", Objects: worked, Adopting: true}}, serving, manifest.PhaseSetup, true, "Deployment Service Role"},
	} {
		p := decide(Request{ID: "me", Install: in, Entries: entries, DownTo: c.downTo}, c.records, c.running)
		var kinds []string
		for _, e := range p.remove {
			if !strings.HasPrefix(e.Name, "awslbc-canary") {
				kinds = append(kinds, e.Kind)
			}
		}
		assert.Equal(t, c.release, p.release, name)
		assert.Equal(t, c.removes, strings.Join(kinds, " "), name)
	}
}

func TestAnObjectOfTheSameNameIsNotDeletedForThat(t *testing.T) {
	kept := *ours.DeepCopy()
	kept.Annotations[manifest.AnnotationPolicy] = "keep"
	entry := ownership.Entry{UID: "adopted"}
	assert.True(t, deletable(entry, &kube.Meta{ObjectMeta: ours}))
	assert.True(t, deletable(entry, &kube.Meta{ObjectMeta: metav1.ObjectMeta{UID: "adopted"}}))
	assert.False(t, deletable(entry, &kube.Meta{ObjectMeta: metav1.ObjectMeta{UID: "someone else's"}}))
	assert.False(t, deletable(entry, &kube.Meta{ObjectMeta: kept}))
}

func TestTeardownKnowsItsOwnObjects(t *testing.T) {
	class := func(name, controller, release string) *networkingv1.IngressClass {
		return &networkingv1.IngressClass{Spec: networkingv1.IngressClassSpec{Controller: controller}, ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: map[string]string{manifest.LabelInstance: release, "helm.sh/chart": "aws-load-balancer-controller-3.7.1"},
		}}
	}
	classes := []*networkingv1.IngressClass{
		class("internal", lbc.IngressController, ""), class("second", lbc.IngressController, "second"), class("nginx", "k8s.io/ingress-nginx", ""),
	}
	object := func(kind, class string, metadata metav1.ObjectMeta) *holder {
		o := &holder{ObjectMeta: metadata, ref: manifest.Ref{Kind: kind}}
		o.Spec.IngressClassName, o.Spec.LoadBalancerClass = class, class
		return o
	}
	of := func(kind, class string) *holder { return object(kind, class, metav1.ObjectMeta{}) }
	in := manifest.Install{Names: manifest.Names{ReleaseName: "lbc"}, Scope: manifest.Scope{IngressClass: "alb"}}

	for _, o := range []*holder{of("Ingress", "alb"), of("Ingress", "internal"), of("Service", ""), of("Service", "service.k8s.aws/nlb"), of("TargetGroupBinding", "")} {
		assert.True(t, o.belongs(in, classes), "%v", o)
	}
	for _, o := range []*holder{
		of("Ingress", "second"), of("Ingress", "nginx"), of("Service", "eks.amazonaws.com/nlb"),
		object("Ingress", "", metav1.ObjectMeta{Annotations: map[string]string{"kubernetes.io/ingress.class": "second"}}),
		object("TargetGroupBinding", "", metav1.ObjectMeta{Labels: map[string]string{"service.k8s.aws/stack-name": "app"}}),
	} {
		assert.False(t, o.belongs(in, classes), "%v", o)
	}
}

func TestWhatEachPolicyMakesOfHeldObjects(t *testing.T) {
	of := func(kind string, metadata metav1.ObjectMeta) *holder {
		return &holder{ObjectMeta: metadata, ref: manifest.Ref{Kind: kind, Name: metadata.Name}}
	}
	gateway, configuration := of("Gateway", metav1.ObjectMeta{}), of("LoadBalancerConfiguration", metav1.ObjectMeta{})
	leaving := of("Ingress", metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{}})
	class := of("GatewayClass", metav1.ObjectMeta{Name: "lbc-alb", Annotations: ours.Annotations})
	for name, c := range map[string]struct {
		policy string
		held   []*holder
		want   verdict
	}{
		"a live object stops it":         {PolicyFail, []*holder{gateway, class}, verdict{blocking: []manifest.Ref{gateway.ref}}},
		"one that is going is awaited":   {PolicyOrphan, []*holder{leaving, gateway}, verdict{awaited: []manifest.Ref{leaving.ref}, orphaned: []manifest.Ref{gateway.ref}}},
		"its own class is no obstacle":   {PolicyFail, []*holder{class}, verdict{awaited: []manifest.Ref{class.ref}, doomed: []*holder{class}}},
		"Gateways go before their parts": {PolicyDelete, []*holder{configuration, gateway}, verdict{awaited: []manifest.Ref{configuration.ref, gateway.ref}, doomed: []*holder{gateway}}},
	} {
		assert.Equal(t, c.want, judge(c.policy, manifest.Install{Names: manifest.Names{ReleaseName: "lbc"}}, c.held), name)
	}
}

func TestOnlyTheControllersFinalizersCount(t *testing.T) {
	for name, want := range map[string]bool{
		"ingress.k8s.aws/resources": true, "group.ingress.k8s.aws/shared": true, "gateway.k8s.aws/alb": true,
		"service": false, "service.kubernetes.io/load-balancer-cleanup": false, "ingress.eks.amazonaws.com/resources": false,
	} {
		assert.Equal(t, want, isFinalizer(name), name)
	}
}

func TestAnObjectThatIsNeverReleasedIsNamed(t *testing.T) {
	c, log := kubetest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/ingresses"):
			_, _ = io.WriteString(w, `{"items": [{"metadata": {"namespace": "shop", "name": "web",
				"deletionTimestamp": "2026-01-01T00:00:00Z", "finalizers": ["group.ingress.k8s.aws/shared"]}}]}`)
		case r.URL.Path == "/apis/networking.k8s.io/v1":
			_, _ = io.WriteString(w, `{"resources": [{"name": "ingresses", "kind": "Ingress"}]}`)
		case strings.Contains(r.URL.Path, "customresourcedefinitions"):
			w.WriteHeader(http.StatusNotFound)
		default:
			_, _ = io.WriteString(w, "{}")
		}
	})
	release := func() error { return Release(t.Context(), c, manifest.Install{}, Settings{Policy: PolicyFail}) }
	require.ErrorContains(t, release(), "waiting for the controller to release:\n  Ingress shop/web")

	t.Setenv(EnvPolicy, PolicyOrphan)
	require.NoError(t, release())
	assert.Contains(t, strings.Join(log.Warnings, "\n"), "Ingress shop/web")

	t.Setenv(EnvPolicy, "yes")
	require.ErrorContains(t, release(), "use one of fail, delete, orphan")
}

func TestANamespaceThatAnOlderRecordListsIsNotDeleted(t *testing.T) {
	live := &kube.Meta{ObjectMeta: ours}
	assert.True(t, deletable(ownership.Entry{Ref: manifest.CoreRef(manifest.KindService, "ns", "lbc")}, live))
	assert.False(t, deletable(ownership.Entry{Ref: manifest.CoreRef(manifest.KindNamespace, "", "ns")}, live))
}
