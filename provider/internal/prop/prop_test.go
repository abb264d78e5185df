package prop

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
)

func TestFromMapPutsTheMarksOnTheLeaves(t *testing.T) {
	text, asset := resource.NewProperty("a"), &resource.Asset{Text: "a"}
	object := resource.NewProperty(resource.PropertyMap{"text": text, "number": resource.NewProperty(1.0)})
	concealed := map[string]any{"text": Secret{"a"}, "number": Secret{int64(1)}}
	for name, c := range map[string]struct {
		given resource.PropertyValue
		want  any
	}{
		"null":               {resource.NewNullProperty(), nil},
		"a whole number":     {resource.NewProperty(123456789012.0), int64(123456789012)},
		"a fraction":         {resource.NewProperty(1.5), 1.5},
		"a huge number":      {resource.NewProperty(1e30), 1e30},
		"an empty list":      {resource.NewProperty([]resource.PropertyValue{}), []any{}},
		"an asset":           {resource.NewProperty(asset), asset},
		"a computed value":   {resource.MakeComputed(text), Unknown{}},
		"a secret object":    {resource.MakeSecret(object), concealed},
		"a secret unknown":   {resource.MakeSecret(resource.MakeComputed(text)), Unknown{}},
		"an unknown output":  {resource.NewProperty(resource.Output{Secret: true}), Unknown{}},
		"a known output":     {resource.NewProperty(resource.Output{Element: text, Known: true}), "a"},
		"a secret output":    {resource.NewProperty(resource.Output{Element: object, Known: true, Secret: true}), concealed},
		"a secret in a list": {resource.NewProperty([]resource.PropertyValue{text, resource.MakeSecret(text)}), []any{"a", Secret{"a"}}},
	} {
		assert.Equal(t, map[string]any{"v": c.want}, FromMap(resource.PropertyMap{"v": c.given}), name)
	}
}

func TestWalkVisitsTheLeavesInOrder(t *testing.T) {
	var paths []string
	tree := map[string]any{"c": nil, "b": []any{"x", map[string]any{"d": true}}, "a": Unknown{}}
	Walk(tree, func(path Path, _ any) { paths = append(paths, path.String()) })
	assert.Equal(t, []string{"a", "b[0]", "b[1].d", "c"}, paths)
}
