package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adopt"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/crd"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/preflight"
)

// A CRD's schema would be most of the stack's state, so these two gates apply CRDs and keep only
// names, versions and digests. They never delete one: that would delete its objects.
var (
	// CRD applies one of the chart's.
	CRD = Kind[CRDArgs]{Type: "awslbc:gate:Crd", keeps: true, previews: true, pass: passCRD, reruns: crdReruns}
	// GatewayAPI applies those of the Gateway API.
	GatewayAPI = Kind[GatewayAPIArgs]{Type: "awslbc:gate:GatewayApi", Suffix: "gateway-api", keeps: true, previews: true, pass: passGatewayAPI}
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

// The gates run in the component's process, so these hold what is too large for state, or true of one run only.
var (
	// definitions holds the chart's CRDs by digest.
	definitions sync.Map
	// downgrades holds what the preflight gate made of the input allow, by the component's URN.
	downgrades sync.Map
)

// Define hands a definition to the gate that will get the returned arguments.
func Define(o manifest.Object) CRDArgs {
	args := CRDArgs{manifest.DescribeCRD(o), manifest.Digest(o)}
	definitions.Store(args.Digest, o)
	return args
}

// MayDowngrade reports whether this run may put older CRDs over newer ones. Ask after the preflight gate.
func MayDowngrade(owner string) bool {
	allowed, _ := downgrades.Load(owner)
	return allowed == true || preflight.AllowedOnce(crd.AllowDowngrade)
}

func crdReruns(_, now Settings, before Outputs) bool { return before.Kept && now.CRDs.Downgrade }

func passCRD(ctx context.Context, r *run, now CRDArgs, _ *CRDArgs) error {
	// An update means that an alias has found the Chart's child, and so will those of the other children.
	if r.created && r.MustBeAliased {
		return refusal{adopt.ErrChartNotFound}
	}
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
	live, err := preflight.GatewayCRDs(ctx, r.Client)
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

// drifted names the CRDs that have been deleted or altered since.
func drifted(ctx context.Context, c *kube.Client, applied []Applied) ([]string, error) {
	want := map[manifest.Ref]string{}
	for _, left := range applied {
		want[manifest.CRDRef(left.Name)] = left.Generation
	}
	live, err := kube.GetAll[kube.Meta](ctx, c, slices.Collect(maps.Keys(want)))
	var names []string
	for _, left := range applied {
		if o := live[manifest.CRDRef(left.Name)]; o == nil || generationOf(o) != left.Generation {
			names = append(names, left.Name)
		}
	}
	return names, err
}
