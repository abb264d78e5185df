package ownership

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// terminating lists what the install needs and the cluster is deleting.
func (in Install) terminating(crds []manifest.Ref) []manifest.Ref {
	needed := slices.AppendSeq(append(slices.Clone(crds), NamespaceRef(in.Namespace)), maps.Keys(in.Claimed()))
	return slices.DeleteFunc(needed, func(ref manifest.Ref) bool {
		o := in.Objects[ref]
		return o == nil || o.DeletionTimestamp == nil
	})
}

// CheckTerminating refuses to build on an object that will go as soon as it can.
func (in Install) CheckTerminating(crds []manifest.Ref) error {
	var lines []string
	for _, ref := range in.terminating(crds) {
		lines = append(lines, fmt.Sprintf("\n  %s: %s", ref, in.whatHolds(ref)))
	}
	if len(lines) == 0 {
		return nil
	}
	slices.Sort(lines)
	return fmt.Errorf("the install needs objects that are still terminating, and a deletion cannot be undone:%s\n"+
		"Nothing has changed. When they are gone, run `pulumi up --refresh`, which makes them again", strings.Join(lines, ""))
}

func (in Install) whatHolds(ref manifest.Ref) string {
	switch {
	case ref.Kind == manifest.KindCRD:
		return fmt.Sprintf("it waits for its objects, which `kubectl get %s --all-namespaces` lists", ref.Name)
	case ref.Kind == manifest.KindNamespace:
		return fmt.Sprintf("`kubectl describe namespace %s` says what it waits for", ref.Name)
	case ref.Kind == manifest.KindDeployment && len(in.Pods) > 0:
		var pods []string
		for _, pod := range in.Pods {
			pods = append(pods, "Pod "+pod.Namespace+"/"+pod.Name)
		}
		return "it waits for " + strings.Join(pods, ", ") + ", which a lost node or a finalizer may hold"
	}
	return "it waits for the finalizers " + strings.Join(in.Objects[ref].Finalizers, ", ")
}
