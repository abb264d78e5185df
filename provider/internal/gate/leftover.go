package gate

import (
	"context"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

const (
	// justMade allows for a few retries and for clocks that differ.
	justMade        = 5 * time.Minute
	leftoverTimeout = time.Minute
)

// ClearLeftover deletes an object that awslbc made but Pulumi never recorded, because the reply was
// lost or the run was killed, so that its create can be tried again. From 4.29 the Kubernetes
// provider cannot create over it. It returns false for an object that something may rely on.
func ClearLeftover(ctx context.Context, connection Connection, log Logger, ref manifest.Ref, webhooks []manifest.Ref, replyLost bool) (bool, error) {
	c, err := connect(connection, false, log)
	if err != nil {
		return false, err
	}
	o, err := c.get(ctx, ref)
	if o == nil || !ours(o) {
		return o == nil && err == nil, err
	}
	// A Secret's name is a hash of its content and pods keep their mount; missing webhooks refuse nothing.
	harmless := ref.Kind == manifest.KindSecret || ref.IsWebhook() ||
		replyLost && since(o, "metadata", "creationTimestamp") < justMade
	if !harmless {
		// Webhooks go last, so without them the install never finished.
		registered, err := c.existing(ctx, webhooks)
		if err != nil || len(registered) > 0 || ref.Kind == manifest.KindNamespace {
			return false, err
		}
	}
	if err := c.remove(ctx, o); err != nil {
		return false, err
	}
	err = c.poll(ctx, leftoverTimeout, func() (string, error) {
		if o, err := c.get(ctx, ref); o == nil {
			return "", err
		}
		return "the deletion of " + ref.String(), nil
	})
	return err == nil, err
}
