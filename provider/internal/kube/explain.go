package kube

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/eks"
)

// Unreachable is an error that came with no answer from the API server.
type Unreachable struct{ error }

func (u Unreachable) Error() string { return "cannot reach the cluster: " + u.error.Error() }
func (u Unreachable) Unwrap() error { return u.error }

// IsUnreachable reports whether an explained error is an Unreachable.
func IsUnreachable(err error) bool { return errors.As(err, &Unreachable{}) }

// Explain adds the cause and the fix to a failure to reach the cluster or to log in to it.
func (c *Client) Explain(ctx context.Context, err error) error {
	var transport *url.Error
	switch {
	case err == nil || IsUnreachable(err):
		return err
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%w: %s", err, c.refused(ctx))
	case strings.Contains(err.Error(), "exec: executable aws"):
		return Unreachable{fmt.Errorf("%w\nThe kubeconfig needs a working aws CLI; one from awslbc.getKubeconfig does not", err)}
	case errors.As(err, &transport):
		return Unreachable{err}
	}
	return err
}

func (c *Client) refused(ctx context.Context) string {
	if exec := c.config.ExecProvider; exec != nil {
		var env []string
		for _, v := range exec.Env {
			env = append(env, v.Name+"="+v.Value)
		}
		if identity, ok := eks.Identity(ctx, exec.Args, env); ok {
			return fmt.Sprintf("the cluster refused the IAM identity %s. Give it an EKS access entry, "+
				"or set profile or roleArn in getKubeconfig to one that has one", identity)
		}
	}
	if c.config.BearerToken != "" {
		return "the cluster refused the token that is stored in the kubeconfig; an EKS token lasts 15 minutes. " +
			"Make the kubeconfig with awslbc.getKubeconfig, which signs a new one for each run, and run `pulumi up`"
	}
	return "the cluster refused the credentials in the Kubernetes provider's kubeconfig"
}
