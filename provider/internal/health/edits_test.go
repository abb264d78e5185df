package health

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

func TestOnlySettingsThatTheProgramLacksAreEdits(t *testing.T) {
	inContainer := func(fields string) string {
		return `{"f:spec":{"f:template":{"f:spec":{"f:containers":{"k:{\"name\":\"c\"}":` + fields + `}}}}}`
	}
	variable, image := inContainer(`{"f:env":{"k:{\"name\":\"A\"}":{".":{},"f:name":{},"f:value":{}}}}`), inContainer(`{"f:image":{}}`)
	ref := manifest.Ref{APIVersion: "apps/v1", Kind: manifest.KindDeployment, Namespace: "lb", Name: "d"}

	read := func(manifest.Ref) (whole *map[string]any, err error) {
		err = json.Unmarshal([]byte(`{"spec": {"template": {"spec": {"hostNetwork": true, "containers": [
			{"name": "c", "args": ["--log-level=debug", "--token=made-up"], "env": [{"name": "A", "value": "made-up"}]}]}}}}`), &whole)
		return whole, err
	}

	for name, c := range map[string]struct{ manager, fields, want string }{
		"a variable":    {"kubectl-set", variable, `spec.template.spec.containers[name="c"].env[name="A"], set by kubectl-set`},
		"a plain field": {"k9s", `{"f:spec":{"f:template":{"f:spec":{"f:hostNetwork":{}}}}}`, "spec.template.spec.hostNetwork is true, set by k9s"},
		"flags":         {"k9s", inContainer(`{"f:args":{}}`), `spec.template.spec.containers[name="c"].args is [--log-level=debug [secret]], set by k9s`},
		"a variable's value": {
			"k9s", inContainer(`{"f:env":{"k:{\"name\":\"A\"}":{"f:value":{}}}}`), `spec.template.spec.containers[name="c"].env[name="A"].value, set by k9s`,
		},
		"one that both set":  {"kubectl-set", image, ""},
		"a Patch resource":   {"pulumi-kubernetes-1a2b3c4d", variable, ""},
		"an autoscaler":      {"kube-controller-manager", `{"f:spec":{"f:replicas":{}}}`, ""},
		"a restart of a pod": {"kubectl-rollout", `{"f:spec":{"f:template":{"f:metadata":{"f:annotations":{"f:restartedAt":{}}}}}}`, ""},
	} {
		live := &kube.Meta{}
		live.ManagedFields = []metav1.ManagedFieldsEntry{
			{Manager: manifest.FieldManager, FieldsV1: metav1.NewFieldsV1(image)},
			{Manager: c.manager, FieldsV1: metav1.NewFieldsV1(c.fields)},
		}
		var in ownership.Install
		in.Objects, in.Entries = ownership.Live{ref: live}, []ownership.Entry{{Ref: ref}}
		edits, err := Edits(in, read)
		require.NoError(t, err, name)
		if c.want == "" {
			assert.Empty(t, edits, name)
		} else {
			assert.Equal(t, []string{ref.String() + ": " + c.want}, edits, name)
		}
	}
}
