package deploy

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

// staleRead is how the provider reports a race with another writer, or a discovery that was cut short.
var staleRead = regexp.MustCompile(`the object has been modified|the apiVersion for this resource does not exist`)

// registerRetries registers the error hook that every Kubernetes child has.
func (d *Deployment) registerRetries() (*pulumi.ErrorHook, error) {
	urn, err := internals.UnsafeAwaitOutput(d.ctx.Context(), d.Parent.URN())
	if err != nil {
		return nil, err
	}
	// The hook is also called after Construct has returned, when a replaced Secret is deleted.
	ctx := context.WithoutCancel(d.ctx.Context())
	return d.ctx.RegisterErrorHook("awslbc-retry-"+manifest.Digest(urn.Value), func(failure *pulumi.ErrorHookArgs) (bool, error) {
		return d.retry(ctx, failure), nil
	})
}

func (d *Deployment) retry(ctx context.Context, failure *pulumi.ErrorHookArgs) bool {
	if len(failure.Errors) == 0 || len(failure.Errors) >= retry.Default.Attempts {
		return false
	}
	cause, _, _ := strings.Cut(failure.Errors[0], "\n\n")
	again := transient(cause)
	if failure.FailedOperation == "create" && strings.Contains(cause, "already exists") && d.Connection.Live() {
		again = d.clearLeftover(ctx, failure)
	}
	what := fmt.Sprintf("the %s of %s %s", failure.FailedOperation, failure.Type.Name(), failure.Name)
	return again && retry.Default.Wait(ctx, d.Log.Info, what, len(failure.Errors), cause) == nil
}

func transient(message string) bool {
	// The provider decides once, at its start, that a cluster is unreachable.
	return !strings.Contains(message, "configured Kubernetes cluster is unreachable") &&
		(retry.TransientText(message) || staleRead.MatchString(message))
}

func (d *Deployment) clearLeftover(ctx context.Context, failure *pulumi.ErrorHookArgs) bool {
	ref := manifest.Object(prop.Reveal(prop.FromMap(failure.NewInputs)).(map[string]any)).Ref()
	replyLost := slices.ContainsFunc(failure.Errors[1:], transient)
	cleared, err := gate.ClearLeftover(ctx, *d.Connection, d.Log, ref, d.Install.Webhooks, replyLost)
	switch {
	case err != nil:
		d.Log.Warn(fmt.Sprintf("cannot tell whether %s is left over from an interrupted run: %v", ref, err))
	case !cleared:
		d.Log.Warn(fmt.Sprintf("%s exists but is not in the stack; set `adopt: true` to take it over", ref))
	}
	return cleared
}
