package deploy

import (
	"encoding/base64"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	admissionv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/admissionregistration/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/certs"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/trace"
)

// swapCertificates is the transformation that gives the chart's Secret and webhook configurations
// a stable certificate: the tls provider's outputs, unless the user or cert-manager supplies one.
// The render has left a slot wherever the chart would have put one of its own.
func swapCertificates(material certs.Material) pulumi.ResourceTransformation {
	return func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		var stable map[manifest.Slot]pulumi.StringOutput
		switch args.Resource.(type) {
		case *corev1.Secret:
			stable = map[manifest.Slot]pulumi.StringOutput{
				manifest.SlotCA:   material.CA,
				manifest.SlotCert: material.Cert,
				manifest.SlotKey:  material.Key,
			}
		case *admissionv1.MutatingWebhookConfiguration, *admissionv1.ValidatingWebhookConfiguration:
			stable = map[manifest.Slot]pulumi.StringOutput{manifest.SlotCA: material.CA}
		}

		swapped := fillSlots(args.Props.(kubernetes.UntypedArgs), func(slot manifest.Slot) any {
			return stable[slot].ApplyT(func(pem string) string { return base64.StdEncoding.EncodeToString([]byte(pem)) })
		})
		return &pulumi.ResourceTransformationResult{Props: prop.Inputs(swapped), Opts: args.Opts}
	}
}

// certificateHolder returns the Kubernetes SDK's resource for a child that holds a certificate, or else nil.
func certificateHolder(child render.Child) pulumi.CustomResource {
	switch {
	case child.Phase == manifest.PhaseSecret:
		return &corev1.Secret{}
	case child.Ref.Kind == manifest.KindMutatingWebhook:
		return &admissionv1.MutatingWebhookConfiguration{}
	case child.Ref.Kind == manifest.KindValidatingWebhook:
		return &admissionv1.ValidatingWebhookConfiguration{}
	}
	return nil
}

// registerWithCertificates registers a rendered object as the SDK's yaml package does, with untyped
// arguments, since a newer chart may have fields that the SDK's types lack.
func (d *Deployment) registerWithCertificates(
	holder pulumi.CustomResource, token, name string, object map[string]any, opts ...pulumi.ResourceOption,
) error {
	swap := pulumi.Transformations([]pulumi.ResourceTransformation{swapCertificates(d.material)})
	return trace.Short(func() error {
		return d.ctx.RegisterResource(token, name, kubernetes.UntypedArgs(object), holder, append(opts, swap)...)
	})
}
