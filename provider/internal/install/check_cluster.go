package install

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	utilversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

func checkVersion(text string) error {
	if v, err := utilversion.ParseGeneric(text); err != nil || v.AtLeast(utilversion.MustParseGeneric(manifest.OldestKubernetes)) {
		return err
	}
	return fmt.Errorf("the cluster runs Kubernetes %s, and awslbc needs %s or later for the preStop sleep and the webhook's "+
		"match conditions; upgrade the cluster first", text, manifest.OldestKubernetes)
}

// terminating lists what the install needs and the cluster is deleting.
func (s situation) terminating() []manifest.Ref {
	needed := slices.AppendSeq(s.foundation(), maps.Keys(s.claimed()))
	return slices.DeleteFunc(needed, func(ref manifest.Ref) bool {
		o := s.cluster.Objects[ref]
		return o == nil || o.DeletionTimestamp == nil
	})
}

// checkTerminating refuses to build on an object that will go as soon as it can.
func (s situation) checkTerminating() error {
	var lines []string
	for _, ref := range s.terminating() {
		lines = append(lines, fmt.Sprintf("\n  %s: %s", ref, s.whatHolds(ref)))
	}
	if len(lines) == 0 {
		return nil
	}
	slices.Sort(lines)
	return fmt.Errorf("the install needs objects that are still terminating, and a deletion cannot be undone:%s\n"+
		"Nothing has changed. When they are gone, run `pulumi up --refresh`, which makes them again", strings.Join(lines, ""))
}

func (s situation) whatHolds(ref manifest.Ref) string {
	switch {
	case ref.Kind == manifest.KindCRD:
		return fmt.Sprintf("it waits for its objects, which `kubectl get %s --all-namespaces` lists", ref.Name)
	case ref.Kind == manifest.KindNamespace:
		return fmt.Sprintf("`kubectl describe namespace %s` says what it waits for", ref.Name)
	case ref.Kind == manifest.KindDeployment && len(s.cluster.Pods) > 0:
		var pods []string
		for _, pod := range s.cluster.Pods {
			pods = append(pods, "Pod "+pod.Namespace+"/"+pod.Name)
		}
		return "it waits for " + strings.Join(pods, ", ") + ", which a lost node or a finalizer may hold"
	}
	return "it waits for the finalizers " + strings.Join(s.cluster.Objects[ref].Finalizers, ", ")
}
