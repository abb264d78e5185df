package awscheck

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

func TestBindingNamesItsTargetGroupAsTheControllerCan(t *testing.T) {
	const group = ":targetgroup/awslbc-access-check/0000000000000000"
	for _, c := range []struct {
		facts     Facts
		name, arn string
	}{
		{Facts{Version: "v3.7.1"}, probedTargetGroup, ""},
		{Facts{Version: "v2.11.0-ours"}, probedTargetGroup, ""},
		{Facts{Version: "v2.10.1", Region: "cn-north-1", RoleARN: "arn:aws-cn:iam::111122223333:role/a"}, "", "arn:aws-cn:elasticloadbalancing:cn-north-1:111122223333" + group},
		{Facts{Version: "latest"}, "", "arn:aws:elasticloadbalancing:us-east-1:000000000000" + group},
	} {
		var binding manifest.Object
		_, err := Ask(c.facts, func(tried manifest.Object) (string, error) {
			binding = tried
			return "", nil
		})
		require.NoError(t, err)
		assert.Equal(t, c.name, binding.Text("spec", "targetGroupName"), c.facts.Version)
		assert.Equal(t, c.arn, binding.Text("spec", "targetGroupARN"), c.facts.Version)
	}
}
