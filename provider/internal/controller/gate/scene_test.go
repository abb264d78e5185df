package gate

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/kubetest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown/holders"
)

const (
	me      = "urn:pulumi:prod::infra::awslbc:index:Controller::lbc"
	another = "urn:pulumi:test::infra::awslbc:index:Controller::lbc"
)

var (
	names      = manifest.Names{Namespace: "ns", ReleaseName: "lbc", Deployment: "lbc", Service: "webhook", Secret: "tls"}
	deployment = names.DeploymentRef()
	class      = manifest.IngressClasses.Named("", "alb")
	service    = manifest.CoreRef(manifest.KindService, "ns", "webhook")
	webhooks   = manifest.Ref{APIVersion: "admissionregistration.k8s.io/v1", Kind: manifest.KindMutatingWebhook, Name: "webhook"}
	budget     = manifest.Ref{APIVersion: "policy/v1", Kind: "PodDisruptionBudget", Namespace: "ns", Name: "lbc"}
	mounted    = manifest.CoreRef(manifest.KindSecret, "ns", "tls-0123456789")
	system     = ownership.NamespaceRef("kube-system")
	ownRecord  = manifest.CoreRef("ConfigMap", "kube-system", "awslbc-ns.lbc")
)

// A scene is the inputs of the gates and an API server that keeps its objects in memory. A test edits both.
type scene struct {
	t *testing.T
	Shared
	args PreflightArgs
	// former and formerArgs are the preflight gate's state. formerArgs is nil for a new install.
	former     Shared
	formerArgs *PreflightArgs
	run        *Run
	log        *kubetest.Log

	mutex   sync.Mutex
	version string
	objects map[manifest.Ref]manifest.Object
	// failing ends the path of each request that is to fail, and deleted has the kinds that have been deleted, in order.
	failing string
	deleted []string
}

type edits = []func(*scene)

// working is an `up` that changes nothing about a working install, after the edits.
func working(t *testing.T, changes ...func(*scene)) *scene {
	s := &scene{t: t, log: &kubetest.Log{}, version: "v1.33.5-eks-113cf36", objects: map[manifest.Ref]manifest.Object{}}
	s.Connection = &kube.Connection{Target: kube.Target{Kubeconfig: kubetest.Serve(t, s.serve)}}
	s.run = (&Registry{}).NewRun(Program{})
	entries := []ownership.Entry{{Ref: class}, {Ref: service}, {Ref: names.SecretRef()}, {Ref: deployment}, {Ref: webhooks}}
	s.Install = &Install{
		Subject:  ownership.Subject{ID: "1", Cluster: types.UID(system.String()), Names: names, Claim: ownership.Claim{Owner: me, Entries: entries}},
		Teardown: holders.Settings{Policy: holders.PolicyFail, TimeoutSeconds: 1},
	}
	s.args = PreflightArgs{Names: names, ClusterName: "demo", Selector: "app=lbc"}
	s.renders()
	s.former, s.formerArgs = Shared{Install: new(*s.Install)}, new(s.args)

	s.put(system, metav1.ObjectMeta{})
	for _, ref := range []manifest.Ref{class, service, mounted, deployment, webhooks} {
		s.put(ref, madeBy("1"))
	}
	s.runs()
	s.objects[class].Set(lbc.IngressController, "spec", "controller")
	record := &ownership.Record{ID: "1", Names: names}
	record.Finish(s.Install.Claim, s.observe().Objects)
	s.putRecord(ownRecord.Name, record)
	for _, change := range changes {
		change(s)
	}
	return s
}

func controllerWith(flags ...string) *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "lbc"}}
	d.Spec.Replicas, d.Spec.Selector = new(int32(1)), &metav1.LabelSelector{MatchLabels: map[string]string{"app": "lbc"}}
	d.Spec.Template.Spec = corev1.PodSpec{
		Containers: []corev1.Container{{
			Args:         append([]string{"--cluster-name=demo"}, flags...),
			VolumeMounts: []corev1.VolumeMount{{Name: "cert", MountPath: "/serving-certs"}},
		}},
		Volumes: []corev1.Volume{{Name: "cert", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: mounted.Name}}}},
	}
	return d
}

