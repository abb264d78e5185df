package cluster

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheControllerCreatesAndDeletesLoadBalancersInMoto(t *testing.T) {
	t.Parallel()
	moto, err := StartMoto(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(moto.Stop)
	f := newFixture(t, Options{AWSEndpoint: moto.URL})
	f.install(toJSON(t, moto.Values()))
	f.awaitRollout()
	f.awaitMutation()

	manifests := toJSON(t, Ingress("web", "alb")) + toJSON(t, LoadBalancerService("tcp"))
	f.must(manifests, "kubectl", "create", "--filename=-")
	f.must(manifests, "kubectl", "wait", "--filename=-", "--for=jsonpath={.status.loadBalancer.ingress[0].hostname}", "--timeout=2m")
	names, err := moto.LoadBalancers()
	require.NoError(t, err)
	assert.Len(t, names, 2)

	f.must(manifests, "kubectl", "delete", "--filename=-", "--timeout=2m")
	names, err = moto.LoadBalancers()
	require.NoError(t, err)
	assert.Empty(t, names)
	assert.Empty(t, f.kubectl("get", "targetgroupbindings", "--all-namespaces", "--output=name"))
}

func TestAnAWSEndpointMustBeOnLoopback(t *testing.T) {
	_, err := new(Cluster).serveAWS("https://aws.invalid")
	assert.ErrorContains(t, err, "not a loopback URL")
}

func toJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}
