package teardown

import (
	"context"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/rollout"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

const stopTimeout = 90 * time.Second

// deletable says whether the live object is the entry's to delete. A namespace never is, since
// that would delete all that anyone has put in it.
func deletable(e ownership.Entry, o *kube.Meta) bool {
	if e.Kind == manifest.KindNamespace {
		return false
	}
	return (manifest.Ours(o) || e.UID != "" && o.UID == e.UID) && o.Annotations[manifest.AnnotationPolicy] != "keep"
}

// remove deletes the entries' objects, the phases backwards. staying is the install that goes on
// running, or nil at a teardown.
func remove(ctx context.Context, c *kube.Client, entries []ownership.Entry, staying *manifest.Install) error {
	live, err := kube.GetAll[kube.Meta](ctx, c, ownership.Refs(entries))
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(slices.Clone(entries), func(e ownership.Entry) bool {
		// With no controller, an orphaned Gateway's class would stay terminating for good.
		return live[e.Ref] == nil || !deletable(e, live[e.Ref]) || staying == nil && slices.ContainsFunc(live[e.Ref].Finalizers, isFinalizer)
	})
	slices.SortStableFunc(entries, func(a, b ownership.Entry) int { return int(b.Phase() - a.Phase()) })
	for i, e := range entries {
		if e.Shared {
			// Applying no fields gives up those that awslbc has set.
			err = c.Apply(ctx, e.Ref, kube.Meta{TypeMeta: metav1.TypeMeta{APIVersion: e.APIVersion, Kind: e.Kind}, ObjectMeta: metav1.ObjectMeta{Name: e.Name}})
		} else {
			err = c.Delete(ctx, e.Ref, live[e.Ref].UID)
		}
		switch lastOfPhase := i+1 == len(entries) || entries[i+1].Phase() != e.Phase(); {
		case err != nil:
		case e.Phase() == manifest.PhaseWebhooks && lastOfPhase:
			err = retry.Sleep(ctx, kube.NewsLag)
		case e.Kind == manifest.KindDeployment && staying != nil:
			err = patient(c, rollout.AwaitRetired(ctx, c, *staying, e.Ref, stopTimeout))
		case e.Kind == manifest.KindDeployment:
			// The pods need their permissions until they have stopped.
			err = awaitGone(ctx, c, e.Ref)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func awaitGone(ctx context.Context, c *kube.Client, ref manifest.Ref) error {
	return patient(c, c.WaitGone(ctx, stopTimeout, ref))
}

func patient(c *kube.Client, err error) error {
	if kube.TimedOut(err) {
		c.Log.Warn(err.Error() + "; going on, since a lost node or a finalizer may hold it for good")
		return nil
	}
	return err
}

// withSecrets adds the Secret of each certificate that the entries' install has had. Their names
// are the chart's with a hash.
func withSecrets(ctx context.Context, c *kube.Client, entries []ownership.Entry) ([]ownership.Entry, error) {
	all := slices.Clone(entries)
	for _, e := range entries {
		if e.Kind != manifest.KindSecret {
			continue
		}
		err := kube.Each(ctx, c, e.Named(e.Namespace, ""), kube.Selector{Fields: "type=kubernetes.io/tls"}, func(o *kube.Meta) {
			if hash, ok := strings.CutPrefix(o.Name, e.Name+"-"); ok && len(hash) == len(manifest.Digest()) && !strings.Contains(hash, "-") {
				all = append(all, ownership.Entry{Ref: e.Named(o.Namespace, o.Name)})
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Prune deletes what the record lists and a working install no longer wants, old certificates too.
func Prune(ctx context.Context, c *kube.Client, in manifest.Install, record *ownership.Record, wanted []ownership.Entry, running *appsv1.Deployment) error {
	entries, err := withSecrets(ctx, c, record.Objects)
	if err != nil {
		return err
	}
	pod := running.Spec.Template.Spec
	return remove(ctx, c, slices.DeleteFunc(entries, func(e ownership.Entry) bool {
		switch {
		case e.Same(manifest.CoreRef(manifest.KindSecret, running.Namespace, manifest.PodSecret(pod))):
			return true
		case e.Same(manifest.CoreRef(manifest.KindServiceAccount, running.Namespace, pod.ServiceAccountName)) && !e.Shared:
			// The program has left it to someone else, and the pods still need it.
			return true
		}
		return !e.Same(record.SecretRef()) && slices.ContainsFunc(wanted, func(w ownership.Entry) bool { return w.Same(e.Ref) })
	}), &in)
}
