package teardown

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// The teardown policies.
const (
	PolicyFail   = "fail"
	PolicyDelete = "delete"
	PolicyOrphan = "orphan"
)

// Policies lists the teardown policies.
var Policies = []string{PolicyFail, PolicyDelete, PolicyOrphan}

// EnvPolicy overrides the policy for one run.
const EnvPolicy = "AWSLBC_TEARDOWN"

// Settings say what to do with objects that still need the controller when it is removed.
type Settings struct {
	Policy         string `json:"policy"`
	TimeoutSeconds int64  `json:"timeoutSeconds"`
}

// A verdict is what a policy makes of the objects that hold finalizers now.
type verdict struct {
	blocking, orphaned, awaited []manifest.Ref
	doomed                      []*holder
}

// judge waits for an object that is already terminating under every policy. A live one cannot be
// waited for: Pulumi would delete it only after this gate.
func judge(policy string, in manifest.Install, held []*holder) (v verdict) {
	// Each step's finalizers need the objects of the later steps to be whole.
	step := math.MaxInt
	for _, o := range held {
		step = min(step, gatewayapi.DeletionStep(o.ref.Kind))
	}
	for _, o := range held {
		due := gatewayapi.DeletionStep(o.ref.Kind) == step
		switch {
		case o.DeletionTimestamp != nil:
			v.awaited = append(v.awaited, o.ref)
		case policy == PolicyDelete || o.ownClass(in) && due:
			if v.awaited = append(v.awaited, o.ref); due {
				v.doomed = append(v.doomed, o)
			}
		case policy == PolicyOrphan:
			v.orphaned = append(v.orphaned, o.ref)
		case !o.ownClass(in):
			v.blocking = append(v.blocking, o.ref)
		}
	}
	return v
}

// Release returns once the controller may be removed.
func Release(ctx context.Context, c *kube.Client, in manifest.Install, s Settings) error {
	policy := cmp.Or(os.Getenv(EnvPolicy), s.Policy)
	if !slices.Contains(Policies, policy) {
		return fmt.Errorf("%s: %q is not a policy; use one of %s", EnvPolicy, policy, strings.Join(Policies, ", "))
	}
	kinds, err := heldKinds(ctx, c)
	if err != nil {
		return err
	}

	var v verdict
	err = c.Wait(ctx, time.Duration(s.TimeoutSeconds)*time.Second, func() (string, error) {
		held, err := holders(ctx, c, in, kinds)
		if err != nil {
			return "", err
		}
		if v = judge(policy, in, held); len(v.blocking) > 0 {
			return "", fmt.Errorf("removing the controller from %s now would leave the load balancers of these objects behind:%s\n"+
				"The controller is still running. Delete them and run the command again, or run it with %s=delete to "+
				"have them deleted, or with %[3]s=orphan to leave them. Those of this stack go first by themselves if "+
				"they use the ingressClassName output or dependsOn", c.Host(), manifest.Listed(v.blocking), EnvPolicy)
		}
		for _, o := range v.doomed {
			c.Log.Info("deleting " + o.ref.String())
			if err := c.Delete(ctx, o.ref, o.UID); err != nil {
				return "", err
			}
		}
		if len(v.awaited) == 0 {
			return "", nil
		}
		return "the controller to release:" + manifest.Listed(v.awaited), nil
	})

	if kube.TimedOut(err) {
		if policy != PolicyOrphan {
			return fmt.Errorf("%w\nThe controller's log and the objects' events say why; deletion protection and missing "+
				"IAM permissions are the usual causes. Run the command again, or with %s=orphan to leave them", err, EnvPolicy)
		}
		c.Log.Warn(err.Error())
		err = nil
	}
	if err == nil && len(v.orphaned) > 0 {
		c.Log.Warn("these objects keep their finalizers and load balancers, with no controller:" + manifest.Listed(v.orphaned))
	}
	return err
}
