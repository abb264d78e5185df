package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
)

// predict lists the cluster's objects only if the change can affect a load balancer.
func (s situation) predict(ctx context.Context, c *kube.Client) (risk.Report, error) {
	after := s.outcome()
	compared := risk.Compare(s.present().Settings, s.acting(), after.Settings, after.ClusterName)
	if compared == nil {
		return risk.Report{}, nil
	}
	// The kinds are listed side by side, and the prediction takes one object at a time.
	var mutex sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for _, listing := range compared.Listings() {
		group.Go(func() error {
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
	}
	if err := group.Wait(); err != nil {
		return risk.Report{}, err
	}
	return compared.Report(), nil
}

// acting says whether the Deployment's template is what the load balancers follow. Halfway through
// a rollout, either template may be.
func (s situation) acting() risk.Pods {
	switch d := s.cluster.Running; {
	case d == nil:
		return risk.Absent
	case d.Status.AvailableReplicas == 0, d.Status.ObservedGeneration < d.Generation, d.Status.UpdatedReplicas < d.Status.Replicas:
		return risk.Idle
	}
	return risk.Serving
}

func (s situation) checkBalancers() error {
	if len(s.cluster.AtRisk.Findings) == 0 || allows(s.Request, s.cluster, risk.Consent) {
		return nil
	}
	return fmt.Errorf("%s\n%s Keep the settings that they were made with, or pin those on these objects. %s",
		s.cluster.AtRisk, s.unharmed(), s.Allow.advice(risk.Consent))
}

// unharmed says what a refusal leaves. A step's own may come after harmless writes.
func (s situation) unharmed() string {
	if s.Command == Write && !s.Preview {
		return "The run has stopped before that."
	}
	return "Nothing has changed."
}
