package gate

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/eks"
)

// unreachable is an error that came with no answer from the API server.
type unreachable struct{ error }

func (u unreachable) Error() string { return "cannot reach the cluster: " + u.error.Error() }
func (u unreachable) Unwrap() error { return u.error }

// explain adds the cause and the fix to a failure to reach the cluster or to log in to it.
func (c *cluster) explain(ctx context.Context, err error) error {
	var transport *url.Error
	switch {
	case err == nil || errors.As(err, &unreachable{}):
		return err
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%w: %s", err, c.refused(ctx))
	case strings.Contains(err.Error(), "exec: executable aws"):
		return unreachable{fmt.Errorf("%w\nThe kubeconfig needs a working aws CLI; one from awslbc.getKubeconfig does not", err)}
	case errors.As(err, &transport):
		return unreachable{err}
	}
	return err
}

func (c *cluster) refused(ctx context.Context) string {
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
