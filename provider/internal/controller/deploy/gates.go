package deploy

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/certs"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/controller/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/rollout"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/trace"
)

// gateResource is a registered gate. See gate.Outputs.
type gateResource struct {
	pulumi.CustomResourceState
	Recorded             pulumi.BoolOutput        `pulumi:"recorded"`
	Cluster              pulumi.StringOutput      `pulumi:"cluster"`
	PreviousAllowEntries pulumi.StringArrayOutput `pulumi:"standing"`
	FirstRole            pulumi.StringMapOutput   `pulumi:"firstRole"`
	Attempts             pulumi.IntOutput         `pulumi:"attempts"`
	Certificates         pulumi.IntOutput         `pulumi:"certificates"`
	Revision             pulumi.IntOutput         `pulumi:"revision"`
	Rollouts             pulumi.IntOutput         `pulumi:"rollouts"`
	CABundle             pulumi.StringOutput      `pulumi:"caBundle"`
	ExpiresAt            pulumi.StringOutput      `pulumi:"expiresAt"`
}

// shared returns what every gate is given.
func (d *Deployment) shared(settings gate.Settings) gate.Shared {
	return gate.Shared{Connection: d.Connection, Settings: settings, Install: &gate.Install{Subject: d.subject(), Teardown: d.Teardown.V}}
}

func registerGate[A any](d *Deployment, kind gate.Kind[A], settings gate.Settings, args prop.Value[A], opts ...pulumi.ResourceOption) (*gateResource, error) {
	inputs := kind.Encode(d.shared(settings), d.id, args, d.Marks)
	name, g := d.URN.Name()+"-"+kind.Suffix, &gateResource{}
	d.run.Add(resource.NewURN(d.URN.Stack(), d.URN.Project(), d.URN.QualifiedType(), tokens.Type(kind.Type), name))
	opts = append(opts, d.ChildOptions(d.lastStep...)...)
	return g, trace.Short(func() error { return d.ctx.RegisterResource(kind.Type, name, prop.Inputs(inputs), g, opts...) })
}

// step registers a gate that waits for the last step, and makes it the last.
func step[A any](d *Deployment, kind gate.Kind[A], args prop.Value[A]) (*gateResource, error) {
	g, err := registerGate(d, kind, d.Settings, args)
	d.lastStep = []pulumi.Resource{g}
	return g, err
}

func (d *Deployment) preflightArgs() prop.Value[gate.PreflightArgs] {
	return prop.Derive(func() gate.PreflightArgs {
		return gate.PreflightArgs{
			Names: d.Install.Names, ClusterName: d.Install.ClusterName, Selector: d.Install.Selector, CRDs: d.CRDs,
			Controller: d.Controller, GatewayAPI: d.GatewayAPI, Balancers: d.balancers.V, Owned: gate.OwnedBy(d.claim),
		}
	}, d.balancers)
}

func (d *Deployment) preflightGate() error {
	args, settings := d.preflightArgs(), d.Settings
	settings.Recipe = d.Recipe
	g, err := registerGate(d, gate.Preflight, settings, args)
	if err != nil {
		return err
	}
	d.everyChildAfter = append(d.everyChildAfter, g)
	recorded, recordedErr := prop.Await[bool](d.ctx.Context(), g.Recorded)
	cluster, clusterErr := prop.Await[string](d.ctx.Context(), g.Cluster)
	id, idErr := prop.Await[string](d.ctx.Context(), g.ID().ToStringOutput())
	allowed, allowedErr := prop.Await[[]string](d.ctx.Context(), g.PreviousAllowEntries)
	attempts, attemptsErr := prop.Await[int](d.ctx.Context(), g.Attempts)
	role, roleErr := prop.Await[map[string]string](d.ctx.Context(), g.FirstRole)
	if err := cmp.Or(recordedErr, clusterErr, idErr, allowedErr, attemptsErr, roleErr, d.run.Err()); err != nil {
		return err
	}
	d.FirstRole = iam.RoleLocation{Name: role.V["name"], Path: role.V["path"]}
	d.id, d.cluster, d.Settings.Attempt = id, types.UID(cluster.V), attempts.V
	if d.Connection == nil || !d.known() {
		d.warnOfUnknowns()
	}
	d.command, err = d.run.Begin(d.ctx.Context(), gate.PreflightResult{
		Inputs: d.shared(d.Settings), Args: args.V, PreviousAllowEntries: allowed.V,
		Checkable: d.Connection.Live() && d.known(), Preview: d.ctx.DryRun(), Log: d.Log,
	})
	if err != nil || !recorded.V {
		return err
	}
	return d.teardownNote()
}

