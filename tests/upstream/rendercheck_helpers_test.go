package upstream

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/render"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/rendercheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

func tagged(tag string, given tree) tree { return values.Merge(given, tree{"image": tree{"tag": tag}}) }

func valuesFor(c *chart.Chart, given tree) rendercheck.Values {
	return rendercheck.Values{
		Given:    values.Merge(tree{"clusterName": "demo"}, given),
		Defaults: c.Defaults(),
		Input:    func(path prop.Path) string { return slices.Concat(prop.Path{"values"}, path).String() },
	}
}

func checkable(t testing.TB, c *chart.Chart, given tree) (objects []manifest.Object, v rendercheck.Values) {
	t.Helper()
	v = valuesFor(c, given)
	result, err := render.Render(render.Request{Chart: c, ReleaseName: "lbc", Namespace: "kube-system", Values: v.Given, HasRole: true, AnnotateRole: true})
	require.NoError(t, err)
	for _, child := range result.Children {
		objects = append(objects, child.Object)
	}
	return objects, v
}

func deployment(objects []manifest.Object) manifest.Object {
	return objects[slices.IndexFunc(objects, func(o manifest.Object) bool { return o.Text("kind") == manifest.KindDeployment })]
}
