package install

import (
	"errors"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/helm"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// allowRetainedChart is the user's word that Pulumi will not delete a Chart's objects.
const allowRetainedChart = "retained-chart"

// ErrChartNotFound refuses an adoption that Pulumi would undo at the end of the run.
var ErrChartNotFound = errors.New("adopt: the controller's objects are Pulumi resources, such as a Chart's, and this component cannot " +
	"take the place of them and their CRDs, so Pulumi would delete them. Give the component the Chart's name and parent, and " +
	"leave out skipCrds. Or first have them retained, as " + migrationDocs + " shows, and then set `allow: [\"" + allowRetainedChart + "\"]`")

// chartNotChecked says what allowRetainedChart lets through.
const chartNotChecked = allowRetainedChart + " is allowed, so awslbc does not check that it takes the place of the Chart's resources. " +
	"Pulumi deletes each of them that this run shows as delete, and not as delete[retain]"

// fromChart reports whether a live object is a Pulumi resource of its own, and not part of a Helm release.
func fromChart(o metav1.Object) bool {
	return !manifest.Ours(o) && o.GetAnnotations()[helmReleaseName] == "" && helm.WrittenByPulumi(o)
}

// ChartURNs returns the URNs that an object would have as the child of a helm.v3.Chart or a
// helm.v4.Chart, beside the component or at the top of the stack, that is named as the component or the release.
func ChartURNs(component resource.URN, releaseName string, typ tokens.Type, ref manifest.Ref) (urns []resource.URN) {
	for _, parent := range []string{strings.TrimSuffix(string(component.QualifiedType()), string(component.Type())), ""} {
		add := func(chart, prefix string) {
			urns = append(urns, resource.NewURN(component.Stack(), component.Project(), tokens.Type(parent+chart), typ, prefix+ref.ID()))
		}
		for _, name := range []string{component.Name(), releaseName} {
			add("kubernetes:helm.sh/v4:Chart", name+":")
		}
		// With a resourcePrefix, a v3 Chart's release is named for that prefix and the Chart.
		add("kubernetes:helm.sh/v3:Chart", strings.TrimSuffix(releaseName, component.Name()))
		add("kubernetes:helm.sh/v3:Chart", "")
	}
	return urns
}
