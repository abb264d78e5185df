package deploy

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

func TestChangesShowBothValuesAndNoCredential(t *testing.T) {
	type container = map[string]any
	deploymentWith := func(c container) manifest.Object {
		c["name"] = "c"
		o := manifest.Object{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": map[string]any{"namespace": "lb", "name": "d"}}
		o.Annotate(manifest.AnnotationFieldManager, manifest.FieldManager)
		o.Set([]any{c}, "spec", "template", "spec", "containers")
		return o
	}
	args := func(all ...any) container { return container{"args": all} }
	env := func(name string, value any) container {
		return container{"env": []any{container{"name": name, "value": value}}}
	}

	for name, c := range map[string]struct {
		old, next container
		want      string
	}{
		"an image":                  {container{"image": "a:1"}, container{"image": "a:2"}, `containers.c.image: "a:1" => "a:2"`},
		"a flag":                    {args("--a=1", "--b=2"), args("--a=1", "--b=3"), `--b: "2" => "3"`},
		"a flag that moves another": {args("--b=2"), args("--a=1", "--b=2"), `--a: (none) => "1"`},
		"a flag that goes":          {args("--a=1", "--b=2"), args("--b=2"), `--a: "1" => (none)`},
		"an unknown image":          {container{"image": "a:1"}, container{"image": prop.Unknown{}}, `containers.c.image: "a:1" => [unknown]`},
		"a secret flag":             {args(prop.Secret{Value: "--a=made-up"}), args("--a=2"), `--a: [secret] => "2"`},
		"a variable set by hand":    {env("A", "made-up"), env("A", "2"), `containers.c.env.A.value: [secret] => "2"`},
		"a new credential":          {env("API_TOKEN", "made-up"), env("API_TOKEN", "made-up-2"), `containers.c.env.API_TOKEN.value: [secret] => [secret]`},
	} {
		heading, lines, _ := strings.Cut(describeChanges(deploymentWith(c.old), deploymentWith(c.next)), "\n  ")
		assert.Equal(t, "old and new values of Deployment lb/d:", heading, name)
		assert.Equal(t, c.want, lines, name)
	}

	imported := deploymentWith(container{"image": "a:1", "terminationMessagePolicy": "File"})
	delete(imported.Map("metadata"), "annotations")
	text := describeChanges(imported, deploymentWith(container{"image": "a:2"}))
	assert.Contains(t, text, `image: "a:1" => "a:2"`)
	assert.NotContains(t, text, "terminationMessagePolicy", "the API server gives its defaults again")
}
