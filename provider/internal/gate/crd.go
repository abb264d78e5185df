package gate

import (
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
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/preflight"
)

// A CRD's schema would be most of the stack's state, so these two gates apply CRDs and keep only
// names, versions and digests. They never delete one: that would delete its objects.
var (
	// CRD applies one of the chart's.
	CRD = Kind[CRDArgs]{Type: "awslbc:gate:Crd", keeps: true, previews: true, pass: passCRD}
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

// definitions holds the CRDs of this run by digest. The gates run in the component's process.
var definitions sync.Map

// Define hands a definition to the gate that will get the returned arguments.
func Define(o manifest.Object) (CRDArgs, error) {
	encoded, err := json.Marshal(o)
	args := CRDArgs{manifest.DescribeCRD(o), manifest.Digest(json.RawMessage(encoded))}
	definitions.Store(args.Digest, json.RawMessage(encoded))
	return args, err
}

func passCRD(ctx context.Context, r *run, now CRDArgs, _ *CRDArgs) error {
	// An update means that an alias has found the Chart's child, and so will those of the other children.
	if r.created && r.MustBeAliased {
		return refusal{adopt.ErrChartNotFound}
	}
	if r.preview {
		return nil
	}
	definition, ok := definitions.Load(now.Digest)
	if !ok {
		return fmt.Errorf("the definition of %s is unknown, because a transform has changed this resource or its provider", now.Name)
	}
	return applyCRD(ctx, r, now.Name, definition)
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
	for _, crd := range plan.Apply {
		if names = append(names, crd.Name); !r.preview {
			if err := applyCRD(ctx, r, crd.Name, json.RawMessage(crd.Manifest)); err != nil {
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
	ref := manifest.CRDRef(name)
	if err := r.Apply(ctx, ref, definition); err != nil {
		return err
	}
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
	for _, crd := range applied {
		want[manifest.CRDRef(crd.Name)] = crd.Generation
	}
	live, err := kube.GetAll[kube.Meta](ctx, c, slices.Collect(maps.Keys(want)))
	var names []string
	for _, crd := range applied {
		if o := live[manifest.CRDRef(crd.Name)]; o == nil || generationOf(o) != crd.Generation {
			names = append(names, crd.Name)
		}
	}
	return names, err
}
