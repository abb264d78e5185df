package teardown

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown/holders"
)

// A cluster's load balancers share a security group, which blocks the deletion of the VPC if it stays.
// The controller deletes it at the end of an Ingress's reconcile, if no object needs it then, and only if
// that process has used it. Objects that are deleted side by side each see the others, and a pod that
// started later has never used it.
//
// So a teardown gives the controller one last Ingress, the trigger. It asks for a redirect to a port
// that it does not have. The controller finds that mistake after it has looked the group up, and before it
// makes a load balancer. When the trigger is deleted, the controller deletes the group.

// groupTimeout outlasts the two minutes for which the controller retries a group that AWS says is in use.
const groupTimeout = 3 * time.Minute

// deleteSharedGroup has the controller delete that group, and names the group in a warning unless it has.
// No webhook of the controller's may be left, since one could refuse the trigger.
func deleteSharedGroup(ctx context.Context, c *kube.Client, terms holders.Terms) error {
	name, running := lbc.SharedGroupPrefix+"*", terms.Running
	if running != nil {
		clusterName := holders.ClusterNameOf(running)
		sharesIt := func(other *appsv1.Deployment) bool { return holders.ClusterNameOf(other) == clusterName }
		if !lbc.MakesSharedGroup(manifest.PodFlags(running.Spec.Template.Spec)) || slices.ContainsFunc(terms.Others, sharesIt) {
			return nil
		}
		name = lbc.SharedGroupName(clusterName)
	}
	t := trigger{Client: c, Terms: terms, deadline: time.Now().Add(min(groupTimeout, cmp.Or(terms.Timeout(), groupTimeout)))}
	failure := t.deleteGroup(ctx)
	if failure != nil && ctx.Err() == nil {
		c.Log.Warn(fmt.Sprintf("if the controller has made the security group %s, that stays in AWS, where it blocks the deletion "+
			"of the VPC. Delete it once no load balancer uses it. Its deletion was not confirmed: %v", name, failure))
	}
	if running == nil {
		return nil
	}
	return errors.Join(ctx.Err(), t.discard(context.WithoutCancel(ctx)))
}

type trigger struct {
	*kube.Client
	holders.Terms
	deadline time.Time
}

func (t trigger) ref() manifest.Ref {
	namespace := cmp.Or(t.WatchNamespace, t.Running.Namespace)
	return manifest.Ref{APIVersion: "networking.k8s.io/v1", Kind: "Ingress", Namespace: namespace, Name: holders.TriggerName}
}

// deleteGroup returns nil only if the controller has said that the group is gone.
func (t trigger) deleteGroup(ctx context.Context) error {
	if !t.HasReadyPod() {
		return errors.New("no pod of the controller is ready")
	}
	reader, err := holders.NewReader(ctx, t.Client, t.Scope, func(kind string) bool { return !gatewayapi.IsConfiguration(kind) })
	if err != nil {
		return err
	}
	switch found, err := reader.Read(ctx); {
	case err != nil:
		return err
	case len(found.InAWS) > 0:
		return errors.New("the load balancers of these objects may still use it:" + manifest.Listed(found.InAWS))
	}
	// The controller looks for subnets before the group, and a VPC may have them for only one scheme.
	for _, scheme := range []string{lbc.Internal, lbc.InternetFacing} {
		if deleted, err := t.createAndDelete(ctx, scheme); deleted || err != nil {
			return err
		}
	}
	return errors.New("the controller's log does not show it")
}

func (t trigger) createAndDelete(ctx context.Context, scheme string) (groupDeleted bool, err error) {
	if err := t.discard(ctx); err != nil {
		return false, err
	}
	if _, err := t.Create(ctx, t.ref(), t.ingress(scheme)); err != nil {
		return false, err
	}
	made, err := kube.Get[kube.Meta](ctx, t.Client, t.ref())
	if made == nil || !holders.IsTrigger(made) {
		return false, cmp.Or(err, fmt.Errorf("awslbc asks for the deletion through %s, which is missing or is someone else's", t.ref()))
	}
	if err := t.awaitAttempt(ctx, made); err != nil {
		return false, err
	}
	if err := t.Delete(ctx, t.ref(), made.UID); err != nil {
		return false, err
	}
	if err := t.WaitGone(ctx, time.Until(t.deadline).Round(time.Second), t.ref()); err != nil {
		return false, err
	}
	return t.loggedDeletion(ctx, made.CreationTimestamp.Time)
}

// ingress names its class by the annotation, so that no IngressClassParams can put it in a group or fix its mistake.
// It has the Deployment's labels for the sake of admission policies.
func (t trigger) ingress(scheme string) manifest.Object {
	ref := t.ref()
	o := manifest.Object{"apiVersion": ref.APIVersion, "kind": ref.Kind, "metadata": map[string]any{"name": ref.Name, "labels": t.Running.Labels}}
	o.Annotate(manifest.AnnotationFieldManager, manifest.FieldManager)
	o.Annotate(lbc.AnnotationIngressClass, cmp.Or(t.IngressClass, lbc.DefaultIngressClass))
	o.Annotate("alb.ingress.kubernetes.io/scheme", scheme)
	o.Annotate("alb.ingress.kubernetes.io/ssl-redirect", "1")
	o.Set(map[string]any{"name": ref.Name, "port": map[string]any{"number": 80}}, "spec", "defaultBackend", "service")
	return o
}

// awaitAttempt returns once the controller has got as far with the trigger as it can. It fails if AWS denies the controller.
func (t trigger) awaitAttempt(ctx context.Context, made *kube.Meta) error {
	return t.Wait(ctx, time.Until(t.deadline).Round(time.Second), func() (string, error) {
		own := kube.Selector{Fields: "involvedObject.uid=" + string(made.UID) + ",source=ingress"}
		events, err := kube.List[corev1.Event](ctx, t.Client, manifest.CoreRef("Event", made.Namespace, ""), own)
		pending := "the controller to reconcile " + t.ref().String()
		for _, event := range events {
			switch failedCall, transient := lbc.FailedCall(event.Message); {
			case transient:
				pending = "AWS to answer the controller: " + event.Message
			case failedCall:
				return "", errors.New(event.Message)
			case !strings.Contains(event.Reason, "Finalizer"):
				return "", nil
			}
		}
		return pending, err
	})
}

func (t trigger) loggedDeletion(ctx context.Context, since time.Time) (bool, error) {
	pods, err := t.PodsOf(ctx, t.Running)
	for _, pod := range pods {
		if pod.Status.Phase != corev1.PodRunning {
			continue
		}
		log, logErr := t.PodLogSince(ctx, pod, manifest.PodContainer(pod.Spec).Name, since)
		if lbc.DeletedSharedGroup(log) {
			return true, nil
		}
		if logErr != nil {
			err = fmt.Errorf("the controller's log cannot be read: %w", logErr)
		}
	}
	return false, err
}

// discard removes the trigger without waiting for the controller, which has made no load balancer for it.
func (t trigger) discard(ctx context.Context) error {
	left, err := kube.Get[kube.Meta](ctx, t.Client, t.ref())
	if left == nil || !holders.IsTrigger(left) {
		return err
	}
	if err := t.Delete(ctx, t.ref(), left.UID); err != nil {
		return err
	}
	return dropFinalizers(ctx, t.Client, t.ref())
}
