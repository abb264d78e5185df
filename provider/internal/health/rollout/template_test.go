package rollout

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

func TestOnlyTheProgramsPartOfTheTemplateCounts(t *testing.T) {
	with := func(field, manager string) string {
		text := fmt.Sprintf(`{
			"metadata": {"managedFields": [{"manager": %[2]q, "fieldsV1": {"f:spec": {"f:template": {"f:metadata": {"f:%[1]s": {"f:added": {}}}}}}}]},
			"spec": {"template": {"metadata": {%[1]q: {"added": "yes"}}}}}`, field, manager)
		var deployment manifest.Object
		require.NoError(t, json.Unmarshal([]byte(text), &deployment))
		return TemplateDigest(deployment)
	}
	plain := TemplateDigest(manifest.Object{})
	for _, field := range []string{"labels", "annotations"} {
		assert.Equal(t, plain, with(field, "Reloader"), field)
		assert.NotEqual(t, plain, with(field, manifest.FieldManager), field)
		assert.Equal(t, with(field, manifest.FieldManager), with(field, creatorManager), field)
	}
}
