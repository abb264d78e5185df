package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/rendercheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Controller is the objects that hold an install's settings. ServiceAccount is nil if there is none,
// as in a render with serviceAccount.create false.
type Controller struct{ Deployment, ServiceAccount manifest.Object }

func (in Controller) pod() manifest.Object { return in.Deployment.Map("spec", "template", "spec") }

// podFields are the fields of a pod that a chart value of the same name sets.
var podFields = []string{
	"affinity", "dnsPolicy", "hostNetwork", "imagePullSecrets", "priorityClassName", "runtimeClassName", "tolerations",
	"topologySpreadConstraints",
}

// bookkeeping are the prefixes of the labels and annotations that tools and the chart write.
var bookkeeping = []string{
	"app.kubernetes.io/", "awslbc/", "deployment.kubernetes.io/", "helm.sh/", "kubectl.kubernetes.io/", "meta.helm.sh/",
	"prometheus.io/port", "prometheus.io/scrape", "pulumi.com/",
}

type comparison struct {
	Merged
	warnings problem.List
}

// Dropped warns of each setting of the live install that the next one, which may hold marks, would
// lose. A setting to which the inputs give another value is not lost: that change was asked for.
func (m Merged) Dropped(live, next Controller, iamGivesRole bool) problem.List {
	c := &comparison{Merged: m}
	c.serviceAccount(live, next, iamGivesRole)

	was, will := rendercheck.Command(live.Deployment), rendercheck.Command(next.Deployment)
	c.flags(was, will)
	c.variables(was.Container, will.Container)
	if m.at("autoscaling.enabled") != true {
		replicas := live.Deployment.At("spec", "replicas")
		c.compare(split("replicaCount"), replicas, next.Deployment.At("spec", "replicas"), fmt.Sprintf("%v replicas", replicas))
	}
	if will.Repository != "" {
		c.compare(split("image.repository"), was.Repository, will.Repository, "its image from "+was.Repository)
	}
	for _, bound := range []string{"limits", "requests"} {
		c.entries("resources."+bound, was.Container.Map("resources", bound), will.Container.Map("resources", bound), "this among its "+bound)
	}
	c.entries("nodeSelector", live.pod().Map("nodeSelector"), next.pod().Map("nodeSelector"), "this node selector")
	for _, field := range podFields {
		// The API server fills this one in.
		if value := live.pod()[field]; value != "ClusterFirst" {
			c.compare(split(field), value, next.pod()[field], field+" in its pods")
		}
	}
	for _, place := range []struct{ value, path, what string }{
		{"deploymentAnnotations", "metadata.annotations", "this annotation on its Deployment"},
		{"podAnnotations", "spec.template.metadata.annotations", "this annotation on its pods"},
		{"podLabels", "spec.template.metadata.labels", "this label on its pods"},
	} {
		c.entries(place.value, live.Deployment.Map(split(place.path)...), next.Deployment.Map(split(place.path)...), place.what)
	}
	return c.warnings
}

// compare warns if a setting changes though no input mentions its value.
func (c *comparison) compare(value prop.Path, live, next any, what string) {
	if !blank(live) && !agree(live, next) && prop.At(c.Values, value...) == nil {
		c.warnings.Add(c.inputFor(value), "the running install has %s, which these inputs would drop; set it to keep it", what)
	}
}

func (c *comparison) entries(value string, live, next map[string]any, what string) {
	for _, key := range slices.Sorted(maps.Keys(live)) {
		if !slices.ContainsFunc(bookkeeping, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			c.compare(split(value).To(key), live[key], next[key], what)
		}
	}
}

func (c *comparison) serviceAccount(live, next Controller, iamGivesRole bool) {
	was, will := live.pod()["serviceAccountName"], next.pod()["serviceAccountName"]
	// An account that the chart does not make stays as it is.
	if next.ServiceAccount == nil && agree(was, will) {
		return
	}
	annotations := maps.Clone(live.ServiceAccount.Map("metadata", "annotations"))
	delete(annotations, manifest.AnnotationRole)
	role := live.ServiceAccount.Annotation(manifest.AnnotationRole)
	path := prop.Path{"serviceAccount", "annotations", manifest.AnnotationRole}
	if role != "" && !iamGivesRole && (next.ServiceAccount == nil || prop.At(c.Values, path...) == nil) {
		c.warnings.Add(c.inputFor(path), "the running controller has the role %s by this annotation on the service account %s, and "+
			"these inputs give it no role, so it may lose its access to AWS; set the annotation, or iam", role, was)
	}
	// A Pod Identity association goes by the name, and does not show in the cluster.
	c.compare(split("serviceAccount.name"), was, will, fmt.Sprintf("the service account %s, by whose name AWS knows it", was))
	c.entries("serviceAccount.annotations", annotations, next.ServiceAccount.Map("metadata", "annotations"), "this annotation on its service account")
}
