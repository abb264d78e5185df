package deploy

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/testchart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/component"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/component/certs"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube/kubetest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

const component resource.URN = "urn:pulumi:stack::project::awslbc:index:Controller::lbc"

// engine keeps the registrations by kind.
type engine struct {
	mutex  sync.Mutex
	byKind map[string][]*pulumirpc.RegisterResourceRequest
}

func (*engine) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) { return nil, nil }

func (e *engine) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	kind := args.TypeToken[strings.LastIndex(args.TypeToken, ":")+1:]
	e.byKind[kind] = append(e.byKind[kind], args.RegisterRPC)
	return args.Name, args.Inputs, nil
}

// waits reports whether each resource of one kind depends directly on one of the other.
func (e *engine) waits(kind, on string) bool {
	return len(e.byKind[kind]) > 0 && !slices.ContainsFunc(e.byKind[kind], func(r *pulumirpc.RegisterResourceRequest) bool {
		return !slices.ContainsFunc(r.Dependencies, func(urn string) bool { return resource.URN(urn).Type().Name().String() == on })
	})
}

func plan(t *testing.T) Plan {
	rendered, err := render.Render(render.Request{
		Chart: testchart.Load(t), ReleaseName: "lbc", Namespace: "kube-system", Values: map[string]any{"clusterName": "demo"},
	})
	require.NoError(t, err)
	return Plan{Result: rendered, URN: component, Options: pulumi.Composite(), Provider: t.Name(), Log: &kubetest.Log{}}
}

func register(t *testing.T, p Plan) *engine {
	e, pem := &engine{byKind: map[string][]*pulumirpc.RegisterResourceRequest{}}, pulumi.String("pem").ToStringOutput()
	require.NoError(t, pulumi.RunErr(func(ctx *pulumi.Context) error {
		d, err := Start(ctx, &struct{ pulumi.ResourceState }{}, p)
		if err == nil {
			_, err = d.Finish(&certs.Material{CA: pem, Cert: pem, Key: pem, ExpiresAt: pem}, nil)
		}
		return err
	}, pulumi.WithMocks("project", "stack", e)))
	return e
}

func TestEachPhaseWaitsForTheOneBefore(t *testing.T) {
	e := register(t, plan(t))
	order := []string{"Preflight", "Crd", "IngressClassParams", "IngressClass", "Trust", "Secret", "Deployment", "Rollout", "MutatingWebhookConfiguration", "Admission"}
	for i, kind := range order[1:] {
		assert.True(t, e.waits(kind, order[i]), "%s must wait for %s", kind, order[i])
		assert.False(t, e.waits(order[i], kind))
	}
}

func TestPulumiDeletesOnlyFilesAndNeverACRD(t *testing.T) {
	p := plan(t)
	live := register(t, p)
	p.Connection = &kube.Connection{RenderOnly: true}
	files := register(t, p)

	assert.Empty(t, live.byKind["CustomResourceDefinitionPatch"])
	assert.Len(t, files.byKind["CustomResourceDefinitionPatch"], len(live.byKind["Crd"]))
	for _, child := range p.Children {
		if kind := child.Ref.Kind; kind != manifest.KindCRD {
			assert.True(t, live.byKind[kind][0].GetRetainOnDelete(), kind)
			assert.False(t, files.byKind[kind][0].GetRetainOnDelete(), kind)
		}
	}
	assert.True(t, live.byKind["Crd"][0].GetRetainOnDelete())
}

func TestOnlyObjectsThatStateMayLackAreImported(t *testing.T) {
	p := plan(t)
	child := p.Children[slices.IndexFunc(p.Children, func(c render.Child) bool { return c.Phase == manifest.PhaseDeployment })]
	for name, c := range map[string]struct {
		adopt, exists, imported bool
		record                  *ownership.Record
	}{
		"a first install":             {},
		"an update":                   {exists: true, record: &ownership.Record{}},
		"an adoption":                 {adopt: true, exists: true, imported: true},
		"an adoption of nothing":      {adopt: true},
		"after an unfinished destroy": {exists: true, record: &ownership.Record{Leaving: true}, imported: true},
	} {
		d := Deployment{Plan: p, survey: survey{record: c.record}}
		if d.Settings.Adopt = c.adopt; c.exists {
			d.live = map[manifest.Ref]*kube.Meta{child.Ref: {}}
		}
		childName, opts := d.identity(child)
		options, err := pulumi.NewResourceOptions(opts...)
		require.NoError(t, err)
		assert.Equal(t, "lbc-"+child.Name, childName)
		assert.Equal(t, c.imported, options.Import != nil, name)
	}
}

func TestAChildIsAliasedUnderEachFormerName(t *testing.T) {
	const former resource.URN = "urn:pulumi:stack::project::my:index:Platform$awslbc:index:Controller::old"
	assert.Equal(t, former, formerURN(former, component, component.Type(), "lbc"))
	assert.EqualValues(t, "urn:pulumi:stack::project::my:index:Platform$awslbc:index:Controller$awslbc:gate:Trust::old-trust",
		formerURN(former, component, "awslbc:gate:Trust", "lbc-trust"))
}

func TestOnlyFaultsThatCanPassAreRetried(t *testing.T) {
	for message, want := range map[string]bool{
		"read: connection reset by peer":                                         true,
		"the object has been modified; please apply your changes":                true,
		"configured Kubernetes cluster is unreachable: connection reset by peer": false,
		`no matches for kind "ServiceMonitor"`:                                   false,
	} {
		assert.Equal(t, want, transient(message), message)
	}
}
