package deploy

import (
	"sync"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/utilities"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// WakeProvider has the engine start the default Kubernetes provider, and returns
// a function that waits for that. The engine would start it only for the first object, which comes
// after the preflight gate, and the start takes as long as all that goes before.
//
// Any call will do, so this one decodes no text. A failure is for the objects to report.
func WakeProvider(ctx *pulumi.Context, reached func() bool) (wait func()) {
	var call sync.WaitGroup
	call.Go(func() {
		// The provider decides once, at its start, that a cluster is unreachable. An `up` outwaits an
		// outage, so there it starts only when the API server has been reached.
		if ctx.DryRun() || reached() {
			var reply map[string]any
			_ = ctx.Invoke("kubernetes:yaml:decode", map[string]any{"text": ""}, &reply, utilities.PkgInvokeDefaultOpts(nil)...)
		}
	})
	return call.Wait
}
