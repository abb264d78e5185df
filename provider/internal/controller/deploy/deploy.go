// Package deploy registers an install's objects and gates with Pulumi, in order.
package deploy

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/certs"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/controller/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown/holders"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/trace"
)

// Plan is what to register, and how.
type Plan struct {
	*render.Result
	// URN, Inputs and Options are the component's.
	URN     resource.URN
	Inputs  pulumi.Map
	Options pulumi.ResourceOption
	// Connection is nil at a preview that does not know the cluster. Provider then tells clusters apart.
	Connection *kube.Connection
	Provider   string
	Settings   gate.Settings
	// Observed waits for the result of Observe.
	Observed func() (ownership.Install, error)
	// Controller is the controller's version.
	Controller string
	// Release is the chart's.
	Release    crd.Release
	GatewayAPI *gatewayapi.Source
	Teardown   prop.Value[holders.Settings]
	// Labels are those that the inputs give every object.
	Labels map[string]string
	// BeforeMutating, if there is one, may refuse the write of the mutating webhooks at `up`.
	BeforeMutating func(context.Context) error
	// PodIdentity says that the component makes an association for the pods.
	PodIdentity bool
	Transfer
	// CertificateExpiresSoon is set for a provided certificate that is near its end.
	CertificateExpiresSoon bool
	Registry               *gate.Registry
	Log                    kube.Logger
}

// Deployment is an install that is being registered.
type Deployment struct {
	Plan
	survey
	// FirstRole is the location of the first role that the component made, once the preflight gate has passed.
	FirstRole iam.RoleLocation

	ctx       *pulumi.Context
	component pulumi.Resource
	run       *gate.Run
	// command is known once the preflight gate has been registered.
	command gate.Command
	// everyChildAfter is what each child waits for, and is deleted before.
	everyChildAfter []pulumi.Resource
	// lastStep is what the next step waits for besides.
	lastStep []pulumi.Resource
	// retries is every object's error hook. guard is the hook that comes before each write of the current phase.
	retries *pulumi.ErrorHook
	guard   *pulumi.ResourceHook
	// afterWrite are the hooks that run after each create and update.
	afterWrite []*pulumi.ResourceHook
	// sent is the Deployment as the engine has given it to the hook, or nil if it has not called the hook.
	sent atomic.Pointer[manifest.Object]
	// balancers are the rendered settings that decide what becomes of load balancers.
	balancers prop.Value[risk.Settings]
	// id and cluster identify the install and its cluster, once the preflight gate has passed.
	id      prop.Value[string]
	cluster types.UID
	// material is the certificate, once the trust gate has passed. Under cert-manager it has only the CA.
	material certs.Material
	// rollouts is the rollout gate's count of its runs.
	rollouts int
	objects  map[string]*object
	slots    map[manifest.Slot]prop.Value[string]
}

// Start registers the component, and the preflight gate, which all else waits for.
func Start(ctx *pulumi.Context, component pulumi.ComponentResource, plan Plan) (*Deployment, error) {
	d := &Deployment{Plan: plan, ctx: ctx, component: component, objects: map[string]*object{}, slots: map[manifest.Slot]prop.Value[string]{}}
	d.run = plan.Registry.NewRun(plan.program())
	options, err := pulumi.NewResourceOptions(plan.Options)
	if err != nil {
		return nil, err
	}
	d.everyChildAfter = options.DependsOn
	if d.balancers, err = d.riskSettings(); err != nil {
		return nil, err
	}
	if err := d.takeSurvey(ctx.Context()); err != nil {
		return nil, err
	}
	d.id = prop.Of("")
	d.Settings.Replicas = prop.Leaf[int64](d.Object(manifest.PhaseDeployment).At("spec", "replicas")).V
	hooks, err := d.rehearsal()
	if err != nil {
		return nil, err
	}
	err = trace.Short(func() error {
		return ctx.RegisterComponentResourceV2(string(plan.URN.Type()), plan.URN.Name(), plan.Inputs, component, plan.Options, d.formerNames(), hooks)
	})
	if err != nil {
		return nil, err
	}
	if d.retries, err = d.registerRetries(); err != nil {
		return nil, err
	}
	if d.afterWrite, err = d.registerWriteEnd(); err != nil {
		return nil, err
	}
	if err := d.preflightGate(); err != nil {
		return nil, d.End(err)
	}
	return d, nil
}

