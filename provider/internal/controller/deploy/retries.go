package deploy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

// staleReads are how the provider reports a race with another writer, or a discovery that was cut short.
var staleReads = []string{"the object has been modified", "the apiVersion for this resource does not exist"}

const leftoverTimeout = time.Minute

// registerRetries registers the error hook that every Kubernetes child has.
func (d *Deployment) registerRetries() (*pulumi.ErrorHook, error) {
	// The hook may outlive the call that registered it.
	ctx := context.WithoutCancel(d.ctx.Context())
	return d.ctx.RegisterErrorHook("awslbc-retry-"+manifest.Digest(d.URN), func(failure *pulumi.ErrorHookArgs) (bool, error) {
		step := resource.URN(failure.URN)
		again := d.retry(ctx, failure) && d.run.BeginWrite(step)
		if !again {
			d.run.Fail(ctx, step)
		}
		return again, nil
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
		(retry.TransientText(message) || slices.ContainsFunc(staleReads, func(text string) bool { return strings.Contains(message, text) }))
}

func (d *Deployment) clearLeftover(ctx context.Context, failure *pulumi.ErrorHookArgs) bool {
	ref := manifest.Object(prop.Reveal(prop.FromMap(failure.NewInputs)).(map[string]any)).Ref()
	c, err := kube.Connect(d.Connection.Target, false, d.Log)
	cleared := false
	if err == nil {
		cleared, err = d.clear(ctx, c, ref)
	}
	switch {
	case err != nil:
		d.Log.Warn(fmt.Sprintf("cannot tell whether %s is left over from an interrupted run: %v", ref, err))
	case !cleared:
		d.Log.Warn(fmt.Sprintf("%s is in use, so it is not deleted to be created again. If it was to be replaced, leave out "+
			"--replace, or run `pulumi state untaint %s`. To apply it over the live object instead, which deletes nothing, "+
			"run the same command with %s=true", ref, problem.ShellQuote(string(failure.URN)), kube.EnvUpsert))
	}
	return cleared
}

// clear deletes a leftover that blocks a create, and reports whether the object's name is now free.
func (d *Deployment) clear(ctx context.Context, c *kube.Client, ref manifest.Ref) (bool, error) {
	subject := d.subject()
	subject.Previous = &d.Install.Names
	in, err := ownership.Observe(ctx, c, subject, ref)
	if err != nil || !in.IsLeftover(ref) {
		return err == nil && in.Objects[ref] == nil, err
	}
	if err = c.Delete(ctx, ref, in.Objects[ref].UID); err == nil {
		err = c.WaitGone(ctx, leftoverTimeout, ref)
	}
	return err == nil, err
}
