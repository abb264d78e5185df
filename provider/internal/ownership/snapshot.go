package ownership

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
)

// Live holds the metadata of objects that a cluster has.
type Live = map[manifest.Ref]*kube.Meta

// Snapshot is what a cluster has of an install at one moment.
type Snapshot struct {
	// Answered says that some read has passed, so the cluster exists. After a failed read it is all that is set.
	Answered bool
	// UID is that of kube-system, which tells one cluster from another whatever its address.
	UID     types.UID
	Host    string
	Records Records
	// Objects has all that the inputs or the record list, as far as it exists.
	Objects Live
	// TLSSecrets lists the Secrets of that type in the install's namespaces. Objects has them too.
	TLSSecrets []manifest.Ref
	// Running is the controller's Deployment, or nil.
	Running *appsv1.Deployment
	// Pods are its pods. They are read only while it is being deleted, or the component is being renamed.
	Pods []*corev1.Pod
}

// Observe reads an install, and the further objects that the caller names. After a failed read it
// returns no finding, so that nobody takes a gap for an absence.
func Observe(ctx context.Context, c *kube.Client, subject Subject, more ...manifest.Ref) (Install, error) {
	s := Snapshot{Answered: true, Host: c.Host(), Objects: Live{}}
	system := NamespaceRef(metav1.NamespaceSystem)
	named := slices.Concat(Refs(subject.Entries), more, []manifest.Ref{system, NamespaceRef(subject.Namespace), subject.IngressClassRef()})
	var secrets []*kube.Meta
	var answered atomic.Bool

	err := parallel.Each([]func() error{
		func() error { return s.ReadObjects(ctx, c, named) },
		func() (err error) {
			s.Records, err = ReadRecords(ctx, c)
			return err
		},
		func() (err error) {
			s.Running, err = kube.Get[appsv1.Deployment](ctx, c, subject.RunningNames().DeploymentRef())
			return err
		},
		func() (err error) {
			secrets, err = listTLSSecrets(ctx, c, subject.Namespace)
			return err
		},
	}, func(read func() error) error {
		err := read()
		answered.CompareAndSwap(false, err == nil)
		return err
	})
	if err == nil && s.Objects[system] == nil {
		err = fmt.Errorf("%s has no namespace kube-system, so it may not be an API server", c.Host())
	}
	if err == nil {
		s.UID = s.Objects[system].UID
		s.addSecrets(secrets)
		err = s.readRecorded(ctx, c, subject, named)
	}
	if err != nil {
		return Install{Snapshot: Snapshot{Answered: answered.Load()}}, c.Explain(ctx, err)
	}
	return Identify(subject, s), nil
}

// readRecorded reads what the record and the pods name, unless it was asked for already. For an
// install that is as its last `up` left it, that is nothing.
func (s *Snapshot) readRecorded(ctx context.Context, c *kube.Client, subject Subject, asked []manifest.Ref) (err error) {
	record := cmp.Or(s.Records.ByID(subject.ID), s.Records.Of(subject.Claim, subject.Names), &Record{Owners: []string{subject.Owner}})
	refs := Refs(record.Objects)
	for _, ref := range refs {
		// An install that never ran may have changed its namespace since it made a certificate.
		if ref.Kind == manifest.KindSecret && ref.Namespace != subject.Namespace {
			secrets, err := listTLSSecrets(ctx, c, ref.Namespace)
			if err != nil {
				return err
			}
			s.addSecrets(secrets)
		}
	}
	if s.Running != nil {
		refs = append(refs, MountedSecret(s.Running))
		if s.Running.DeletionTimestamp != nil || record.owner() != subject.Owner {
			s.Pods, err = c.PodsOf(ctx, s.Running)
		}
	}
	return cmp.Or(err, s.ReadObjects(ctx, c, slices.DeleteFunc(refs, func(ref manifest.Ref) bool { return slices.Contains(asked, ref) })))
}

// ReadObjects adds objects that the snapshot does not have yet.
func (s *Snapshot) ReadObjects(ctx context.Context, c *kube.Client, refs []manifest.Ref) error {
	wanted := map[manifest.Ref]bool{}
	for _, ref := range refs {
		// A ref with no name stands for a whole kind.
		if ref.Name != "" && s.Objects[ref] == nil {
			wanted[ref] = true
		}
	}
	live, err := kube.GetAll[kube.Meta](ctx, c, slices.Collect(maps.Keys(wanted)))
	maps.Copy(s.Objects, live)
	return err
}

func listTLSSecrets(ctx context.Context, c *kube.Client, namespace string) ([]*kube.Meta, error) {
	return kube.List[kube.Meta](ctx, c, manifest.CoreRef(manifest.KindSecret, namespace, ""), kube.Selector{Fields: "type=kubernetes.io/tls"})
}

func (s *Snapshot) addSecrets(secrets []*kube.Meta) {
	for _, secret := range secrets {
		ref := manifest.CoreRef(manifest.KindSecret, secret.Namespace, secret.Name)
		s.TLSSecrets, s.Objects[ref] = append(s.TLSSecrets, ref), secret
	}
}

// NamespaceRef identifies a namespace.
func NamespaceRef(name string) manifest.Ref {
	return manifest.CoreRef(manifest.KindNamespace, "", name)
}

// IngressClassRef identifies the class that the output ingressClassName names. It has no name if the controller has no class.
func (s Subject) IngressClassRef() manifest.Ref {
	return manifest.IngressClasses.Named("", s.IngressClass)
}

// MountedSecret identifies the Secret from which a Deployment's pods take their certificate.
func MountedSecret(running *appsv1.Deployment) manifest.Ref {
	return manifest.CoreRef(manifest.KindSecret, running.Namespace, manifest.PodSecret(running.Spec.Template.Spec))
}