// program returns what the gates are told besides their inputs.
func (plan Plan) program() gate.Program {
	program := gate.Program{
		Connection: plan.Connection, Namespace: plan.Install.Namespace, Labels: plan.Labels,
		CertificateExpiresSoon: plan.CertificateExpiresSoon,
	}
	if !plan.Teardown.Unknown {
		program.Teardown = &plan.Teardown.V
	}
	return program
}

// End returns the component's error, given the error of registering its children.
func (d *Deployment) End(err error) error { return d.run.End(d.ctx.Context(), err) }

func (d *Deployment) rendersYAML() bool { return d.Connection != nil && d.Connection.RenderOnly }

// ChildOptions returns the options for a child that waits for the preflight gate and for more.
func (d *Deployment) ChildOptions(more ...pulumi.Resource) []pulumi.ResourceOption {
	return []pulumi.ResourceOption{pulumi.Parent(d.component), pulumi.DependsOn(slices.Concat(d.everyChildAfter, more))}
}

// Installed describes a registered install.
type Installed struct {
	CABundle, ExpiresAt pulumi.StringOutput
	admission           pulumi.Resource
	// objects has the registered objects by kind and name.
	objects map[string]*object
}

// Finish registers the rest. material is nil when cert-manager issues it, and role when there is none.
//
// Trust widens, pods roll, trust narrows: every `up` has this order, whatever it
// changes, and it is safe to stop anywhere.
func (d *Deployment) Finish(material *certs.Material, role *iam.Result) (*Installed, error) {
	installed := Installed{objects: d.objects}
	phase := func(phase manifest.Phase) func() error {
		return func() error { return d.phase(phase) }
	}
	for _, step := range []func() error{
		phase(manifest.PhaseFoundation),
		phase(manifest.PhaseParams),
		func() error { return d.awaitRole(role) },
		phase(manifest.PhaseSetup),
		func() error { return d.trustGate(material, &installed) },
		phase(manifest.PhaseSecret),
		d.dropAssociation,
		phase(manifest.PhaseDeployment),
		d.rolloutGate,
		phase(manifest.PhaseWebhooks),
		func() error { return d.admissionGate(&installed) },
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if _, err := prop.Await[pulumi.URN](d.ctx.Context(), installed.admission.URN()); err != nil {
		return nil, err
	}
	if err := d.run.Err(); err != nil {
		return nil, err
	}
	return &installed, d.displaceOldResources(installed.admission)
}

func (d *Deployment) awaitRole(role *iam.Result) (err error) {
	if role != nil {
		d.lastStep = append(d.lastStep, role.Resources...)
		d.slots[manifest.SlotRoleArn], err = prop.Await[string](d.ctx.Context(), role.RoleArn)
	}
	return err
}

func (d *Deployment) phase(phase manifest.Phase) (err error) {
	if d.guard, err = d.registerGuard(phase); err != nil {
		return err
	}
	var registered []pulumi.Resource
	for _, child := range d.Children {
		if child.Phase != phase || d.foreignNamespace(child) {
			continue
		}
		register := d.register
		if child.Ref.Kind == manifest.KindCRD && !d.rendersYAML() {
			register = d.crdGate
		}
		r, err := register(child)
		if err != nil {
			return err
		}
		registered = append(registered, r)
	}
	if phase == manifest.PhaseFoundation && d.GatewayAPI != nil {
		g, err := d.gatewayAPIGate()
		if err != nil {
			return err
		}
		registered = append(registered, g)
	}
	if registered != nil {
		d.lastStep = registered
	}
	return nil
}

// Name returns the name of a cluster-wide object, which a preview knows only if the object exists.
func (i *Installed) Name(kind, name string) pulumi.StringOutput {
	return i.objects[kind+" "+name].ID().ToStringOutput()
}

// Output returns v as an output that resolves only when admission works.
func (i *Installed) Output(v pulumi.StringInput) pulumi.StringOutput {
	return pulumi.StringArray{v, i.admission.URN().ToStringOutput()}.ToStringArrayOutput().Index(pulumi.Int(0))
}
