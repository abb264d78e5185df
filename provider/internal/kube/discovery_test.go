package kube_test

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/kubetest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// serveReplies answers each path with its text or its status code, and any other path with 404. It records the requests.
func serveReplies(t *testing.T, replies map[string]any) (*kube.Client, *[]string) {
	var requests []string
	c, _ := kubetest.Connect(t, kube.Connect, func(w http.ResponseWriter, r *http.Request) {
		requests = append(requests, r.Method+" "+r.URL.Path)
		switch reply := replies[r.URL.Path].(type) {
		case string:
			_, _ = io.WriteString(w, reply)
		case int:
			w.WriteHeader(reply)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	})
	return c, &requests
}

// A guess from the spelling of EgressGateway gives the plural "egressgatewaies".
const (
	istio         = "/apis/networking.istio.io/v1"
	istioGateways = `{"resources": [{"name": "gateways", "kind": "Gateway"}, {"name": "gateways/status", "kind": "Gateway"},
		{"name": "egressgateways", "kind": "EgressGateway"}]}`
)

var egress = manifest.Ref{APIVersion: "networking.istio.io/v1", Kind: "EgressGateway", Namespace: "lb", Name: "out"}

func TestAnObjectIsAbsentOnlyIfTheClusterSaysSo(t *testing.T) {
	const object = istio + "/namespaces/lb/egressgateways/out"
	for name, c := range map[string]struct {
		replies       map[string]any
		found, failed bool
	}{
		"its plural is irregular":   {replies: map[string]any{istio: istioGateways, object: `{}`}, found: true},
		"the object does not exist": {replies: map[string]any{istio: istioGateways}},
		"the kind is not served":    {replies: map[string]any{istio: `{"resources": []}`}},
		"the group is not served":   {},
		"discovery is forbidden":    {replies: map[string]any{istio: http.StatusForbidden, object: `{}`}, failed: true},
		"discovery is not JSON":     {replies: map[string]any{istio: "<html>", object: `{}`}, failed: true},
	} {
		t.Run(name, func(t *testing.T) {
			client, _ := serveReplies(t, c.replies)
			o, err := kube.Get[kube.Meta](t.Context(), client, egress)
			assert.Equal(t, c.failed, err != nil, "error: %v", err)
			assert.Equal(t, c.found, o != nil)
		})
	}
}

func TestADeleteFindsThePluralByDiscoveryOfOneGroupVersion(t *testing.T) {
	client, requests := serveReplies(t, map[string]any{istio: istioGateways})
	gateway := manifest.Ref{APIVersion: egress.APIVersion, Kind: "Gateway", Namespace: "lb", Name: "in"}
	require.NoError(t, client.Delete(t.Context(), gateway, "uid"))
	assert.Equal(t, []string{"GET " + istio, "DELETE " + istio + "/namespaces/lb/gateways/in"}, *requests)
}

func TestAKindThatIsNotServedCannotBeListedOrWritten(t *testing.T) {
	client, _ := serveReplies(t, nil)
	const want = "does not serve the kind EgressGateway at networking.istio.io/v1"
	_, err := kube.List[kube.Meta](t.Context(), client, egress.Named("", ""), kube.Selector{})
	assert.ErrorContains(t, err, want)
	assert.ErrorContains(t, client.Apply(t.Context(), egress, kube.Meta{}), want)
}

func TestTheKindsThatTheControllerFinalizesNeedNoDiscovery(t *testing.T) {
	for _, kind := range lbc.FinalizedKinds {
		client, requests := serveReplies(t, nil)
		_, err := kube.Get[kube.Meta](t.Context(), client, manifest.Ref{APIVersion: kind.APIVersion, Kind: kind.Kind, Name: "web"})
		require.NoError(t, err)
		require.Len(t, *requests, 1)
		assert.Regexp(t, "/web$", (*requests)[0])
	}
}

func TestAKindIsFoundAtWhicheverVersionIsServed(t *testing.T) {
	const (
		group    = "/apis/" + lbc.GatewayGroup
		crd      = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/gateways." + lbc.GatewayGroup
		gateways = `{"resources": [{"name": "gateways", "kind": "Gateway"}]}`
		versions = `{"versions": [{"groupVersion": "` + lbc.GatewayGroup + `/v1beta1"}, {"groupVersion": "` + lbc.GatewayGroup + `/v1alpha2"}]}`
	)
	for name, c := range map[string]struct {
		replies map[string]any
		version string
		failed  bool
	}{
		"the version asked for":       {replies: map[string]any{group + "/v1": gateways}, version: "v1"},
		"the preferred of two others": {replies: map[string]any{group: versions, group + "/v1beta1": gateways, group + "/v1alpha2": gateways}, version: "v1beta1"},
		"only the least preferred":    {replies: map[string]any{group: versions, group + "/v1alpha2": gateways}, version: "v1alpha2"},
		"there is no CRD":             {},
		"the CRD serves no version":   {replies: map[string]any{crd: `{}`}, failed: true},
		"a version cannot be read":    {replies: map[string]any{group: versions, group + "/v1beta1": http.StatusForbidden}, failed: true},
	} {
		t.Run(name, func(t *testing.T) {
			client, _ := serveReplies(t, c.replies)
			ref, served, err := client.Served(t.Context(), lbc.GatewayGroup+"/v1", "Gateway")
			assert.Equal(t, c.failed, err != nil, "error: %v", err)
			require.Equal(t, c.version != "", served)
			if served {
				assert.Equal(t, lbc.GatewayGroup+"/"+c.version, ref.APIVersion)
			}
		})
	}
}
