package manifest

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOverlayCopiesOnlyAManagersFields(t *testing.T) {
	parse := func(text string) (o Object) {
		require.NoError(t, json.Unmarshal([]byte(text), &o))
		return o
	}
	live := parse(`{
		"metadata": {"finalizers": ["theirs", "ours"], "managedFields": [{"manager": "other", "fieldsV1": {
			"f:metadata": {"f:finalizers": {"v:\"theirs\"": {}}},
			"f:replicas": {}, "f:gone": {},
			"f:ports": {"k:{\"port\":443,\"protocol\":\"TCP\"}": {"f:name": {}}},
			"f:env": {"k:{\"name\":\"B\"}": {".": {}, "f:name": {}, "f:value": {}}}
		}}]},
		"replicas": 5, "image": "new",
		"ports": [{"port": 443, "protocol": "TCP", "name": "renamed"}],
		"env": [{"name": "B", "value": "theirs"}, {"name": "A", "value": "new"}]
	}`)
	managers, err := live.Managers()
	require.NoError(t, err)

	for overwrite, want := range map[bool]string{
		true:  `"replicas": 5, "ports": [{"port": 443, "name": "renamed"}]`,
		false: `"replicas": 2, "ports": [{"port": 443, "name": "webhook"}]`,
	} {
		o := parse(`{"replicas": 2, "image": "old", "ports": [{"port": 443, "name": "webhook"}], "env": [{"name": "A", "value": "old"}]}`)
		o.Overlay(live, managers[0].Fields, overwrite)
		assert.Equal(t, parse(`{`+want+`, "image": "old", "metadata": {"finalizers": ["theirs"]},
			"env": [{"name": "A", "value": "old"}, {"name": "B", "value": "theirs"}]}`), o)
	}
}
