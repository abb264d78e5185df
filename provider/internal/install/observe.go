package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/helm"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Live holds the objects that a cluster has.
type Live = map[manifest.Ref]*kube.Meta

// Snapshot is a cluster at one moment, as far as a command needs to know it.
type Snapshot struct {
	// Err is set if a read failed. No finding is then kept, so that no gap is taken for an absence.
	Err error
	// Answered says that some read has passed, so the cluster exists.
	Answered bool

	// UID is that of kube-system, which tells one cluster from another whatever its address.
	UID     types.UID
	Host    string
	Now     time.Time
	Records Records
	// Objects has the metadata of all that the inputs, the record or Helm's release list, where it exists.
	Objects Live
	// TLSSecrets lists those of the install's namespaces. Objects has them too.
	TLSSecrets []manifest.Ref
	// Running is the controller's Deployment, or nil.
	Running *appsv1.Deployment
	// Pods are its pods, for Write, or if it is being deleted or the component is being renamed.
	Pods []*corev1.Pod
	// Others are the Deployments of the cluster's other controllers.
	Others []*appsv1.Deployment
	// Helm and Flux are read for an adoption. Flux is the HelmRelease that made the Deployment, or nil.
	Helm helm.Release
	Flux manifest.Object
	Impact
}

// Observe reads the cluster: first all that the request names, in parallel, then what those answers
// name, and last the objects that the change may affect.
func Observe(ctx context.Context, c *kube.Client, req Request) Snapshot {
	o := observer{Client: c, req: req, snapshot: Snapshot{Answered: true, Host: c.Host(), Now: time.Now(), Objects: Live{}}}
	first := []read{o.clusterUID, o.records, o.namedObjects, o.running}
	second := []read{o.listedObjects}
	var third []read
	switch req.Command {
	case Register:
		second = []read{o.beforeRename}
	case Depart:
		second = append(second, o.loadBalancers)
	case Write:
		first = append(first, o.webhooks, o.classes)
		second = append(second, o.certificates, o.nodes)
		if !req.Judged {
			first = append(first, o.params, o.others, o.gateways)
			third = []read{o.stranded, o.atRisk}
		}
	case Up:
		first = append(first, o.version, o.webhooks, o.classes, o.params, o.others, o.issuer, o.gateways)
		second = append(second, o.stuckPods, o.flux, o.podIdentity)
		third = []read{o.stranded, o.atRisk}
		// Only a new install can have mistaken the names of the controller that the cluster runs.
		if req.Was == nil {
			second = append(second, o.stranger)
		}
	case Finish:
		first = append(first, o.tlsSecrets)
		second = append(second, o.adoptedHelm)
	case Abort, Destroy:
		first = append(first, o.tlsSecrets, o.others)
	}
	if req.Adopt && third != nil {
		// The change includes what the adoption will prune.
		first = append(first, o.helm, o.tlsSecrets)
	}

	var answered atomic.Bool
	for _, reads := range [][]read{first, second, third} {
		o.soFar = situationOf(req, o.snapshot)
		group, groupCtx := errgroup.WithContext(ctx)
		for _, read := range reads {
			group.Go(func() error {
				err := read(groupCtx)
				answered.CompareAndSwap(false, err == nil)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return Snapshot{Err: c.Explain(ctx, err), Answered: answered.Load()}
		}
	}
	return o.snapshot
}

// A read fills in its own part of the snapshot.
type read func(context.Context) error

type observer struct {
	*kube.Client
	req      Request
	snapshot Snapshot
	// soFar is what the earlier rounds of reads have found.
	soFar situation
	// mutex guards snapshot.Objects, the one part that several reads fill in.
	mutex sync.Mutex
}

func (o *observer) clusterUID(ctx context.Context) error {
	system, err := kube.Get[kube.Meta](ctx, o.Client, namespaceRef(metav1.NamespaceSystem))
	if system == nil {
		return cmp.Or(err, fmt.Errorf("%s has no namespace kube-system, so it may not be an API server", o.Host()))
	}
	o.snapshot.UID = system.UID
	return nil
}

func namespaceRef(name string) manifest.Ref {
	return manifest.CoreRef(manifest.KindNamespace, "", name)
}

func (o *observer) records(ctx context.Context) (err error) {
	o.snapshot.Records, err = ReadRecords(ctx, o.Client)
	return err
}

func (o *observer) running(ctx context.Context) (err error) {
	o.snapshot.Running, err = kube.Get[appsv1.Deployment](ctx, o.Client, o.req.was().DeploymentRef())
	return err
}

// named lists the objects that the request itself names.
func (o *observer) named() []manifest.Ref {
	refs := Refs(o.req.Claim.Entries)
	switch o.req.Command {
	case Register, Compare, Up:
		refs = append(refs, o.req.foundation()...)
		if class := o.req.ingressClassRef(); class.Name != "" && !slices.Contains(refs, class) {
			refs = append(refs, class)
		}
	case Recreate:
		refs = append(refs, o.req.Blocker)
	case Abort, Destroy:
		refs = append(refs, CanaryRef(o.req.Install.Names), leaseRef(o.req.Install.Namespace))
	}
	return refs
}

// foundation lists what the objects are made in or of.
func (change Change) foundation() []manifest.Ref {
	refs := []manifest.Ref{namespaceRef(change.Install.Namespace)}
	for _, definition := range change.CRDs {
		refs = append(refs, manifest.CRDRef(definition.Name))
	}
	return refs
}

func (o *observer) namedObjects(ctx context.Context) error { return o.objects(ctx, o.named()) }

// listedObjects reads what the record, Helm's release and the pods name, and the request does not.
func (o *observer) listedObjects(ctx context.Context) error {
	refs := o.snapshot.Helm.Refs()
	if record := o.snapshot.Records.ByID(o.req.ID); record != nil {
		refs = append(refs, Refs(record.Objects)...)
		for _, e := range record.Objects {
			// An install that never ran may have changed its namespace since it made a certificate.
			if e.Kind == manifest.KindSecret && e.Namespace != o.req.Install.Namespace {
				if err := o.tlsSecretsIn(ctx, e.Namespace); err != nil {
					return err
				}
			}
		}
	}
	if running := o.snapshot.Running; running != nil && o.req.Command == Finish {
		refs = append(refs, mountedSecret(running))
	}
	known := slices.Concat(o.named(), o.snapshot.TLSSecrets)
	return o.objects(ctx, slices.DeleteFunc(refs, func(ref manifest.Ref) bool { return slices.Contains(known, ref) }))
}

func (o *observer) objects(ctx context.Context, refs []manifest.Ref) error {
	live, err := kube.GetAll[kube.Meta](ctx, o.Client, refs)
	o.add(live)
	return err
}

func (o *observer) add(live Live) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	maps.Copy(o.snapshot.Objects, live)
}

func (o *observer) tlsSecrets(ctx context.Context) error {
	return o.tlsSecretsIn(ctx, o.req.Install.Namespace)
}

func (o *observer) tlsSecretsIn(ctx context.Context, namespace string) error {
	secrets := manifest.CoreRef(manifest.KindSecret, namespace, "")
	return kube.Each(ctx, o.Client, secrets, kube.Selector{Fields: "type=kubernetes.io/tls"}, func(secret *kube.Meta) {
		ref := secrets.Named(secret.Namespace, secret.Name)
		o.snapshot.TLSSecrets = append(o.snapshot.TLSSecrets, ref)
		o.add(Live{ref: secret})
	})
}

func (o *observer) others(ctx context.Context) (err error) {
	o.snapshot.Others, err = o.Controllers(ctx, o.req.was().DeploymentRef())
	return err
}

func (o *observer) helm(ctx context.Context) (err error) {
	o.snapshot.Helm, err = helm.Read(ctx, o.Client, o.req.Install.Names)
	return err
}

// adoptedHelm reads Helm's records for the `up` that finishes an adoption, which need not have adopt.
func (o *observer) adoptedHelm(ctx context.Context) error {
	if record := o.snapshot.Records.ByID(o.req.ID); record == nil || !record.Adopting {
		return nil
	}
	release, err := helm.Read(ctx, o.Client, o.req.Install.Names)
	o.snapshot.Helm.Records = release.Records
	return err
}

func (o *observer) flux(ctx context.Context) error {
	running := o.snapshot.Running
	if running == nil || running.Labels[labelFluxName] == "" {
		return nil
	}
	kind, served, err := o.Served(ctx, "helm.toolkit.fluxcd.io/v2", "HelmRelease")
	if !served {
		return err
	}
	release, err := kube.Get[manifest.Object](ctx, o.Client, kind.Named(running.Labels[labelFluxNamespace], running.Labels[labelFluxName]))
	if release != nil {
		o.snapshot.Flux = *release
	}
	return err
}

func (o *observer) stuckPods(ctx context.Context) error {
	if running := o.snapshot.Running; running == nil || running.DeletionTimestamp == nil {
		return nil
	}
	return o.pods(ctx)
}

// beforeRename reads what shows an unfinished replacement.
func (o *observer) beforeRename(ctx context.Context) error {
	record := o.snapshot.Records.Of(o.req.Claim, o.req.Install.Names)
	if record == nil || record.owner() == o.req.Claim.Owner || o.snapshot.Running == nil {
		return nil
	}
	return errors.Join(o.tlsSecrets(ctx), o.pods(ctx))
}

func (o *observer) pods(ctx context.Context) (err error) {
	o.snapshot.Pods, err = o.PodsOf(ctx, o.snapshot.Running)
	return err
}
