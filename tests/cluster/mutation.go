package cluster

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// MirrorImages registers an admission policy that moves each Deployment's images from one registry to another, as Kyverno can.
func (c *Cluster) MirrorImages(ctx context.Context, from, to string) error {
	rewrite := func(_ context.Context, _ *admissionv1.AdmissionRequest, d *appsv1.Deployment) any {
		for i, container := range d.Spec.Template.Spec.Containers {
			d.Spec.Template.Spec.Containers[i].Image = strings.Replace(container.Image, from, to, 1)
		}
		return d.Spec
	}
	deployments := appsv1.SchemeGroupVersion.WithResource("deployments")
	return mutate(ctx, c, "image-mirror", "mirror.example.com", deployments, rewrite, registrationv1.Create, registrationv1.Update)
}

// mutate registers a mutating webhook that ends with the cluster. admit returns an object's new spec, or nil to leave it.
func mutate[T any](
	ctx context.Context, c *Cluster, name, hook string, resource schema.GroupVersionResource,
	admit func(context.Context, *admissionv1.AdmissionRequest, *T) (spec any), operations ...registrationv1.OperationType,
) error {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		var object T
		if json.NewDecoder(r.Body).Decode(&review) != nil || json.Unmarshal(review.Request.Object.Raw, &object) != nil {
			http.Error(w, "not a review of "+resource.Resource, http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		if spec := admit(r.Context(), review.Request, &object); spec != nil {
			patch, _ := json.Marshal([]map[string]any{{"op": "replace", "path": "/spec", "value": spec}})
			review.Response.Patch, review.Response.PatchType = patch, new(admissionv1.PatchTypeJSONPatch)
		}
		_ = json.NewEncoder(w).Encode(review)
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{c.pki.serving}}
	server.StartTLS()
	c.cleanups.add(server.Close)

	configurations := c.Dynamic.Resource(registrationv1.SchemeGroupVersion.WithResource("mutatingwebhookconfigurations"))
	_, err := create(ctx, configurations, &registrationv1.MutatingWebhookConfiguration{
		TypeMeta:   metav1.TypeMeta{APIVersion: registrationv1.SchemeGroupVersion.String(), Kind: "MutatingWebhookConfiguration"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: hook, AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registrationv1.SideEffectClassNone),
			ClientConfig: registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: c.CA},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: operations,
				Rule: registrationv1.Rule{
					APIGroups: []string{resource.Group}, APIVersions: []string{resource.Version}, Resources: []string{resource.Resource},
				},
			}},
		}},
	})
	return err
}
