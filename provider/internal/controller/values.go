package controller

import (
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/certs"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/rendercheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/settings"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// applyInputs lays the typed inputs over the user's values, and reports where the two disagree.
func (a *Args) applyInputs(given map[string]any) (settings.Merged, problem.List) {
	plain := manifest.Object(prop.Reveal(given).(map[string]any))
	// A values file that worked with Helm asks for cert-manager in the chart's way.
	if plain["enableCertManager"] == true && a.Certificates == (certs.Args{}) {
		a.Certificates.CertManager = &certs.CertManager{}
	}
	others := []settings.Setting{
		{Input: "clusterName", Chart: "clusterName", Value: a.ClusterName.Tree()},
		{Input: "region", Chart: "region", Value: a.Region.Tree()},
		{Input: "vpcId", Chart: "vpcId", Value: a.VpcID.Tree()},
		{Input: "certificates", Chart: "enableCertManager", Value: a.Certificates.CertManager != nil},
	}
	if issuer := a.Certificates.Issuer(); issuer != nil {
		others = append(others, settings.Setting{Input: "certificates.certManager.issuerRef", Chart: "certManager.issuerRef", Value: issuer})
	}
	merged, problems := a.Apply(given, others...)

	if a.IAM != nil {
		path := prop.Path{"serviceAccount", "annotations", manifest.AnnotationRole}
		if role := prop.Leaf[string](prop.At(merged.Values, path...)); role.V != "" && !a.IAM.RoleArn.Unknown && role.V != a.IAM.RoleArn.V {
			problems.Add(merged.Input(path), "contradicts the input iam; remove it")
		}
		problems = append(problems, a.IAM.CheckValues(merged.Values)...)
	}
	for _, key := range []string{"caCert", "cert", "key"} {
		if value := plain.At("webhookTLS", key); value != nil && value != "" && value != (prop.Unknown{}) {
			problems.Add("values.webhookTLS", "is not used; pass caCert, cert and key in the input certificates.provided instead, "+
				"or leave them out to get managed certificates")
			break
		}
	}
	if plain["replicaCount"] == int64(0) && plain.At("autoscaling", "enabled") != true {
		problems.Add("values.replicaCount", "is 0, and with no pod the webhooks refuse every Ingress; use 1 or more, or remove the component")
	}
	if class, set := plain["ingressClass"]; set && (class == nil || class == "") && plain["createIngressClassResource"] != false {
		problems.Add("values.ingressClass", "is empty, and the IngressClass needs a name; leave it out to get alb, "+
			"or set values.createIngressClassResource to false")
	}

	delete(merged.Values, "webhookTLS")
	return merged, problems
}

// checkAgainst reports the inputs that this version of the chart cannot honour, or will not as the user expects.
func (a Args) checkAgainst(c *chart.Chart, written map[string]any, given settings.Merged) (warnings, problems problem.List) {
	unread := prop.Reveal(written).(map[string]any)
	// awslbc honours it whether or not the chart has it.
	delete(unread, "keepTLSSecret")
	warnings, problems = rendercheck.Shapes(rendercheck.Values{Given: given.Values, Defaults: c.Defaults(), Input: given.Input})
	warnings = append(warnings, valuecheck.Unread(c, unread)...)
	problems = append(problems, a.Unsupported(c.Version(), func(path ...string) bool { return valuecheck.Reads(c, path...) })...)

	plain := manifest.Object(prop.Reveal(given.Values).(map[string]any))
	if a.Certificates.Issuer() != nil && !valuecheck.Reads(c, "certManager", "issuerRef") {
		problems.Add("certificates.certManager.issuerRef", "chart %s always uses its own issuer; use a newer chart.version, "+
			"or leave issuerRef out", c.Version())
	}
	tag := lbc.WithoutDigest(plain.Text("image", "tag"))
	if lbc.ParseVersion(tag).OtherMinor(lbc.ParseVersion(c.AppVersion())) {
		warnings.Add(given.Input(prop.Path{"image", "tag"}), "%s is not of the minor version that chart %s was made for (%s), so its flags, CRDs "+
			"and permissions may not match; change chart.version instead", tag, c.Version(), c.AppVersion())
	}
	if plain.Text("updateStrategy", "type") == "Recreate" {
		warnings.Add("values.updateStrategy.type", "Recreate stops every pod at each update, and the cluster refuses "+
			"Ingresses meanwhile; use RollingUpdate")
	}
	return warnings, problems
}

// controllerVersion is the image's tag if that is a version, or else the chart's word for it.
func controllerVersion(c *chart.Chart, given map[string]any) string {
	if tagged := lbc.ParseVersion(prop.Leaf[string](prop.At(given, "image", "tag")).V); tagged.Known() {
		return tagged.Spelling()
	}
	return strings.TrimPrefix(c.AppVersion(), "v")
}
