package deploy

import (
	"encoding/base64"
	"fmt"
	"maps"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/certs"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// gateResource is a registered gate. See gate.Outputs.
type gateResource struct {
	pulumi.CustomResourceState
	Certificates pulumi.IntOutput    `pulumi:"certificates"`
	Revision     pulumi.IntOutput    `pulumi:"revision"`
	CABundle     pulumi.StringOutput `pulumi:"caBundle"`
	ExpiresAt    pulumi.StringOutput `pulumi:"expiresAt"`
}

// subject returns the named facts of the install, and more. A gate runs again when any of them changes.
func (d *Deployment) subject(more map[string]any, facts ...string) map[string]any {
	for _, name := range facts {
		more[name] = d.Facts[name]
	}
	return more
}

func (d *Deployment) registerGate(typ, suffix string, subject map[string]any, after []pulumi.Resource) (*gateResource, error) {
	var connection any = prop.Unknown{}
	if d.Connection != nil {
		connection = prop.Secret{Value: prop.FromJSON(d.Connection)}
	}
	inputs := map[string]any{"connection": connection, "settings": prop.FromJSON(d.Settings), "subject": subject}
	var g gateResource
	return &g, d.ctx.RegisterResource(typ, d.Name+"-"+suffix, prop.Inputs(inputs), &g, d.Options(after...)...)
}

func (d *Deployment) preflightGate() (pulumi.Resource, error) {
	subject := d.subject(map[string]any{"provider": d.ProviderID, "crds": prop.FromJSON(d.CRDs)},
		"clusterName", "namespace", "releaseName", "deployment", "selector", "service", "secret", "certificate", "issuer", "objects")
	return d.registerGate(gate.TypePreflight, "preflight", subject, nil)
}

// trustGate also fills the slots that depend on the certificate.
func (d *Deployment) trustGate(material *certs.Material, installed *Installed, after []pulumi.Resource) (pulumi.Resource, error) {
	subject := d.subject(map[string]any{"provider": d.ProviderID}, "namespace", "deployment", "service", "webhooks", "hooks")
	if material != nil {
		subject["ca"], subject["cert"] = material.CA, material.Cert
	} else {
		var digests []any
		for _, child := range d.Children {
			if d.injected(child) {
				digests = append(digests, child.Object.At("metadata", "annotations", manifest.AnnotationDigest))
			}
		}
		subject["digests"] = digests
		d.subject(subject, "secret", "certificate", "issuer")
	}
	g, err := d.registerGate(gate.TypeTrust, "trust", subject, after)
	if err != nil {
		return nil, err
	}

	encoded := func(pem pulumi.StringOutput) pulumi.StringOutput {
		return pem.ApplyT(func(pem string) string { return base64.StdEncoding.EncodeToString([]byte(pem)) }).(pulumi.StringOutput)
	}
	d.slots[manifest.SlotRevision] = g.Revision.ApplyT(strconv.Itoa).(pulumi.StringOutput)
	installed.CABundle, installed.ExpiresAt = g.CABundle, g.ExpiresAt
	if material != nil {
		installed.CABundle, installed.ExpiresAt = material.CA, material.ExpiresAt
		d.slots[manifest.SlotCert], d.slots[manifest.SlotKey] = encoded(material.Cert), encoded(material.Key)
		// With the count in the hash, going back to a certificate never reuses the name of a Secret
		// that an interrupted run has left waiting for deletion.
		name := pulumi.All(material.Cert, g.Certificates).ApplyT(func(parts []any) string {
			return fmt.Sprintf("%s-%s", d.Install.Secret, manifest.Digest(parts...))
		})
		d.slots[manifest.SlotSecretName] = pulumi.Unsecret(name).(pulumi.StringOutput)
	}
	d.slots[manifest.SlotCA] = encoded(installed.CABundle)
	return g, nil
}

// rolloutGate watches the Deployment as the provider returned it, so that it follows the user's transforms too.
func (d *Deployment) rolloutGate(deployment *object, after []pulumi.Resource) (pulumi.Resource, error) {
	template := deployment.Spec.ApplyT(func(spec map[string]any) string {
		template := manifest.Object(spec).Map("template")
		// A restart by hand is no change of the program.
		annotations := maps.Clone(template.Map("metadata", "annotations"))
		delete(annotations, "kubectl.kubernetes.io/restartedAt")
		return manifest.Digest(template["spec"], template.At("metadata", "labels"), annotations)
	})
	subject := d.subject(map[string]any{
		"deployment": deployment.metadata("name"),
		"uid":        deployment.metadata("uid"),
		"template":   template,
		"revision":   d.slots[manifest.SlotRevision],
		// As rendered: the provider's number may be an autoscaler's.
		"replicas": deployment.rendered.At("spec", "replicas"),
	}, "namespace", "service", "webhooks")
	return d.registerGate(gate.TypeRollout, "rollout", subject, after)
}

func (d *Deployment) admissionGate(webhooks []*object, after []pulumi.Resource) (pulumi.Resource, error) {
	var refs []any
	for _, o := range webhooks {
		refs = append(refs, map[string]any{
			"apiVersion": o.ref.APIVersion, "kind": o.ref.Kind, "name": o.metadata("name"), "uid": o.metadata("uid"),
		})
	}
	subject := d.subject(map[string]any{"webhooks": refs, "revision": d.slots[manifest.SlotRevision], "teardown": d.Teardown},
		"releaseName", "ingressClass", "loadBalancerClass", "watchNamespace")
	return d.registerGate(gate.TypeAdmission, "admission", subject, after)
}

// metadata returns a field that identifies the object, and so is not secret even if a label is.
func (o *object) metadata(field string) pulumi.Output {
	return pulumi.Unsecret(o.Metadata.ApplyT(func(metadata map[string]any) string { return manifest.Object(metadata).Text(field) }))
}
