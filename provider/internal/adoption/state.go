package adoption

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

// readState is the engine's function that returns each resource of a stack by its URN, with its outputs.
const readState = "pulumi:pulumi:readStackResourceOutputs"

// oldResources are those of this stack that stand for the objects of an install that is to be adopted.
type oldResources struct {
	// displaced are the URNs of those whose objects the component takes, or must not lose.
	displaced []string
	// deleted are the objects of the others, which Pulumi deletes once the program no longer has them.
	deleted []manifest.Ref
}

// findOldResources returns those that have the UID of a live object, whatever their names and parents, and their siblings.
func findOldResources(ctx *pulumi.Context, in ownership.Install, program Program) (oldResources, error) {
	// A self-managed backend gives "organization" as the organization, and may have no projects.
	stack := ctx.Stack()
	if organization := ctx.Organization(); organization != "organization" && organization != "" {
		stack = organization + "/" + ctx.Project() + "/" + stack
	}
	var reply map[string]any
	if _, err := ctx.InvokePackageRaw(readState, map[string]any{"stackName": stack}, &reply, ""); err != nil {
		return oldResources{}, err
	}
	objects := map[resource.URN]manifest.Object{}
	for key := range manifest.Object(reply).Map("outputs") {
		urn := resource.URN(key)
		isObject := urn.Type().Package() == "kubernetes" && !strings.HasSuffix(string(urn.Type()), "Patch")
		if isObject && !strings.Contains(string(urn.QualifiedType()), string(program.URN.Type())) {
			objects[urn] = manifest.Object(reply).Map("outputs", key, "outputs")
		}
	}
	return sortOldResources(objects, in.Claim, in.Objects, program.Rendered.Install), nil
}

func sortOldResources(objects map[resource.URN]manifest.Object, claim ownership.Claim, live ownership.Live, in manifest.Install) (old oldResources) {
	claimed := func(o manifest.Object) bool {
		ref := o.Ref()
		wanted := slices.ContainsFunc(claim.Entries, func(e ownership.Entry) bool { return e.Ref == ref && !e.Shared })
		return wanted && ref.Kind != manifest.KindSecret && live[ref] != nil && string(live[ref].UID) == o.Text("metadata", "uid")
	}
	// A Chart's children have one type of parent, and names that differ only in the object's own.
	family := func(urn resource.URN) [2]string {
		return [2]string{strings.TrimSuffix(string(urn.QualifiedType()), string(urn.Type())), strings.TrimSuffix(urn.Name(), objects[urn].Ref().ID())}
	}
	families := map[[2]string]bool{}
	for urn, o := range objects {
		if claimed(o) && family(urn)[0] != "" {
			families[family(urn)] = true
		}
	}

	account := manifest.CoreRef(manifest.KindServiceAccount, in.Namespace, in.ServiceAccount)
	for urn, o := range objects {
		ref, sibling := o.Ref(), families[family(urn)]
		ofRelease := sibling && o.Text("metadata", "labels", manifest.LabelInstance) == in.ReleaseName
		switch {
		case claimed(o), ofRelease && ref == account, sibling && ref.Kind == manifest.KindCRD && strings.HasSuffix(ref.Name, ".k8s.aws"):
			old.displaced = append(old.displaced, string(urn))
		case ofRelease:
			old.deleted = append(old.deleted, ref)
		}
	}
	return old
}
