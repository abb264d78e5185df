package gate

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

type tree = map[string]any

type recorder struct{ warnings []string }

func (*recorder) Status(string)         {}
func (*recorder) Info(string)           {}
func (r *recorder) Warn(message string) { r.warnings = append(r.warnings, message) }

// fakeAPI serves objects by their path's last element, for the states that the local cluster cannot be put in.
type fakeAPI struct {
	sync.Mutex
	objects map[string]tree
	deleted []string
	date    time.Time
}

func (f *fakeAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.Lock()
	defer f.Unlock()
	name := path.Base(r.URL.Path)
	w.Header().Set("Content-Type", "application/json")
	if !f.date.IsZero() {
		w.Header().Set("Date", f.date.UTC().Format(http.TimeFormat))
	}
	o, found := f.objects[name]
	if !found {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	if r.Method == http.MethodDelete {
		f.deleted = append(f.deleted, name)
		delete(f.objects, name)
	}
	_ = json.NewEncoder(w).Encode(o)
}

func (f *fakeAPI) connection(t *testing.T) Connection {
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	return Connection{Kubeconfig: fmt.Sprintf(
		"{clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: c, context: {cluster: c}}], current-context: c}", server.URL)}
}

func (f *fakeAPI) cluster(t *testing.T, log Logger) *cluster {
	c, err := connect(f.connection(t), false, log)
	require.NoError(t, err)
	return c
}

func TestWithNoKubeconfigThereIsNoFallbackToLocalhost(t *testing.T) {
	t.Setenv("KUBECONFIG", path.Join(t.TempDir(), "missing"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	_, err := Connection{}.restConfig()
	require.ErrorContains(t, err, "no cluster is configured")
}

func TestABrokenKubeconfigIsNotQuoted(t *testing.T) {
	_, err := Connection{Kubeconfig: "users: hunter2"}.restConfig()
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestOnlyALeftoverThatNothingReliesOnIsCleared(t *testing.T) {
	webhook := manifest.Ref{APIVersion: "admissionregistration.k8s.io/v1", Kind: manifest.KindMutatingWebhook, Name: "hooks"}
	for _, c := range []struct {
		name, kind               string
		age                      time.Duration
		foreign, lost, installed bool
		cleared                  bool
	}{
		{name: "reply just lost", kind: "Service", lost: true, installed: true, cleared: true},
		{name: "install never finished", kind: "Service", age: time.Hour, cleared: true},
		{name: "a certificate's Secret", kind: "Secret", age: time.Hour, installed: true, cleared: true},
		{name: "in use", kind: "Service", age: time.Hour, lost: true, installed: true},
		{name: "someone else's", kind: "Secret", foreign: true, lost: true},
		{name: "a namespace", kind: "Namespace", age: time.Hour},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := manifest.Object{"apiVersion": "v1", "kind": c.kind,
				"metadata": tree{"name": "it", "creationTimestamp": time.Now().Add(-c.age).UTC().Format(time.RFC3339)}}
			if !c.foreign {
				o.Annotate(AnnotationFieldManager, FieldManager)
			}
			api := &fakeAPI{objects: map[string]tree{"it": o}}
			if c.installed {
				api.objects[webhook.Name] = tree{"apiVersion": webhook.APIVersion, "kind": webhook.Kind}
			}
			cleared, err := ClearLeftover(t.Context(), api.connection(t), &recorder{}, o.Ref(), []manifest.Ref{webhook}, c.lost)
			require.NoError(t, err)
			assert.Equal(t, c.cleared, cleared)
			assert.Equal(t, c.cleared, len(api.deleted) == 1)
		})
	}
}

func TestACertificateFromAFastClockIsNotServed(t *testing.T) {
	c := (&fakeAPI{date: time.Now().Add(-time.Hour)}).cluster(t, &recorder{})
	require.ErrorContains(t, c.awaitClock(t.Context(), time.Now()), "set this machine's clock")
	require.NoError(t, c.awaitClock(t.Context(), time.Now().Add(-2*time.Hour)))
}

func TestWideningAddsTheCAOnceAndOnlyToTheControllersWebhooks(t *testing.T) {
	hook := func(service string) tree {
		return tree{"clientConfig": tree{"service": tree{"name": service}, "caBundle": base64.StdEncoding.EncodeToString([]byte("old"))}}
	}
	config := manifest.Object{"webhooks": []any{hook("ours"), hook("theirs")}}
	subject := trustSubject{Install: manifest.Install{Service: "ours"}, CA: "new"}
	for _, want := range []bool{true, false} {
		assert.Equal(t, want, subject.widen(config))
	}
	assert.Equal(t, "new\nold", string(decode(config.Text("webhooks", 0, "clientConfig", "caBundle"))))
	assert.Equal(t, "old", string(decode(config.Text("webhooks", 1, "clientConfig", "caBundle"))))
}

func TestAMarkReplacesTheLastAndLeavesNoTrace(t *testing.T) {
	hook := func(service, bundle string) tree {
		return tree{"clientConfig": tree{"service": tree{"name": service}, "caBundle": base64.StdEncoding.EncodeToString([]byte(bundle))}}
	}
	config := manifest.Object{"webhooks": []any{hook("ours", "ca"), hook("theirs", "ca"), hook("ours", "")}}
	in := manifest.Install{Service: "ours"}
	for _, mark := range []string{markPrefix + "A\n", markPrefix + "B\n", ""} {
		assert.True(t, setMark(config, in, mark))
		assert.Equal(t, []any{hook("ours", "ca"+mark), hook("theirs", "ca"), hook("ours", "")}, config["webhooks"])
	}
	assert.False(t, setMark(config, in, ""))

	config.Annotate(manifest.AnnotationInjectCA, "kube-system/serving-cert")
	assert.False(t, setMark(config, in, markPrefix+"C\n"))
}

func TestANewCAAndANewDeploymentNameNeedTwoSteps(t *testing.T) {
	_, err := trust{}.Pass(t.Context(), Call{
		Old:    json.RawMessage(`{"deployment": "a", "service": "s", "ca": "1"}`),
		Inputs: Inputs{Subject: json.RawMessage(`{"deployment": "b", "service": "s", "ca": "2"}`)},
	})
	require.ErrorContains(t, err, "in one `up` and the certificates in another")
}

func TestTeardownKnowsItsOwnObjects(t *testing.T) {
	class := func(controller, release string) manifest.Object {
		return manifest.Object{"spec": tree{"controller": controller},
			"metadata": tree{"labels": tree{labelInstance: release, "app.kubernetes.io/name": "aws-load-balancer-controller"}}}
	}
	classes := map[string]manifest.Object{
		"internal": class("ingress.k8s.aws/alb", ""), "second": class("ingress.k8s.aws/alb", "second"), "nginx": class("k8s.io/ingress-nginx", ""),
	}
	ingress := func(class string) tree { return tree{"kind": "Ingress", "spec": tree{"ingressClassName": class}} }
	service := func(class string) tree { return tree{"kind": "Service", "spec": tree{"loadBalancerClass": class}} }
	in := manifest.Install{ReleaseName: "lbc", IngressClass: "alb"}

	for _, o := range []tree{ingress("alb"), ingress("internal"), service(""), service("service.k8s.aws/nlb"), {"kind": "TargetGroupBinding"}} {
		assert.True(t, belongs(o, in, classes), "%v", o)
	}
	for _, o := range []tree{
		ingress("second"), ingress("nginx"), service("eks.amazonaws.com/nlb"),
		{"kind": "Ingress", "metadata": tree{"annotations": tree{"kubernetes.io/ingress.class": "second"}}},
		{"kind": "TargetGroupBinding", "metadata": tree{"labels": tree{"service.k8s.aws/stack-name": "app"}}},
	} {
		assert.False(t, belongs(o, in, classes), "%v", o)
	}
}

func TestAnObjectThatIsNeverReleasedIsNamed(t *testing.T) {
	stuck := tree{"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": tree{
		"namespace": "shop", "name": "web", "deletionTimestamp": "2026-01-01T00:00:00Z", "finalizers": []any{"group.ingress.k8s.aws/shared"},
	}}
	log := &recorder{}
	c := (&fakeAPI{objects: map[string]tree{"ingresses": {"apiVersion": "v1", "kind": "List", "items": []any{stuck}}}}).cluster(t, log)

	err := c.release(t.Context(), manifest.Install{}, Teardown{Policy: PolicyFail})
	require.ErrorContains(t, err, "waiting for the controller to release:\n  Ingress shop/web")

	t.Setenv(envTeardown, PolicyOrphan)
	require.NoError(t, c.release(t.Context(), manifest.Install{}, Teardown{Policy: PolicyFail}))
	assert.Contains(t, strings.Join(log.warnings, "\n"), "Ingress shop/web")

	t.Setenv(envTeardown, "yes")
	require.ErrorContains(t, c.release(t.Context(), manifest.Install{}, Teardown{Policy: PolicyFail}), "use one of fail, delete, orphan")
}