// renders gives the inputs these flags, and runs gives them to the live pods.
func (s *scene) renders(flags ...string) {
	s.args.Balancers = impact.Controller{}.WithPods(controllerWith(flags...)).Settings
}

func (s *scene) runs(flags ...string) {
	s.objects[deployment]["spec"] = prop.FromJSON(controllerWith(flags...).Spec)
}

// madeBy returns the metadata that an install writes. With no ID it is that of a release before 0.3.0.
func madeBy(id string) metav1.ObjectMeta {
	o := metav1.ObjectMeta{Annotations: map[string]string{manifest.AnnotationFieldManager: manifest.FieldManager}}
	if id != "" {
		o.Labels = map[string]string{ownership.LabelID: id}
	}
	return o
}

func madeByHelm() metav1.ObjectMeta {
	return metav1.ObjectMeta{UID: "Helm's", Annotations: map[string]string{manifest.AnnotationRelease: "lbc"}}
}

// put gives an object this metadata, and makes the object if there is none.
func (s *scene) put(ref manifest.Ref, meta metav1.ObjectMeta) {
	meta.Namespace, meta.Name, meta.UID = ref.Namespace, ref.Name, meta.UID+types.UID(ref.String())
	if s.objects[ref] == nil {
		s.objects[ref] = manifest.Object{"apiVersion": ref.APIVersion, "kind": ref.Kind}
	}
	s.objects[ref]["metadata"] = prop.FromJSON(meta)
}

func (s *scene) putAll(meta metav1.ObjectMeta) {
	for _, ref := range []manifest.Ref{class, service, mounted, deployment, webhooks} {
		s.put(ref, meta)
	}
}

func (s *scene) putRecord(name string, record any) {
	data, err := json.Marshal(record)
	require.NoError(s.t, err)
	ref := ownRecord.Named(ownRecord.Namespace, name)
	s.put(ref, metav1.ObjectMeta{Labels: map[string]string{"awslbc/install": "lbc"}})
	s.objects[ref]["data"] = map[string]any{"install": string(data)}
}

func inRecord(edit func(*ownership.Record)) func(*scene) {
	return func(s *scene) {
		record := s.observe().Records[0]
		edit(record)
		s.putRecord(ownRecord.Name, record)
	}
}

func without(refs ...manifest.Ref) func(*scene) {
	return func(s *scene) {
		maps.DeleteFunc(s.objects, func(ref manifest.Ref, _ manifest.Object) bool { return slices.Contains(refs, ref) })
	}
}

var (
	noRecord = without(ownRecord)
	empty    = without(ownRecord, class, service, mounted, deployment, webhooks)
)

// anew makes the run a stack's first `up`.
func anew(s *scene) { s.Install.ID, s.Install.Cluster, s.formerArgs = "2", "", nil }

// underHelm has Helm run the controller, with no record of awslbc's.
func underHelm(s *scene) {
	noRecord(s)
	s.putAll(madeByHelm())
}

func adopt(s *scene) { s.Settings.Adopt = true }

func (s *scene) operation(preview bool) *operation {
	op, err := s.run.connect(s.Shared, preview, true, s.log)
	require.NoError(s.t, err)
	op.former, op.outputs = s.former, &Outputs{}
	return op
}

func (s *scene) observe(more ...manifest.Ref) ownership.Install {
	op := s.operation(false)
	in, err := ownership.Observe(s.t.Context(), op.Client, op.Subject, more...)
	require.NoError(s.t, err)
	return in
}

func (s *scene) preflight(preview bool) error {
	return passPreflight(s.t.Context(), s.operation(preview), s.args, s.formerArgs)
}

func (s *scene) warnings() string { return strings.Join(s.log.Warnings, "\n") }

