package rollout

import (
	"encoding/json"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/kubetest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

const (
	podsPath  = "/api/v1/namespaces/lb/pods"
	leasePath = "/apis/coordination.k8s.io/v1/namespaces/lb/leases/" + lbc.Lease
)

// nodeTime is the pods' clock, which is years from this machine's.
var nodeTime = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// fakeAPI answers a read with the object at its path, and keeps the body of each write by its method and path.
type fakeAPI struct {
	objects map[string]any
	writes  map[string]string
}

func serve(t *testing.T) (*fakeAPI, *kube.Client) {
	api := &fakeAPI{objects: map[string]any{}, writes: map[string]string{}}
	c, _ := kubetest.Connect(t, kube.Connect, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			body, _ := io.ReadAll(r.Body)
			api.writes[r.Method+" "+r.URL.Path] = string(body)
			return
		}
		path := r.URL.Path
		if r.FormValue("watch") != "" {
			path += "?watch"
		}
		o := api.objects[path]
		if next, changes := o.(func() any); changes {
			o = next()
		}
		switch o := o.(type) {
		case nil:
			http.NotFound(w, r)
		case string:
			_, _ = io.WriteString(w, o)
		default:
			w.Header().Set("Content-Type", "application/json")
			assert.NoError(t, json.NewEncoder(w).Encode(o))
		}
	})
	return api, c
}

func controllerSpec(flags ...string) corev1.PodSpec {
	return corev1.PodSpec{
		ServiceAccountName: "account",
		Containers:         []corev1.Container{{Name: "controller", Args: append(flags, "--cluster-name=demo")}},
	}
}

func deploymentWith(flags ...string) *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: object("d", "", "2")}
	d.Namespace, d.Spec.Replicas, d.Spec.Template.Spec = "lb", new(int32(1)), controllerSpec(flags...)
	return d
}

// readyPod returns a pod of the ReplicaSet "new".
func readyPod(name string) *corev1.Pod {
	p := pod("new", corev1.ConditionTrue, 0)
	p.Namespace, p.Name, p.UID, p.Spec = "lb", name, types.UID(name), controllerSpec()
	return p
}

// heldBy returns a Lease that was taken at nodeTime, and last renewed so long after.
func heldBy(host string, tenure time.Duration) *coordinationv1.Lease {
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: "7"},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: new(host + "_uuid"),
			AcquireTime:    &metav1.MicroTime{Time: nodeTime},
			RenewTime:      &metav1.MicroTime{Time: nodeTime.Add(tenure)},
		},
	}
}

// run makes the API that of a Deployment whose rollout has left one pod.
func (api *fakeAPI) run(d *appsv1.Deployment, p *corev1.Pod) {
	set := &appsv1.ReplicaSet{ObjectMeta: object("new", "d", "2")}
	api.objects["/apis/apps/v1/namespaces/lb/deployments/d"] = d
	api.objects["/apis/apps/v1/namespaces/lb/replicasets"] = map[string]any{"items": []any{set}}
	api.objects[podsPath] = map[string]any{"items": []any{p}}
	api.objects["/apis/discovery.k8s.io/v1/namespaces/lb/endpointslices"] = map[string]any{}
}
