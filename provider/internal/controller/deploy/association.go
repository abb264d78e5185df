package deploy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/health/rollout"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown/holders"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/trace"
)

// While a Pod Identity association exists, EKS gives new pods its credentials and no others. So one
// that the program no longer has must go before the pods roll, and the engine deletes such resources last.
//
// The one earlier delete is that of a replacement. So in the run that leaves Pod Identity, the
// teardown note has another name, under which it replaces the association. The next run gives it its
// own name back, which is no change, and so the stack is left with nothing extra.
const (
	noteType    = "awslbc:note:Teardown"
	noteLeaving = "-deletes-its-pod-identity-association"
)

// noteNames has the note's usual name under each teardown policy. The preview of a destroy runs none of this
// plugin's code, so only a resource's name can tell its reader what will happen.
var noteNames = map[string]string{
	holders.PolicyFail:     "-deletes-its-retained-objects-except-crds",
	holders.PolicyDelete:   "-deletes-its-load-balancers-and-its-retained-objects-except-crds",
	holders.PolicyOrphan:   "-leaves-its-load-balancers-and-deletes-its-retained-objects-except-crds",
	holders.PolicyHandOver: "-leaves-the-controller-running-for-helm",
}

// podRole returns the role that the new pods are made for, which is "" if the inputs name none.
func (d *Deployment) podRole() prop.Value[string] {
	annotations := fillSlots(d.Object(manifest.PhaseDeployment).Map("spec", "template", "metadata"), d.fill)["annotations"]
	return prop.Leaf[string](prop.At(annotations, manifest.AnnotationPodRole))
}

// leavesPodIdentity reports whether this run moves the pods off the component's association. A refresh or
// a destroy may run the program too, and would carry out a component's replacement, so it must be an `up`.
func (d *Deployment) leavesPodIdentity() bool {
	cluster := d.run.Snapshot
	return !d.PodIdentity && d.command.Updates &&
		cluster != nil && cluster.Running != nil && manifest.WantsPodIdentity(cluster.Running.Spec.Template.Annotations)
}

// teardownNote registers the note under its usual name, unless dropAssociation needs it.
func (d *Deployment) teardownNote() error {
	if d.leavesPodIdentity() {
		return nil
	}
	var otherNames []pulumi.Alias
	for _, name := range append(slices.Sorted(maps.Values(noteNames)), noteLeaving) {
		otherNames = append(otherNames, pulumi.Alias{Name: pulumi.String(d.URN.Name() + name)})
	}
	name := d.URN.Name() + noteNames[cmp.Or(d.Teardown.V.Policy, holders.PolicyFail)]
	return trace.Short(func() error {
		return d.ctx.RegisterComponentResource(noteType, name, &struct{ pulumi.ResourceState }{}, append(d.ChildOptions(), pulumi.Aliases(otherNames))...)
	})
}

// dropAssociation deletes the association that the pods are leaving, and waits until EKS knows.
func (d *Deployment) dropAssociation() error {
	if !d.leavesPodIdentity() {
		return nil
	}
	note := &struct{ pulumi.ResourceState }{}
	association := pulumi.Aliases([]pulumi.Alias{iam.AssociationAlias(d.URN.Name())})
	err := d.ctx.RegisterComponentResource(noteType, d.URN.Name()+noteLeaving, note,
		append(d.ChildOptions(d.lastStep...), association, pulumi.DeleteBeforeReplace(true))...)
	if err != nil {
		return err
	}
	if _, err := prop.Await[pulumi.URN](d.ctx.Context(), note.URN()); err != nil || d.ctx.DryRun() || d.run.Err() != nil {
		return err
	}
	c, err := kube.Connect(d.Connection.Target, false, d.Log)
	if err != nil {
		return err
	}
	timeout := min(rollout.DissociationDelay, time.Duration(d.Settings.ReadyTimeoutSeconds)*time.Second)
	err = rollout.AwaitNoAssociation(d.ctx.Context(), c, d.run.Snapshot.Running, timeout)
	switch {
	case !kube.TimedOut(err):
		return c.Explain(d.ctx.Context(), err)
	case d.podRole().V == "" || d.Settings.AWSCheck != health.AWSRequire:
		// The user may have taken the association over, to keep it.
		return nil
	}
	return fmt.Errorf("iam: %w. New pods would get its credentials and not their role, so the pods have not rolled. Delete any "+
		"association that the service account %s/%s still has, and run `pulumi up` again with no --target or --exclude",
		err, d.Install.Namespace, d.Install.ServiceAccount)
}
