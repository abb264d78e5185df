package eks

import (
	"cmp"
	"context"
	"fmt"

	"go.yaml.in/yaml/v2"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

const installHint = "This kubeconfig gets its tokens from the awslbc plugin through the Pulumi CLI. " +
	"Put pulumi on PATH and run `pulumi install` in the project's folder."

// Kubeconfig returns a kubeconfig that holds no credentials and signs a token whenever one is
// needed. It calls AWS only when the endpoint or the certificate authority is missing. Bad input
// gives a problem.List. log, which may be nil, is told of retries.
func Kubeconfig(ctx context.Context, args KubeconfigArgs, log func(string)) (string, error) {
	if err := args.validate().Err(); err != nil {
		return "", err
	}
	l := login{region: cmp.Or(args.Region, RegionOf(args.Endpoint)), profile: args.Profile, roleARN: args.RoleArn, log: log}
	if l.region == "" {
		cfg, err := l.load(ctx)
		if err != nil {
			return "", err
		}
		if reason := ValidateRegion(cfg.Region); reason != "" {
			return "", problem.New("region", "is not set, and the endpoint names none; in AWS_REGION or the AWS profile, %s", reason)
		}
		l.region = cfg.Region
	}
	args.Region = l.region

	if args.Endpoint == "" || args.CertificateAuthority == "" {
		endpoint, authority, err := describe(ctx, l, args.ClusterName)
		if err != nil {
			return "", err
		}
		args.Endpoint = cmp.Or(args.Endpoint, endpoint)
		args.CertificateAuthority = cmp.Or(args.CertificateAuthority, authority)
	}
	return render(args)
}

func render(args KubeconfigArgs) (string, error) {
	authority, err := authorityData(args.CertificateAuthority)
	if err != nil {
		return "", fmt.Errorf("the certificate authority of the cluster %q %w", args.ClusterName, err)
	}
	type object = map[string]any
	name := args.ClusterName
	text, err := yaml.Marshal(object{
		"apiVersion":      "v1",
		"kind":            "Config",
		"current-context": name,
		"contexts":        []object{{"name": name, "context": object{"cluster": name, "user": name}}},
		// The Kubernetes provider replaces every resource when this entry changes, so it holds
		// nothing about who is calling.
		"clusters": []object{{"name": name, "cluster": object{
			"server":                     args.Endpoint,
			"certificate-authority-data": authority,
		}}},
		"users": []object{{"name": name, "user": object{"exec": object{
			"apiVersion":      execAPIVersion,
			"command":         "pulumi",
			"args":            execArgs(args),
			"interactiveMode": "Never",
			"installHint":     installHint,
			"env": []object{
				{"name": "PULUMI_SKIP_UPDATE_CHECK", "value": "true"},
				// Given only a name, the CLI would look for a missing plugin among Pulumi's own.
				{"name": "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "value": "true"},
			},
		}}}},
	})
	return string(text), err
}

// execArgs names no plugin version, so that upgrading the plugin does not change the kubeconfig.
func execArgs(args KubeconfigArgs) []string {
	words := []string{"plugin", "run", "--kind", "resource", "awslbc", "--",
		"token", "--cluster-name", args.ClusterName, "--region", args.Region}
	if args.Profile != "" {
		words = append(words, "--profile", args.Profile)
	}
	if args.RoleArn != "" {
		words = append(words, "--role-arn", args.RoleArn)
	}
	return words
}
