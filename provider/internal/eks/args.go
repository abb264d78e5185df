package eks

import (
	"bytes"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"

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

func (a KubeconfigArgs) validate() problem.List {
	var problems problem.List
	note(&problems, "clusterName", ValidateClusterName(a.ClusterName))
	if a.Region != "" {
		note(&problems, "region", ValidateRegion(a.Region))
	}
	if a.Endpoint != "" {
		note(&problems, "endpoint", validateEndpoint(a.Endpoint))
	}
	if a.CertificateAuthority != "" {
		if _, err := authorityData(a.CertificateAuthority); err != nil {
			problems.Add("certificateAuthority", "%v; pass cluster.certificateAuthority.data, or the same as PEM", err)
		}
	}
	if a.Profile != trimStray(a.Profile) {
		note(&problems, "profile", strayReason(a.Profile))
	} else if strings.ContainsFunc(a.Profile, unicode.IsControl) {
		problems.Add("profile", "%q has a control character; pass the name of one AWS profile", a.Profile)
	}
	if a.RoleArn != "" {
		note(&problems, "roleArn", ValidateRoleARN(a.RoleArn))
	}
	return problems
}

func note(problems *problem.List, path, reason string) {
	if reason != "" {
		problems.Add(path, "%s", reason)
	}
}

func validateEndpoint(endpoint string) string {
	switch u, err := url.Parse(endpoint); {
	case strings.Contains(endpoint, "@"):
		return "holds a user name or a password; pass cluster.endpoint as it is"
	case endpoint != trimStray(endpoint):
		return strayReason(endpoint)
	case err != nil || u.Scheme != "https" || u.Hostname() == "":
		return fmt.Sprintf("%q is not an https URL; pass cluster.endpoint, or leave it out to ask EKS", endpoint)
	case strings.HasPrefix(u.Hostname(), "oidc.eks."):
		return fmt.Sprintf("%q is the cluster's OIDC issuer; pass cluster.endpoint", endpoint)
	}
	return ""
}

// regionOf returns the region in an EKS endpoint's host, or "".
func regionOf(endpoint string) string {
	u, err := url.Parse(endpoint)
	if err != nil {
		return ""
	}
	for label := range strings.SplitSeq(strings.ToLower(clusterHost.FindString(u.Hostname())), ".") {
		if regionName.MatchString(label) {
			return label
		}
	}
	return ""
}

// authorityData returns the certificates in text as base64 of PEM, laid out as EKS lays it out.
// The Kubernetes provider replaces every resource when these bytes change, so the way in which
// the same certificate was passed must not show in them.
func authorityData(text string) (string, error) {
	rest := []byte(trimStray(text))
	if !bytes.Contains(rest, []byte("-----BEGIN")) {
		var err error
		if rest, err = base64.StdEncoding.DecodeString(strings.Join(strings.Fields(string(rest)), "")); err != nil {
			return "", errors.New("is neither base64 nor PEM")
		}
	}
	var certificates []byte
	for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			return "", fmt.Errorf("holds a %q block, which is not a certificate", block.Type)
		}
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			return "", fmt.Errorf("holds a damaged certificate (%w)", err)
		}
		certificates = append(certificates, pem.EncodeToMemory(block)...)
	}
	if certificates == nil {
		return "", errors.New("holds no certificate")
	}
	return base64.StdEncoding.EncodeToString(certificates), nil
}
