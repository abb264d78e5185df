package adoption

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

func TestOnlyTheChartThatMadeTheObjectsIsDisplaced(t *testing.T) {
	in := manifest.Install{Names: manifest.Names{Namespace: "ns", ReleaseName: "lbc", Deployment: "lbc"}}
	objects := map[resource.URN]manifest.Object{}
	child := func(chart string, ref manifest.Ref, uid string) string {
		urn := resource.NewURN("dev", "test", "kubernetes:helm.sh/v4:Chart", tokens.Type("kubernetes:"+ref.APIVersion+":"+ref.Kind), chart+":"+ref.ID())
		objects[urn] = manifest.Object{"apiVersion": ref.APIVersion, "kind": ref.Kind, "metadata": map[string]any{
			"namespace": ref.Namespace, "name": ref.Name, "uid": uid, "labels": map[string]any{manifest.LabelInstance: "lbc"},
		}}
		return string(urn)
	}
	crd, secret := manifest.CRDRef("targetgroupbindings.elbv2.k8s.aws"), manifest.CoreRef(manifest.KindSecret, "ns", "tls")
	want := []string{child("any", in.DeploymentRef(), "here"), child("any", crd, "")}
	child("any", secret, "")
	child("of another cluster", in.DeploymentRef(), "there")
	child("of another cluster", crd, "")

	claim := ownership.Claim{Entries: []ownership.Entry{{Ref: in.DeploymentRef()}, {Ref: secret}}}
	old := sortOldResources(objects, claim, ownership.Live{in.DeploymentRef(): {ObjectMeta: metav1.ObjectMeta{UID: "here"}}}, in)
	assert.ElementsMatch(t, want, old.displaced)
	assert.Equal(t, []manifest.Ref{secret}, old.deleted)
}
