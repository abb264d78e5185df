package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

const (
	// answersInARow allows for several API servers, each of which learns of the webhooks by itself.
	answersInARow = 3
	// distrustPatience is how long a certificate error may be a stale cache.
	distrustPatience = 30 * time.Second
	// annotationGate names the gate that guards an install. One that was replaced, as by `up --replace`,
	// finds another's name at its delete and must not take that for a teardown.
	annotationGate = "awslbc/admission-gate"
)

// admission waits until the webhook answers. At teardown it waits until the controller has
// released its load balancers.
type admission struct{}

type admissionSubject struct {
	manifest.Install
	Teardown Teardown `json:"teardown"`
}

func (admission) Pass(ctx context.Context, call Call) (*Outputs, error) {
	return waitOnCluster(ctx, call, func(c *cluster, s admissionSubject) error {
		for _, ref := range s.Webhooks {
			err := c.edit(ctx, ref, func(config manifest.Object) (bool, error) {
				changed := config.Annotation(annotationGate) != call.ID
				config.Annotate(annotationGate, call.ID)
				return changed, nil
			})
			if err != nil {
				return err
			}
		}
		hook, err := c.probedWebhook(ctx, s.Webhooks)
		if hook == "" {
			if err == nil {
				c.log.Warn("no webhook validates IngressClassParams, so admission was not checked")
			}
			return err
		}
		start, answers := time.Now(), 0
		err = c.poll(ctx, call.Settings.readyTimeout(), func() (string, error) {
			pending, err := c.probe(ctx, hook)
			if answers++; pending != "" {
				answers = 0
			}
			switch {
			case err != nil || answers == answersInARow:
				return "", err
			case strings.Contains(pending, "x509:") && time.Since(start) > distrustPatience:
				return "", fmt.Errorf("the API server does not accept the webhook's certificate: %s\n"+
					"Run `pulumi up --refresh` to restore the Secret and the caBundles", pending)
			}
			return strings.TrimSuffix("the webhook to answer: "+pending, ": "), nil
		})
		if errors.As(err, &timedOut{}) {
			return fmt.Errorf("%w\nThe control plane must reach the pods on the webhook's port, 9443 by default: check the "+
				"nodes' security group, and set values.hostNetwork if the pods have no VPC addresses", err)
		}
		return err
	})
}

// probedWebhook names the webhook that validates IngressClassParams.
func (c *cluster) probedWebhook(ctx context.Context, refs []manifest.Ref) (string, error) {
	configs, err := c.existing(ctx, refs)
	for _, config := range configs {
		for _, hook := range config.Items("webhooks") {
			if slices.Contains(hook.Texts("rules", 0, "resources"), "ingressclassparams") {
				return hook.Text("name"), err
			}
		}
	}
	return "", err
}

// probe dry-runs an object that only the webhook knows to be invalid, and says why the webhook did
// not deny it. An accepted request would prove nothing.
func (c *cluster) probe(ctx context.Context, hook string) (pending string, err error) {
	o := manifest.Object{
		"apiVersion": "elbv2.k8s.aws/v1beta1",
		"kind":       "IngressClassParams",
		"metadata":   map[string]any{"generateName": "awslbc-probe-"},
		"spec":       map[string]any{"inboundCIDRs": []any{"not-a-cidr"}},
	}
	err = c.do(ctx, "probing the webhook", func() error {
		_, err := c.resource(o.Ref()).Create(ctx, &unstructured.Unstructured{Object: o}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		switch {
		case err == nil:
			pending = "the API server does not call it yet"
		case strings.Contains(err.Error(), fmt.Sprintf("admission webhook %q denied", hook)):
		case strings.Contains(err.Error(), "failed calling webhook"):
			pending = err.Error()
		default:
			return err
		}
		return nil
	})
	return pending, err
}

func (admission) Leave(ctx context.Context, call Call) error {
	return leaveCluster(ctx, call, func(c *cluster, s admissionSubject) error {
		configs, err := c.existing(ctx, s.Webhooks)
		superseded := slices.ContainsFunc(configs, func(config manifest.Object) bool {
			return cmp.Or(config.Annotation(annotationGate), call.ID) != call.ID
		})
		if err != nil || superseded {
			return err
		}
		return c.release(ctx, s.Install, s.Teardown)
	})
}
