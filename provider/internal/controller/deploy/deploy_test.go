package deploy

import (
	"encoding/base64"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/kubetest"
	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/testchart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/certs"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/controller/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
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
		Chart: openChart(t, testchart.Dir(t)), ReleaseName: "lbc", Namespace: "kube-system", Values: map[string]any{"clusterName": "demo"},
	})
	require.NoError(t, err)
	return Plan{Result: rendered, URN: component, Options: pulumi.Composite(), Registry: &gate.Registry{}, Log: &kubetest.Log{}}
}

func register(t *testing.T, p Plan) *engine {
	e := &engine{byKind: map[string][]*pulumirpc.RegisterResourceRequest{}}
	text := func(s string) pulumi.StringOutput { return pulumi.String(s).ToStringOutput() }
	require.NoError(t, pulumi.RunErr(func(ctx *pulumi.Context) error {
		d, err := Start(ctx, &struct{ pulumi.ResourceState }{}, p)
		if err == nil {
			_, err = d.Finish(&certs.Material{CA: text("ca"), Cert: text("cert"), Key: text("key"), ExpiresAt: text("")}, nil)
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

func TestTheCertificateReachesTheSecretAndEveryWebhook(t *testing.T) {
	e := register(t, plan(t))
	inputs := func(kind string) manifest.Object {
		properties, err := plugin.UnmarshalProperties(e.byKind[kind][0].GetObject(), plugin.MarshalOptions{})
		require.NoError(t, err)
		return properties.Mappable()
	}
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

	assert.Equal(t, manifest.Object{"ca.crt": encoded("ca"), "tls.crt": encoded("cert"), "tls.key": encoded("key")}, inputs("Secret").Map("data"))
	for _, kind := range []string{manifest.KindMutatingWebhook, manifest.KindValidatingWebhook} {
		hooks := inputs(kind).Items("webhooks")
		require.NotEmpty(t, hooks)
		for _, hook := range hooks {
			assert.Equal(t, encoded("ca"), hook.Text("clientConfig", "caBundle"))
		}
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
	ctx, err := pulumi.NewContext(t.Context(), pulumi.RunInfo{Project: "project", Stack: "stack", Mocks: &engine{}})
	require.NoError(t, err)
	for name, c := range map[string]struct{ imports, exists, skipped, imported bool }{
		"a first install":        {},
		"an update":              {exists: true},
		"an adoption":            {imports: true, exists: true, imported: true},
		"an adoption of nothing": {imports: true},
		"a skipped preflight":    {imports: true, exists: true, skipped: true},
	} {
		d := Deployment{Plan: p, ctx: ctx, run: &gate.Run{}, survey: survey{placement: ownership.Placement{Imports: c.imports}}}
		if c.exists {
			d.live = ownership.Live{child.Ref: {}}
		}
		if !c.skipped {
			d.id.V = "install"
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
