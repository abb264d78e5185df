package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/crd"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// A CRD's schema would be most of the stack's state, so these two gates apply CRDs and keep only
// names, versions and digests. They never delete one: that would delete its objects.
var (
	// CRD applies one of the chart's.
	CRD = Kind[CRDArgs]{
		Type: "awslbc:gate:Crd", keeps: true, previews: true,
		pass: passCRD, reruns: crdReruns, compare: compareCRD, refresh: drifted,
		reasons: reasons{onChange: "applies the chart's CRD, unless the cluster's is newer", onDrift: "restores the CRD"},
	}
	// GatewayAPI applies those of the Gateway API.
	GatewayAPI = Kind[GatewayAPIArgs]{
		Type: "awslbc:gate:GatewayApi", Suffix: "gateway-api", keeps: true, previews: true,
		pass: passGatewayAPI, compare: compareGatewayAPI, refresh: drifted,
		reasons: reasons{onChange: "applies the Gateway API's CRDs, but for those that the cluster has newer", onDrift: "restores the CRDs"},
	}
)

const establishTimeout = time.Minute

// CRDArgs stand for a definition.
type CRDArgs struct {
	manifest.CRD
	Digest string `json:"digest"`
}

// GatewayAPIArgs stand for a set of definitions, and for the version of the controller that needs them.
type GatewayAPIArgs struct {
	gatewayapi.Source
	Controller string `json:"controller"`
}

// CRDSettings decide between one of the chart's CRDs and the cluster's.
type CRDSettings struct {
	Release crd.Release `json:"release"`
	// Deployment is the controller's. Its release stands for that of a CRD which does not say its own.
	Deployment manifest.Ref `json:"deployment"`
	// Downgrade says that the user has allowed older CRDs over newer ones in this run.
	Downgrade bool `json:"downgrade,omitempty"`
}

// definitions holds the chart's CRDs by digest. They are too large for state, and the gates run in the component's process.
var definitions sync.Map

// Define hands a definition to the gate that will get the returned arguments.
func Define(o manifest.Object) CRDArgs {
	args := CRDArgs{manifest.DescribeCRD(o), manifest.Digest(o)}
	definitions.Store(args.Digest, o)
	return args
}

func crdReruns(_, now Shared, before Outputs) bool { return before.Kept && now.Settings.CRDs.Downgrade }

// compareCRD restores a CRD that is missing. The preflight gate refuses one that is terminating.
func compareCRD(_ context.Context, r *run, now CRDArgs) (Verdict, error) {
	if cluster := r.session.Snapshot; cluster != nil && cluster.Objects[manifest.CRDRef(now.Name)] == nil {
		return r.updateFor("the CRD " + now.Name + " is missing from the cluster"), nil
	}
	return Same, nil
}

func compareGatewayAPI(ctx context.Context, r *run, _ GatewayAPIArgs) (Verdict, error) {
	live, err := readApplied(ctx, r.Client, r.before.Applied)
	if err != nil {
		return Same, err
	}
	for _, left := range r.before.Applied {
		if o := live[manifest.CRDRef(left.Name)]; o == nil || o.DeletionTimestamp != nil {
			return r.updateFor("the CRD " + left.Name + " is missing from the cluster, or is being deleted"), nil
		}
	}
	return Same, nil
}

func passCRD(ctx context.Context, r *run, now CRDArgs, _ *CRDArgs) error {
	definition, ok := definitions.Load(now.Digest)
	if !ok {
		return fmt.Errorf("the definition of %s is unknown, because a transform has changed this resource or its provider", now.Name)
	}
	ours := crd.Stamped(definition.(manifest.Object), r.CRDs.Release)
	found, err := observeCRD(ctx, r, now.Name)
	if err != nil {
		return err
	}
	keep, notice := crd.Decide(ours, found, r.CRDs.Downgrade)
	if notice != "" {
		r.Log.Warn(notice)
	}
	switch {
	case r.preview:
		return nil
	case keep:
		r.outputs.Kept = true
		return awaitCRD(ctx, r, now.Name)
	}
	return applyCRD(ctx, r, now.Name, ours)
}

func observeCRD(ctx context.Context, r *run, name string) (crd.Found, error) {
	live, err := kube.Get[manifest.Object](ctx, r.Client, manifest.CRDRef(name))
	if live == nil {
		return crd.Found{}, err
	}
	running, err := kube.Get[kube.Meta](ctx, r.Client, r.CRDs.Deployment)
	return crd.Found{Live: *live, Running: crd.ReleaseOf(cmp.Or(running, &kube.Meta{}).Labels)}, err
}

func passGatewayAPI(ctx context.Context, r *run, now GatewayAPIArgs, _ *GatewayAPIArgs) error {
	live, err := install.GatewayCRDs(ctx, r.Client)
	if err != nil {
		return err
	}
	plan, err := now.Plan(ctx, r.Log.Info, now.Controller, live)
	if err != nil {
		return err
	}
	if len(plan.Kept) > 0 {
		r.Log.Warn(strings.Join(plan.Kept, "\n"))
	}
	var names []string
	for _, definition := range plan.Apply {
		if names = append(names, definition.Name); !r.preview {
			if err := applyCRD(ctx, r, definition.Name, json.RawMessage(definition.Manifest)); err != nil {
				return err
			}
		}
	}
	if r.preview && len(names) > 0 {
		r.Log.Info("`up` applies these CRDs:\n  " + strings.Join(names, "\n  "))
	}
	return nil
}

type established struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct{ Conditions []metav1.Condition }
}

func applyCRD(ctx context.Context, r *run, name string, definition any) error {
	if err := r.Apply(ctx, manifest.CRDRef(name), definition); err != nil {
		return err
	}
	return awaitCRD(ctx, r, name)
}

// awaitCRD waits until a CRD is served, and notes it as it then is.
func awaitCRD(ctx context.Context, r *run, name string) error {
	ref := manifest.CRDRef(name)
	return r.Wait(ctx, establishTimeout, func() (string, error) {
		live, err := kube.Get[established](ctx, r.Client, ref)
		if live != nil && live.DeletionTimestamp != nil {
			return "", fmt.Errorf("%s is terminating: it waits for its objects, which `kubectl get %s --all-namespaces` lists. "+
				"When it is gone, run `pulumi up`, which makes it again", ref, name)
		}
		if live == nil || !meta.IsStatusConditionTrue(live.Status.Conditions, "Established") {
			return ref.String() + " to be served", err
		}
		r.outputs.Applied = append(r.outputs.Applied, Applied{name, generationOf(live)})
		return "", nil
	})
}

// Applied is a CRD as a gate left it.
type Applied struct {
	Name string `json:"name"`
	// Generation changes when the CRD's spec does, and when it is made again.
	Generation string `json:"generation"`
}

func generationOf(o metav1.Object) string { return manifest.Digest(o.GetUID(), o.GetGeneration()) }

func readApplied(ctx context.Context, c *kube.Client, applied []Applied) (install.Live, error) {
	var refs []manifest.Ref
	for _, left := range applied {
		refs = append(refs, manifest.CRDRef(left.Name))
	}
	return kube.GetAll[kube.Meta](ctx, c, refs)
}

// drifted names the CRDs that have been deleted or altered since.
func drifted(ctx context.Context, r *run) ([]string, error) {
	live, err := readApplied(ctx, r.Client, r.before.Applied)
	var names []string
	for _, left := range r.before.Applied {
		if o := live[manifest.CRDRef(left.Name)]; o == nil || generationOf(o) != left.Generation {
			names = append(names, left.Name)
		}
	}
	return names, err
}
