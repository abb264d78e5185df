package kube

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/eks"
)

// Unreachable is an error that came with no answer from the API server.
type Unreachable struct{ error }

func (u Unreachable) Error() string { return "cannot reach the cluster: " + u.error.Error() }
func (u Unreachable) Unwrap() error { return u.error }

// IsUnreachable reports whether an error from Connect or Explain is an Unreachable.
func IsUnreachable(err error) bool { return errors.As(err, &Unreachable{}) }

// Explain adds the cause and the fix to a failure to reach the cluster or to log in to it.
func (c *Client) Explain(ctx context.Context, err error) error {
	var transport *url.Error
	switch {
	case err == nil || IsUnreachable(err):
		return err
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%w: %s", err, c.unauthorizedAdvice(ctx))
	case c.config.ExecProvider != nil && strings.Contains(err.Error(), "getting credentials: "):
		// No request was sent, so this says nothing of the cluster.
		return fmt.Errorf("cannot log in to the cluster: %w\n%s", err, loginAdvice(c.config.ExecProvider.Command))
	case errors.As(err, &transport):
		return Unreachable{err}
	}
	return err
}

const logIn = "Log in again, as with `aws sso login`, and run the same command"

// loginAdvice is for a kubeconfig whose command gave no token.
func loginAdvice(command string) string {
	advice := fmt.Sprintf("The kubeconfig gets its token from `%s`, which must be installed and logged in. %s", command, logIn)
	if strings.TrimSuffix(filepath.Base(command), ".exe") == "aws" {
		advice += ". A kubeconfig from awslbc.getKubeconfig needs no aws CLI"
	}
	return advice
}

// unauthorizedAdvice says which credentials the cluster has refused, and what to do.
func (c *Client) unauthorizedAdvice(ctx context.Context) string {
	if exec := c.config.ExecProvider; exec != nil {
		var env []string
		for _, v := range exec.Env {
			env = append(env, v.Name+"="+v.Value)
		}
		if identity, ok := eks.Identity(ctx, exec.Args, env); ok {
			return fmt.Sprintf("the cluster refused the IAM identity %s. Give it an EKS access entry, "+
				"or set profile or roleArn in getKubeconfig to one that has one", identity)
		}
		// Keys that have expired still sign a token.
		return fmt.Sprintf("the cluster refused the token from `%s`. %s", exec.Command, logIn)
	}
	if c.config.BearerToken != "" {
		return "the cluster refused the token that is stored in the kubeconfig; an EKS token lasts 15 minutes. " +
			"If the program makes a new one, add --run-program to `refresh` or `destroy`. To end this for good, make the kubeconfig " +
			"with awslbc.getKubeconfig, which signs a new one for each run, and run `pulumi up`"
	}
	return "the cluster refused the credentials in the Kubernetes provider's kubeconfig"
}
