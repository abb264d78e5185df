package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// This file makes the large index and the large cluster that crowd measures with.

const (
	indexBytes   = 31 << 20
	ingressCount = 5000
	// The Secrets hold 90 MB of data.
	secretCount = 600
	secretBytes = 150_000
	// writers is how many objects are made at once.
	writers = 16
)

// indexEntry is a version of a chart as Helm lists it. Its arguments are the chart's name and a number.
const indexEntry = `  - apiVersion: v2
    appVersion: 1.0.%[2]d
    created: "2024-01-01T00:00:00Z"
    description: A made-up chart
    digest: f%063[2]d
    keywords:
    - made-up
    - example
    maintainers:
    - email: team@example.com
      name: team
    name: %[1]s
    urls:
    - %[1]s-1.0.%[2]d.tgz
    version: 1.0.%[2]d
`

// serveLargeIndex serves the chart from dir, with made-up charts before it in the index.
func serveLargeIndex(ctx context.Context, dir string) (*httptest.Server, error) {
	repository, err := stack.ServeChart(ctx, dir)
	if err != nil {
		return nil, err
	}
	const heading, versions = "entries:\n", 500
	var others strings.Builder
	for i := 0; others.Len() < indexBytes; i++ {
		name := fmt.Sprint("another-", i/versions)
		if i%versions == 0 {
			fmt.Fprintf(&others, "  %s:\n", name)
		}
		fmt.Fprintf(&others, indexEntry, name, i%versions)
	}

	file := filepath.Join(dir, "index.yaml")
	index, err := os.ReadFile(file)
	if err == nil {
		before, after, _ := strings.Cut(string(index), heading)
		err = os.WriteFile(file, []byte(before+heading+others.String()+after), 0o600)
	}
	if err != nil {
		repository.Close()
		return nil, err
	}
	return repository.Server, nil
}

// populate fills a cluster that has no controller yet.
func populate(ctx context.Context, c *cluster.Cluster) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for i := range secretCount {
		group.Go(func() error { return createSecret(ctx, c, i) })
	}
	for i := range ingressCount {
		group.Go(func() error { return createIngress(ctx, c, i) })
	}
	return group.Wait()
}

// createSecret makes a Secret in the controller's namespace. Half are the records of Helm's releases.
// The others are of the type that the plugin lists, and have their data in an annotation too.
func createSecret(ctx context.Context, c *cluster.Cluster, i int) error {
	data := base64.StdEncoding.EncodeToString(make([]byte, secretBytes))
	secret := &unstructured.Unstructured{Object: stack.Values{"apiVersion": "v1", "kind": "Secret"}}
	secret.SetName(fmt.Sprint("app-", i))
	if i%2 == 0 {
		secret.SetLabels(map[string]string{"owner": "helm", "name": secret.GetName()})
		secret.Object["type"] = "helm.sh/release.v1"
		secret.Object["data"] = stack.Values{"release": data}
	} else {
		secret.Object["type"] = string(corev1.SecretTypeTLS)
		secret.Object["data"] = stack.Values{"tls.crt": data, "tls.key": ""}
		if err := annotateAsKubectl(secret); err != nil {
			return err
		}
	}
	secrets := c.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(metav1.NamespaceSystem)
	_, err := secrets.Create(ctx, secret, metav1.CreateOptions{})
	return err
}

// createIngress makes an Ingress with ten paths, and the finalizer and the address of an internal ALB.
func createIngress(ctx context.Context, c *cluster.Cluster, i int) error {
	name := fmt.Sprint("app-", i)
	var paths []any
	for n := range 10 {
		service := stack.Values{"name": fmt.Sprint(name, "-part-", n), "port": stack.Values{"name": "http"}}
		paths = append(paths, stack.Values{"path": fmt.Sprint("/part-", n), "pathType": "Prefix", "backend": stack.Values{"service": service}})
	}
	rule := stack.Values{"host": name + ".example.com", "http": stack.Values{"paths": paths}}
	ingress := &unstructured.Unstructured{Object: stack.Values{
		"apiVersion": "networking.k8s.io/v1", "kind": "Ingress",
		"spec": stack.Values{"ingressClassName": "alb", "rules": []any{rule}},
	}}
	ingress.SetName(name)
	ingress.SetFinalizers([]string{"ingress.k8s.aws/resources"})
	if err := annotateAsKubectl(ingress); err != nil {
		return err
	}

	ingresses := c.Dynamic.Resource(networkingv1.SchemeGroupVersion.WithResource("ingresses")).Namespace(metav1.NamespaceDefault)
	created, err := ingresses.Create(ctx, ingress, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	address := stack.Values{"hostname": fmt.Sprintf("internal-%s-1234567890.%s.elb.amazonaws.com", name, cluster.Region)}
	created.Object["status"] = stack.Values{"loadBalancer": stack.Values{"ingress": []any{address}}}
	_, err = ingresses.UpdateStatus(ctx, created, metav1.UpdateOptions{})
	return err
}

// annotateAsKubectl gives an object the copy of itself that `kubectl apply` does.
func annotateAsKubectl(o *unstructured.Unstructured) error {
	applied, err := json.Marshal(o.Object)
	o.SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: string(applied)})
	return err
}
