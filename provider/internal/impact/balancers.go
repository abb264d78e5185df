package impact

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/allow"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
)

// predict lists the cluster's objects only if the change can affect a load balancer.
func (change Change) predict(ctx context.Context, c *kube.Client) (risk.Report, error) {
	compared := risk.Compare(change.Before.Settings, change.actingPods(), change.After.Settings, change.After.ClusterName)
	if compared == nil {
		return risk.Report{}, nil
	}
	// The kinds are listed side by side, and the prediction takes one object at a time.
	var mutex sync.Mutex
	err := parallel.Each(compared.Listings(), func(listing risk.Listing) error {
		var decodeErr error
		err := kube.EachServed(ctx, c, listing.APIVersion, listing.Kind.Kind, func(o *json.RawMessage) {
			mutex.Lock()
			defer mutex.Unlock()
			if decodeErr == nil {
				decodeErr = listing.Add(func(into any) error { return json.Unmarshal(*o, into) })
			}
		})
		return errors.Join(err, decodeErr)
	})
	if err != nil {
		return risk.Report{}, err
	}
	return compared.Report(), nil
}

// actingPods says whether the Deployment's template is what the load balancers follow. Halfway through
// a rollout, the leader may be a pod of the old template or of the new one.
func (change Change) actingPods() risk.Pods {
	switch d := change.Install.Running; {
	case d == nil:
		return risk.Absent
	case d.Status.AvailableReplicas == 0, d.Status.ObservedGeneration < d.Generation, d.Status.UpdatedReplicas < d.Status.Replicas:
		return risk.Idle
	}
	return risk.Serving
}

func (a Assessment) checkBalancers() error {
	if len(a.atRisk.Findings) == 0 || a.Allowed.Allows(allow.Replacement) {
		return nil
	}
	unharmed := "Nothing has changed."
	if a.Begun {
		unharmed = "The run has stopped before that."
	}
	return fmt.Errorf("%s\n%s Keep the settings that they were made with, or pin those on these objects. %s",
		a.atRisk, unharmed, a.Allowed.Advice(allow.Replacement))
}
