package install

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/holders"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

const (
	me      = "urn:pulumi:prod::infra::awslbc:index:Controller::lbc"
	another = "urn:pulumi:test::infra::awslbc:index:Controller::lbc"
)

var (
	names    = manifest.Names{Namespace: "ns", ReleaseName: "lbc", Deployment: "lbc", Service: "webhook", Secret: "tls"}
	class    = manifest.IngressClasses.Named("", "alb")
	service  = manifest.CoreRef(manifest.KindService, "ns", "webhook")
	webhooks = manifest.Ref{APIVersion: "admissionregistration.k8s.io/v1", Kind: manifest.KindMutatingWebhook, Name: "webhook"}
	budget   = manifest.Ref{APIVersion: "policy/v1", Kind: "PodDisruptionBudget", Namespace: "ns", Name: "lbc"}
	mounted  = manifest.CoreRef(manifest.KindSecret, "ns", "tls-0123456789")
)

// A scene is a request and a cluster, which a test edits.
type scene struct {
	Request
	Snapshot
}

// working is an `up` that changes nothing about a working install.
func working() *scene {
	entries := []Entry{{Ref: class}, {Ref: service}, {Ref: names.SecretRef()}, {Ref: names.DeploymentRef()}, {Ref: webhooks}}
	running := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(1)),
		Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "lbc"}},
	}}
	running.Status.AvailableReplicas = 1
	running.Spec.Template.Spec = corev1.PodSpec{
		Containers: []corev1.Container{{
			Args:         []string{"--cluster-name=demo"},
			VolumeMounts: []corev1.VolumeMount{{Name: "cert", MountPath: "/serving-certs"}},
		}},
		Volumes: []corev1.Volume{{Name: "cert", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: mounted.Name}}}},
	}
	policy := holders.Settings{Policy: holders.PolicyFail}

	s := &scene{
		Request{
			Command: Up,
			Stack:   Stack{ID: "1", Cluster: "here", Was: new(names), LastTeardown: policy},
			Change: Change{
				Install:  manifest.Install{Names: names, ClusterName: "demo", Selector: "app=lbc"},
				Claim:    Claim{Owner: me, Entries: entries},
				Settings: OutcomeOf(running).Settings,
				Teardown: policy,
			},
		},
		Snapshot{
			UID: "here", Running: running, Objects: Live{}, TLSSecrets: []manifest.Ref{mounted},
			Impact: Impact{Version: "v1.33.5-eks-113cf36"},
		},
	}
	for _, ref := range []manifest.Ref{class, service, mounted, names.DeploymentRef(), webhooks} {
		s.put(ref, madeBy("1"))
	}
	record := &Record{ID: "1", Names: names, Gates: map[string]string{}}
	record.Finish(s.Claim, s.Objects)
	s.Records = Records{record}
	return s
}

// madeBy returns the metadata that an install writes. With no ID it is that of a release before 0.3.0.
func madeBy(id string) metav1.ObjectMeta {
	o := metav1.ObjectMeta{Annotations: map[string]string{manifest.AnnotationFieldManager: manifest.FieldManager}}
	if id != "" {
		o.Labels = map[string]string{LabelID: id}
	}
	return o
}

func madeByHelm() metav1.ObjectMeta {
	return metav1.ObjectMeta{UID: "Helm's", Annotations: map[string]string{manifest.AnnotationRelease: "lbc"}}
}

func (s *scene) put(ref manifest.Ref, o metav1.ObjectMeta) {
	o.Namespace, o.Name, o.UID = ref.Namespace, ref.Name, o.UID+types.UID(ref.String())
	s.Objects[ref] = &kube.Meta{ObjectMeta: o}
	if ref == names.DeploymentRef() {
		s.Running.ObjectMeta = o
	}
}

func (s *scene) putAll(o metav1.ObjectMeta) {
	for ref := range s.Objects {
		s.put(ref, o)
	}
}

// anew makes the request that of a stack's first `up`.
func (s *scene) anew() { s.Stack = Stack{ID: "2"} }

func (s *scene) empty() { s.Records, s.Objects, s.TLSSecrets, s.Running = nil, Live{}, nil, nil }

// underHelm has Helm run the controller, with no record of awslbc's.
func (s *scene) underHelm() {
	s.Records = nil
	s.putAll(madeByHelm())
}

// written marks each of Helm's objects as an adoption's write does.
func (s *scene) written() {
	for ref, o := range s.Objects {
		meta := madeBy(s.ID)
		meta.UID = types.UID(strings.TrimSuffix(string(o.UID), ref.String()))
		s.put(ref, meta)
	}
}

func objectAt(ref manifest.Ref) manifest.Object {
	return manifest.Object{"apiVersion": ref.APIVersion, "kind": ref.Kind, "metadata": map[string]any{"namespace": ref.Namespace, "name": ref.Name}}
}

func (s *scene) decide(command Command) Decision {
	s.Command = command
	return Decide(s.Request, s.Snapshot)
}

// removed lists the kinds that a plan deletes, in order.
func removed(plan Plan) string {
	var kinds []string
	for _, r := range plan.Remove {
		kinds = append(kinds, strings.TrimSuffix(r.Kind, "WebhookConfiguration"))
	}
	return strings.Join(kinds, " ")
}