// says asserts that err has a text, or for "" that there is no error.
func says(t *testing.T, err error, text, name string) {
	t.Helper()
	if text == "" {
		assert.NoError(t, err, name)
	} else {
		assert.ErrorContains(t, err, text, name)
	}
}

func (s *scene) serve(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	w.Header().Set("Content-Type", "application/json")
	reply, status := s.answer(r)
	if status != http.StatusOK {
		reply = map[string]any{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": status}
	}
	w.WriteHeader(status)
	assert.NoError(s.t, json.NewEncoder(w).Encode(reply))
}

// requestPath matches the namespace, the plural and the name in the path of an object or a list.
var requestPath = regexp.MustCompile(`^/(?:api|apis/[^/]+)/v\w+(?:/namespaces/([^/]+))?/(\w+s)(?:/([^/]+))?$`)

func (s *scene) answer(r *http.Request) (reply any, status int) {
	match := requestPath.FindStringSubmatch(r.URL.Path)
	switch {
	case s.failing != "" && strings.HasSuffix(r.URL.Path, s.failing):
		return nil, http.StatusForbidden
	case r.URL.Path == "/version":
		return map[string]any{"gitVersion": s.version}, http.StatusOK
	case match == nil:
		return s.discover(r.URL.Path)
	case r.Method == http.MethodPost || r.Method == http.MethodPut:
		var written manifest.Object
		assert.NoError(s.t, json.NewDecoder(r.Body).Decode(&written))
		written.Set(cmp.Or(written.Text("metadata", "uid"), "new"), "metadata", "uid")
		if match[1] != "" {
			written.Set(match[1], "metadata", "namespace")
		}
		s.objects[written.Ref()] = written
		return written, http.StatusOK
	}
	selector, err := labels.Parse(r.URL.Query().Get("labelSelector"))
	assert.NoError(s.t, err)
	items := []manifest.Object{}
	for ref, o := range s.objects {
		var meta kube.Meta
		assert.NoError(s.t, prop.ToJSON(map[string]any(o), &meta))
		if pluralOf(ref.Kind) != match[2] || cmp.Or(match[1], ref.Namespace) != ref.Namespace || !selector.Matches(labels.Set(meta.Labels)) {
			continue
		}
		if items = append(items, o); ref.Name != match[3] {
			continue
		}
		if r.Method == http.MethodDelete {
			delete(s.objects, ref)
			s.deleted = append(s.deleted, strings.TrimSuffix(ref.Kind, "WebhookConfiguration"))
		}
		return o, http.StatusOK
	}
	if match[3] != "" {
		return nil, http.StatusNotFound
	}
	return map[string]any{"items": items}, http.StatusOK
}

func (s *scene) discover(path string) (reply any, status int) {
	var resources []metav1.APIResource
	for _, ref := range append(slices.Collect(maps.Keys(s.objects)), class, service, mounted, deployment, webhooks, budget, ingress) {
		if path == "/apis/"+ref.APIVersion || path == "/api/"+ref.APIVersion {
			resources = append(resources, metav1.APIResource{Name: pluralOf(ref.Kind), Kind: ref.Kind})
		}
	}
	if resources == nil {
		return nil, http.StatusNotFound
	}
	return metav1.APIResourceList{APIResources: resources}, http.StatusOK
}

func pluralOf(kind string) string {
	return strings.Replace(strings.ToLower(kind)+"s", "sss", "sses", 1)
}

var ingress = manifest.Ref{APIVersion: "networking.k8s.io/v1", Kind: "Ingress", Namespace: "default", Name: "app"}

// withALB adds an Ingress that has an internal load balancer.
func withALB(s *scene) {
	s.put(ingress, metav1.ObjectMeta{Finalizers: []string{"ingress.k8s.aws/resources"}})
	s.objects[ingress].Set("alb", "spec", "ingressClassName")
	s.objects[ingress].Set([]any{map[string]any{"hostname": "internal-app-1.us-west-2.elb.amazonaws.com"}}, "status", "loadBalancer", "ingress")
}
