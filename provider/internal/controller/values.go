package controller

import (
	"reflect"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/valuecheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/values"
)

// chartValues lays the typed inputs over the user's values, and reports where the two disagree.
func (a Args) chartValues(given map[string]any) (map[string]any, problem.List) {
	var problems problem.List
	plain := manifest.Object(prop.Reveal(given).(map[string]any))
	contradicts := func(typed any, input string, path ...any) {
		value := plain.At(path...)
		if value != nil && value != "" && !prop.Has[prop.Unknown]([]any{value, typed}) && !reflect.DeepEqual(value, prop.Reveal(typed)) {
			problems.Add(append(prop.Path{"values"}, path...).String(), "contradicts the input %s; remove it from the values", input)
		}
	}

	// keepTLSSecret asks for a certificate that stays the same, which every form of certificates gives.
	typed := map[string]any{"keepTLSSecret": false, "enableCertManager": a.Certificates.CertManager != nil}
	for name, value := range map[string]prop.Value[string]{"clusterName": a.ClusterName, "region": a.Region, "vpcId": a.VpcID} {
		if value.Set {
			contradicts(value.Tree(), name, name)
			typed[name] = value.Tree()
		}
	}
	if issuer := a.Certificates.Issuer(); issuer != nil {
		contradicts(issuer, "certificates.certManager.issuerRef", "certManager", "issuerRef")
		typed["certManager"] = map[string]any{"issuerRef": issuer}
	}
	if a.IAM != nil {
		contradicts(a.IAM.RoleArn.Tree(), "iam", "serviceAccount", "annotations", manifest.AnnotationRole)
	}

	switch enabled, set := plain["enableCertManager"].(bool); {
	case set && enabled && a.Certificates.CertManager == nil:
		problems.Add("values.enableCertManager", "is not used; set the input certificates.certManager instead, to {} for the chart's own issuer")
	case set && !enabled && a.Certificates.CertManager != nil:
		contradicts(true, "certificates.certManager", "enableCertManager")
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

	merged := values.Merge(given, typed)
	delete(merged, "webhookTLS")
	return merged, problems
}

// checkAgainst reports the inputs that this version of the chart cannot honour, or will not as the user expects.
func (a Args) checkAgainst(c *chart.Chart, given map[string]any) (warnings, problems problem.List) {
	plain := manifest.Object(values.Copy(prop.Reveal(given).(map[string]any)))
	// awslbc honours it whether or not the chart has it.
	delete(plain, "keepTLSSecret")
	warnings = valuecheck.Unread(c, plain)

	if a.Certificates.Issuer() != nil && !valuecheck.Reads(c, "certManager", "issuerRef") {
		problems.Add("certificates.certManager.issuerRef", "chart %s always uses its own issuer; use a newer chart.version, "+
			"or leave issuerRef out", c.Version())
	}
	tag, _, _ := strings.Cut(plain.Text("image", "tag"), "@")
	if image, app := minorOf(tag), minorOf(c.AppVersion()); image != "" && app != "" && image != app {
		warnings.Add("values.image.tag", "%s is not of the minor version that chart %s was made for (%s), so its flags, CRDs "+
			"and permissions may not match; change chart.version instead", tag, c.Version(), c.AppVersion())
	}
	if plain.Text("updateStrategy", "type") == "Recreate" {
		warnings.Add("values.updateStrategy.type", "Recreate stops every pod at each update, and the cluster refuses "+
			"Ingresses meanwhile; use RollingUpdate")
	}
	return warnings, problems
}

func minorOf(version string) string {
	v, err := semver.NewVersion(version)
	if err != nil || !strings.Contains(version, ".") {
		return ""
	}
	return semver.New(v.Major(), v.Minor(), 0, "", "").String()
}