// trustGate also settles the certificate, and the slots that depend on it.
func (d *Deployment) trustGate(material *certs.Material, installed *Installed) error {
	var failures error
	await := func(output pulumi.Output) prop.Value[string] {
		v, err := prop.Await[string](d.ctx.Context(), output)
		if failures == nil {
			failures = err
		}
		return v
	}

	args := gate.TrustArgs{Names: d.Install.Names, Hooks: d.Install.Hooks}
	var ca, cert prop.Value[string]
	if material != nil {
		ca, cert = await(material.CA), await(material.Cert)
		args.CA, args.Cert, d.lastStep = ca.V, cert.V, append(d.lastStep, material.Resources...)
	}
	sources := []prop.Marked{ca, cert}
	for _, child := range d.Children {
		if d.injected(child) {
			args.Digests = append(args.Digests, manifest.Digest(digest(child).V, d.id.V))
			sources = append(sources, digest(child), d.id)
		}
	}
	if failures != nil {
		return failures
	}
	g, err := step(d, gate.Trust, prop.Derive(func() gate.TrustArgs { return args }, sources...))
	if err != nil {
		return err
	}

	// The gate's counters reveal nothing about the certificate, so they need not be secret.
	d.slots[manifest.SlotRevision] = await(pulumi.Unsecret(g.Revision.ApplyT(strconv.Itoa)))
	d.material = certs.Material{CA: g.CABundle, ExpiresAt: g.ExpiresAt}
	if material != nil {
		d.material = *material
		// With the count in the hash, going back to a certificate never reuses the name of a Secret
		// that an interrupted run has left waiting for deletion.
		d.slots[manifest.SlotSecretName] = await(pulumi.Unsecret(pulumi.All(material.Cert, g.Certificates).ApplyT(func(parts []any) string {
			return d.Install.Secret + "-" + manifest.Digest(parts...)
		})))
	}
	installed.CABundle, installed.ExpiresAt = d.material.CA, d.material.ExpiresAt
	return failures
}

// rolloutGate watches the Deployment as the provider returned it, so that it follows the user's transforms too.
func (d *Deployment) rolloutGate() error {
	i := slices.IndexFunc(d.Children, func(child render.Child) bool { return child.Phase == manifest.PhaseDeployment })
	deployment := d.objects[d.Children[i].Ref.String()]
	spec, specErr := prop.Await[map[string]any](d.ctx.Context(), deployment.Spec)
	metadata, err := prop.Await[map[string]any](d.ctx.Context(), pulumi.Unsecret(deployment.Metadata))
	if specErr != nil || err != nil {
		return errors.Join(specErr, err)
	}
	if sent := d.sent.Load(); sent != nil {
		d.warnOfRewrittenImage(*sent, spec.V)
	} else if err := d.admitUnhooked(spec, metadata); err != nil {
		return err
	}
	// As rendered: the provider's number may be an autoscaler's.
	replicas, revision := prop.Leaf[int64](deployment.rendered.At("spec", "replicas")), d.slots[manifest.SlotRevision]
	g, err := step(d, gate.Rollout, prop.Derive(func() gate.RolloutArgs {
		return gate.RolloutArgs{
			Deployment: d.Install.Deployment, Service: d.Install.Service, UID: manifest.Object(metadata.V).Text("uid"),
			Template: rollout.TemplateDigest(manifest.Object{"metadata": metadata.V, "spec": spec.V}),
			Replicas: replicas.V, Revision: revision.V,
		}
	}, spec, metadata, replicas, revision))
	if err != nil {
		return err
	}
	// A gate that has not run since an earlier release has no count, which a preview takes for unknown.
	rollouts, err := prop.Await[int](d.ctx.Context(), g.Rollouts)
	d.rollouts = rollouts.V
	return err
}

func (d *Deployment) admissionGate(installed *Installed) (err error) {
	revision, role := d.slots[manifest.SlotRevision], d.podRole()
	installed.admission, err = step(d, gate.Admission, prop.Derive(func() gate.AdmissionArgs {
		return gate.AdmissionArgs{
			Revision: revision.V, Rollouts: d.rollouts, Teardown: d.Teardown.V, Role: manifest.Digest(role.V), Owned: gate.OwnedBy(d.claim),
			PodIdentity: d.PodIdentity,
		}
	}, revision, role, d.Teardown))
	return err
}
