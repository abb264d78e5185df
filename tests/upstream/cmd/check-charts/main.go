// Command check-charts checks that awslbc can install every chart in a folder, each a subfolder or a
// .tgz. It is for trying a new chart version before it becomes the default.
package main

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: check-charts FOLDER")
	}
	entries, err := os.ReadDir(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	passed, failed := 0, 0
	for _, entry := range entries {
		if entry.Type().IsRegular() && filepath.Ext(entry.Name()) != ".tgz" {
			continue
		}
		if err := check(filepath.Join(os.Args[1], entry.Name())); err != nil {
			fmt.Printf("FAIL %s: %v\n", entry.Name(), err)
			failed++
			continue
		}
		fmt.Printf("ok   %s\n", entry.Name())
		passed++
	}
	fmt.Printf("%d passed, %d failed\n", passed, failed)
	if failed > 0 || passed == 0 {
		os.Exit(1)
	}
}

var variants = []map[string]any{
	{"clusterName": "demo"},
	{"clusterName": "demo", "nameOverride": "edge", "fullnameOverride": "lbc", "cluster": map[string]any{"dnsDomain": "corp.example"}},
}

func check(path string) error {
	c, err := chart.Open(path)
	if err != nil {
		return err
	}
	for _, values := range variants {
		request := render.Request{Chart: c, ReleaseName: "aws-load-balancer-controller", Namespace: "ingress", Values: values}
		first, firstErr := render.Render(request)
		second, err := render.Render(request)
		if err := errors.Join(firstErr, err); err != nil {
			return err
		}
		if !reflect.DeepEqual(first, second) {
			return errors.New("two renders differ")
		}
		if err := errors.Join(noGeneratedCertificate(first), validForTheService(first, c, values)); err != nil {
			return err
		}
	}
	return nil
}

func noGeneratedCertificate(r *render.Result) (err error) {
	for _, child := range r.Children {
		prop.Walk(map[string]any(child.Object), func(path prop.Path, leaf any) {
			text, _ := leaf.(string)
			// The second is the first in base64.
			if strings.Contains(text, "-----BEGIN") || strings.Contains(text, "LS0tLS1CRUdJTi") {
				err = errors.Join(err, fmt.Errorf("%s has a certificate or a key at %s", child.Ref, path))
			}
		})
		for _, hook := range child.Object.Items("webhooks") {
			if hook.At("clientConfig", "caBundle") != manifest.SlotCA {
				err = errors.Join(err, fmt.Errorf("webhook %s does not trust awslbc's CA", hook.Text("name")))
			}
		}
		if child.Phase == manifest.PhaseDeployment && manifest.CertificateVolume(child.Object)["secretName"] != manifest.SlotSecretName {
			err = errors.Join(err, errors.New("the Deployment does not mount awslbc's Secret"))
		}
	}
	return err
}

// validForTheService compares the names that awslbc asks the tls provider for with the Service that
// each webhook calls, and with the names in the certificate that the chart itself would generate.
func validForTheService(r *render.Result, c *chart.Chart, values map[string]any) error {
	for _, child := range r.Children {
		for _, hook := range child.Object.Items("webhooks") {
			service := hook.Map("clientConfig", "service")
			ref := manifest.Ref{APIVersion: "v1", Kind: manifest.KindService, Namespace: service.Text("namespace"), Name: service.Text("name")}
			if !slices.Contains(r.Install.Objects, ref) || !slices.Contains(r.Install.DNSNames, ref.Name+"."+ref.Namespace+".svc") {
				return fmt.Errorf("webhook %s calls %s, and the certificate is for %v", hook.Text("name"), ref, r.Install.DNSNames)
			}
		}
	}

	objects, err := c.Render(chart.Release{Name: r.Install.ReleaseName, Namespace: r.Install.Namespace}, values)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(objects, func(o map[string]any) bool { return r.Install.IsSecret(o) })
	if i < 0 {
		return errors.New("the chart has no Secret for the certificate")
	}
	text, err := base64.StdEncoding.DecodeString(manifest.Object(objects[i]).Text("data", "tls.crt"))
	block, _ := pem.Decode(text)
	if err != nil || block == nil {
		return errors.New("the chart's own certificate is not PEM")
	}
	generated, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return err
	}
	for _, name := range generated.DNSNames {
		if !slices.Contains(r.Install.DNSNames, name) {
			return fmt.Errorf("the chart's own certificate also covers %s", name)
		}
	}
	return nil
}
