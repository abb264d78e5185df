package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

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

const (
	envTeardown = "AWSLBC_TEARDOWN"
	mostListed  = 20
)

// Teardown says what to do with objects that still need the controller when it is removed.
type Teardown struct {
	Policy         string `json:"policy"`
	TimeoutSeconds int    `json:"timeoutSeconds"`
}

// release returns once the controller may be removed. An object that is already terminating is
// waited for under every policy. A live one cannot be: Pulumi would delete it only after this gate.
func (c *cluster) release(ctx context.Context, in manifest.Install, t Teardown) error {
	policy := cmp.Or(os.Getenv(envTeardown), t.Policy)
	if !slices.Contains(Policies, policy) {
		return fmt.Errorf("%s: %q is not a policy; use one of %s", envTeardown, policy, strings.Join(Policies, ", "))
	}

	var live []manifest.Object
	err := c.poll(ctx, time.Duration(t.TimeoutSeconds)*time.Second, func() (string, error) {
		held, err := c.holders(ctx, in)
		if err != nil {
			return "", err
		}
		live = slices.DeleteFunc(slices.Clone(held), terminating)
		switch {
		case policy == PolicyFail && len(live) > 0:
			return "", fmt.Errorf("removing the controller now would leave the load balancers of these objects behind:%s\n"+
				"The controller is still running. Delete them and run the command again, or run it with %s=delete to "+
				"have them deleted, or with %[2]s=orphan to leave them. Those of this stack go first by themselves if "+
				"they use the ingressClassName output or dependsOn", listed(live), envTeardown)
		case policy == PolicyDelete:
			for _, o := range live {
				c.log.Info("deleting " + o.Ref().String())
				if err := c.remove(ctx, o); err != nil {
					return "", err
				}
			}
		case policy == PolicyOrphan:
			held = slices.DeleteFunc(held, func(o manifest.Object) bool { return !terminating(o) })
		}
		if len(held) == 0 {
			return "", nil
		}
		return "the controller to release:" + listed(held), nil
	})

	if errors.As(err, &timedOut{}) {
		if policy != PolicyOrphan {
			return fmt.Errorf("%w\nThe controller's log and the objects' events say why; deletion protection and missing "+
				"IAM permissions are the usual causes. Run the command again, or with %s=orphan to leave them", err, envTeardown)
		}
		c.log.Warn(err.Error())
		err = nil
	}
	if err == nil && len(live) > 0 {
		c.log.Warn("these objects keep their finalizers and load balancers, with no controller:" + listed(live))
	}
	return err
}

func listed(objects []manifest.Object) string {
	var text strings.Builder
	for _, o := range objects[:min(len(objects), mostListed)] {
		text.WriteString("\n  " + o.Ref().String())
	}
	if more := len(objects) - mostListed; more > 0 {
		fmt.Fprintf(&text, "\n  and %d more", more)
	}
	return text.String()
}
