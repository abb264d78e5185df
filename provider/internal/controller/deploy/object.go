package deploy

import (
	"strconv"
	"strings"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/utilities"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/trace"
)

// object is a registered Kubernetes resource that holds no certificate. It has no type of the SDK's,
// because each API group would add its hundreds of types to every start of the plugin.
type object struct {
	pulumi.CustomResourceState
	Metadata pulumi.MapOutput `pulumi:"metadata"`
	Spec     pulumi.MapOutput `pulumi:"spec"`
	rendered manifest.Object
}

func (d *Deployment) register(child render.Child) (pulumi.Resource, error) {
	o := child.Object
	// With a random field manager, a create that is tried twice conflicts with itself at the next update.
	o.Annotate(manifest.AnnotationFieldManager, manifest.FieldManager)
	// The trust gate, an earlier installer or a hand edit may own a field; the program has the last word.
	o.Annotate("pulumi.com/patchForce", "true")
	if child.Phase != manifest.PhaseFoundation && !d.rendersYAML() {
		o.Set(d.id.Tree(), "metadata", "labels", ownership.LabelID)
		// An attempt that follows an undone one must write each object again. The count stays from then on.
		if d.Settings.Attempt > 1 {
			o.Annotate(manifest.AnnotationAttempt, strconv.Itoa(d.Settings.Attempt))
		}
	}

	name, opts := d.identity(child)
	opts = append(utilities.PkgResourceDefaultOpts(append(opts, d.ChildOptions(d.lastStep...)...)),
		pulumi.ResourceHooks(&pulumi.ResourceHookBinding{
			BeforeCreate: []*pulumi.ResourceHook{d.guard},
			BeforeUpdate: []*pulumi.ResourceHook{d.guard},
			AfterCreate:  d.afterWrite,
			AfterUpdate:  d.afterWrite,
			OnError:      []*pulumi.ErrorHook{d.retries},
		}))
	// The gates delete; see package ownership. Deleting a CRD would deregister every target.
	if !d.rendersYAML() || child.Ref.Kind == manifest.KindCRD {
		opts = append(opts, pulumi.RetainOnDelete(true))
	}
	switch child.Ref.Kind {
	case manifest.KindNamespace:
		// As under Helm it is only created. An update would drop the labels that kubectl has set.
		opts = append(opts, pulumi.IgnoreChanges([]string{"metadata.annotations", "metadata.labels", "spec"}))
	case manifest.KindDeployment:
		o.Annotate("pulumi.com/skipAwait", "true")
		if d.ctx.DryRun() && d.command.Refreshes && d.scaledToZero() {
			// A drift job is to pass while the cluster sleeps. The rollout gate warns that `up --refresh` wakes the pods.
			opts = append(opts, pulumi.IgnoreChanges([]string{"spec.replicas"}))
		}
	case manifest.KindService:
		o.Annotate("pulumi.com/skipAwait", "true")
		// An imported Service has its address among its inputs, and losing that would replace it.
		opts = append(opts, pulumi.IgnoreChanges([]string{"spec.clusterIP"}))
	}
	opts = append(opts, pulumi.AdditionalSecretOutputs(secretOutputs(child)))
	if child.Phase == manifest.PhaseSecret {
		// Renewal replaces the Secret, which protect would block.
		opts = append(opts, pulumi.Protect(false))
	}

	inputs := fillSlots(o, d.fill)
	if holder := certificateHolder(child); holder != nil {
		return holder, d.registerWithCertificates(holder, token(child), name, inputs, opts...)
	}
	registered := &object{rendered: o}
	d.objects[child.Ref.String()] = registered
	return registered, trace.Short(func() error {
		return d.ctx.RegisterResource(token(child), name, prop.Inputs(inputs), registered, opts...)
	})
}

func (d *Deployment) scaledToZero() bool {
	cluster := d.run.Snapshot
	return cluster != nil && cluster.Running != nil && *cluster.Running.Spec.Replicas == 0
}

// secretOutputs lists the outputs that the provider might store in plain text with a credential in them.
func secretOutputs(child render.Child) (names []string) {
	// The live Deployment has what anyone has put in its environment, and kubectl's copy of that in an annotation.
	if child.Ref.Kind == manifest.KindDeployment {
		names = []string{"metadata", "spec"}
	}
	// A value that becomes secret is no change to the provider, which would keep its plain copies.
	if prop.Has[prop.Secret](map[string]any(child.Object)) {
		names = []string{"metadata", "spec", "__inputs"}
	}
	return names
}

// fill leaves the slots of the certificate to swapCertificates.
func (d *Deployment) fill(slot manifest.Slot) any {
	if slot == manifest.SlotCA || slot == manifest.SlotCert || slot == manifest.SlotKey {
		return slot
	}
	return d.slots[slot].Tree()
}

// fillSlots returns a copy of an object with each slot replaced.
func fillSlots(o map[string]any, fill func(manifest.Slot) any) map[string]any {
	var replace func(prop.Path, any) any
	replace = func(path prop.Path, leaf any) any {
		switch v := leaf.(type) {
		case manifest.Slot:
			return fill(v)
		case prop.Secret:
			return prop.Secret{Value: replace(path, v.Value)}
		}
		return leaf
	}
	return prop.Map(o, replace).(map[string]any)
}

// token names the child's type. A Patch resource applies whether or not its object exists.
func token(child render.Child) string {
	group := child.Ref.APIVersion
	if !strings.Contains(group, "/") {
		group = "core/" + group
	}
	name := "kubernetes:" + group + ":" + child.Ref.Kind
	if child.Shared {
		name += "Patch"
	}
	return name
}
