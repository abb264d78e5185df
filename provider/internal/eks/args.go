package eks

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"k8s.io/client-go/util/cert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// KubeconfigArgs are the inputs of getKubeconfig.
type KubeconfigArgs struct {
	ClusterName          string `pulumi:"clusterName"`
	Region               string `pulumi:"region,optional"`
	Endpoint             string `pulumi:"endpoint,optional"`
	CertificateAuthority string `pulumi:"certificateAuthority,optional"`
	Profile              string `pulumi:"profile,optional"`
	RoleArn              string `pulumi:"roleArn,optional"`
}

func (a KubeconfigArgs) validate() (problems problem.List) {
	addProblem(&problems, "clusterName", ValidateClusterName(a.ClusterName))
	if a.Region != "" {
		addProblem(&problems, "region", ValidateRegion(a.Region))
	}
	if a.Endpoint != "" {
		addProblem(&problems, "endpoint", validateEndpoint(a.Endpoint))
	}
	if _, err := authorityData(a.CertificateAuthority); a.CertificateAuthority != "" && err != nil {
		problems.Add("certificateAuthority", "%v; pass cluster.certificateAuthority.data, or the same as PEM", err)
	}
	if a.Profile != trimStray(a.Profile) || strings.ContainsFunc(a.Profile, unicode.IsControl) {
		problems.Add("profile", "%q has stray quotes or white space; pass the name of one AWS profile", a.Profile)
	}
	if a.RoleArn != "" {
		addProblem(&problems, "roleArn", ValidateRoleARN(a.RoleArn))
	}
	return problems
}

// addProblem adds the result of a validation, unless it is empty.
func addProblem(problems *problem.List, path, reason string) {
	if reason != "" {
		problems.Add(path, "%s", reason)
	}
}

func validateEndpoint(endpoint string) string {
	switch u, err := url.Parse(endpoint); {
	case strings.Contains(endpoint, "@"):
		return "holds a user name or a password; pass cluster.endpoint as it is"
	case err != nil || endpoint != trimStray(endpoint) || u.Scheme != "https" || u.Hostname() == "":
		return fmt.Sprintf("%q is not an https URL; pass cluster.endpoint, or leave it out to ask EKS", endpoint)
	case strings.HasPrefix(u.Hostname(), "oidc.eks."):
		return fmt.Sprintf("%q is the cluster's OIDC issuer; pass cluster.endpoint", endpoint)
	}
	return ""
}

// authorityData returns the certificates in text as base64 of PEM, laid out as EKS lays it out.
// The Kubernetes provider replaces every resource when these bytes change, so the same
// certificate must give the same bytes in whichever form it was passed.
func authorityData(text string) (string, error) {
	text = trimStray(text)
	if decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), "")); err == nil {
		text = string(decoded)
	}
	certificates, err := cert.ParseCertsPEM([]byte(text))
	if err != nil {
		return "", fmt.Errorf("is not a certificate in PEM or its base64 (%w)", err)
	}
	encoded, err := cert.EncodeCertificates(certificates...)
	return base64.StdEncoding.EncodeToString(encoded), err
}
