// Package deploy registers an install's objects and gates with Pulumi, in order.
package deploy

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/certs"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/render"
)

// Plan is what to register, and how.
type Plan struct {
	*render.Result
	// Name and Parent are the component's.
	Name   string
	Parent pulumi.Resource
	// DependsOn is what every child waits for and is deleted before.
	DependsOn []pulumi.Resource
	// Connection is nil at a preview that does not know the cluster.
	Connection *gate.Connection
	// ProviderID changes when the Kubernetes provider is replaced, as for a new cluster.
	ProviderID any
	Settings   gate.Settings
	// Teardown is a gate.Teardown as a prop tree.
	Teardown any
	Log      gate.Logger
}

// Deployment is an install that is being registered.
type Deployment struct {
	Plan
	ctx       *pulumi.Context
	hook      *pulumi.ErrorHook
	live      map[manifest.Ref]manifest.Object
	slots     map[manifest.Slot]pulumi.StringOutput
	preflight pulumi.Resource
}

// Start registers the preflight gate, which all else waits for.
func Start(ctx *pulumi.Context, plan Plan) (d *Deployment, err error) {
	d = &Deployment{Plan: plan, ctx: ctx, slots: map[manifest.Slot]pulumi.StringOutput{}}
	if d.hook, err = d.registerRetries(); err != nil {
		return nil, err
	}
	if d.live, err = d.lookUp(); err != nil {
		return nil, err
	}
	d.preflight, err = d.preflightGate()
	return d, err
}

// Options returns the options for a child that waits for the preflight gate and for more.
func (d *Deployment) Options(more ...pulumi.Resource) []pulumi.ResourceOption {
	after := slices.Concat(d.DependsOn, more)
	if d.preflight != nil {
		after = append(after, d.preflight)
	}
	return []pulumi.ResourceOption{pulumi.Parent(d.Parent), pulumi.DependsOn(after)}
}

// Role is the pods' IAM role, and the resources that make it.
type Role struct {
	ARN       pulumi.StringOutput
	Resources []pulumi.Resource
}

// Installed describes a registered install.
type Installed struct {
	CABundle, ExpiresAt pulumi.StringOutput
	admission           pulumi.Resource
}

// Finish registers the rest. material is nil when cert-manager issues it, and role when there is none.
//
// Trust widens, pods roll, trust narrows: the order is the same for an install, a renewal, a
// rotation and an adoption, and it is safe to stop anywhere.
func (d *Deployment) Finish(material *certs.Material, role *Role) (*Installed, error) {
	s := sequence{d: d}
	if role != nil {
		d.slots[manifest.SlotRoleArn], s.last = role.ARN, role.Resources
	}
	var installed Installed

	s.phase(manifest.PhaseFoundation)
	s.phase(manifest.PhaseSetup)
	s.gate(func(after []pulumi.Resource) (pulumi.Resource, error) {
		return d.trustGate(material, &installed, after)
	})
	s.phase(manifest.PhaseSecret)
	deployment := s.phase(manifest.PhaseDeployment)
	s.gate(func(after []pulumi.Resource) (pulumi.Resource, error) { return d.rolloutGate(deployment[0], after) })
	webhooks := s.phase(manifest.PhaseWebhooks)
	installed.admission = s.gate(func(after []pulumi.Resource) (pulumi.Resource, error) { return d.admissionGate(webhooks, after) })
	return &installed, s.err
}

// Output returns v, a prop tree, as an output that resolves only when admission works.
func (i *Installed) Output(v any) pulumi.StringOutput {
	return prop.Output[pulumi.StringOutput]([]any{v, i.admission.URN()}, func(both any) string {
		s, _ := prop.At(both, 0).(string)
		return s
	})
}

// sequence makes each step wait for the one before it, and stops at the first error.
type sequence struct {
	d *Deployment
	// last is what the next step waits for. It also holds the objects of the phases before, so that
	// when a change renames objects, the old ones are deleted in order though the gates stay.
	last []pulumi.Resource
	err  error
}

func (s *sequence) phase(phase manifest.Phase) (objects []*object) {
	var registered []pulumi.Resource
	for _, child := range s.d.Children {
		if child.Phase != phase || s.err != nil {
			continue
		}
		var o *object
		o, s.err = s.d.register(child, s.last)
		objects, registered = append(objects, o), append(registered, o)
	}
	s.last = slices.Concat(s.last, registered)
	return objects
}

func (s *sequence) gate(register func(after []pulumi.Resource) (pulumi.Resource, error)) (g pulumi.Resource) {
	if s.err == nil {
		g, s.err = register(s.last)
		s.last = slices.Concat(s.last, []pulumi.Resource{g})
	}
	return g
}
