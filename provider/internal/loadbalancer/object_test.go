package loadbalancer

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// recorded is the Ingress of the stack that 0.3.0 wrote, with the manager that created it and one other.
const recorded = `{
	"kind": "Ingress",
	"metadata": {
		"name": "app", "namespace": "default", "generation": 1, "uid": "2787d1e3-f750-4ac9-811c-351f4917857b",
		"annotations": {
			"alb.ingress.kubernetes.io/actions.hello": "{\"type\":\"fixed-response\",\"fixedResponseConfig\":{\"statusCode\":\"200\",\"contentType\":\"text/plain\"}}",
			"pulumi.com/skipAwait": "true"
		},
		"managedFields": [
			{"manager": "pulumi-kubernetes", "fieldsV1": {
				"f:metadata": {"f:annotations": {"f:alb.ingress.kubernetes.io/actions.hello": {}}}, "f:spec": {"f:ingressClassName": {}}
			}},
			{"manager": "kubectl", "fieldsV1": {"f:metadata": {"f:annotations": {"f:alb.ingress.kubernetes.io/scheme": {}}}}}
		]
	},
	"spec": {"defaultBackend": {"service": {"name": "hello", "port": {"name": "use-annotation"}}}, "ingressClassName": "alb"}
}`

func recordedIngress(t *testing.T) (o *object) {
	require.NoError(t, json.Unmarshal([]byte(recorded), &o))
	return o
}

func TestTheDigestOfAnObjectIsTheOneThatReleasesStored(t *testing.T) {
	assert.Equal(t, "7def9fc5da", recordedIngress(t).digest())
}

func TestAProgramRemovesOnlyTheFieldsThatItOwns(t *testing.T) {
	live := recordedIngress(t)
	live.Annotations[lbc.AnnotationScheme] = lbc.Internal

	planned := subject{Spec: manifest.Object{"ingressClassName": nil}}.appliedTo(live, "pulumi-kubernetes-1234")
	assert.Equal(t, map[string]string{lbc.AnnotationScheme: lbc.Internal, "pulumi.com/skipAwait": "true"}, planned.Annotations)
	assert.NotContains(t, planned.Spec, "ingressClassName")

	// A program that only names the object changes nothing.
	assert.Equal(t, live.digest(), subject{}.appliedTo(live, "").digest())
}

func TestABindingIsFinishedOnlyWhileItHasACheckpoint(t *testing.T) {
	binding := &object{}
	binding.Annotations = map[string]string{"elbv2.k8s.aws/checkpoint-timestamp": "1000000005", "elbv2.k8s.aws/checkpoint": ""}
	assert.Zero(t, binding.checkpoint())
	binding.Annotations["elbv2.k8s.aws/checkpoint"] = "abc/def"
	assert.Equal(t, at(5), binding.checkpoint().UTC())
}
