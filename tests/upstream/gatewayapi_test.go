package upstream

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// gatewayRelease is the release that the controller under test was built against.
const gatewayRelease = "1.6.0"

// mirror serves that release, with an empty cache.
func mirror(t *testing.T) {
	files := http.FileServer(http.Dir(tool(t, "gateway-api-crds")))
	server := httptest.NewServer(http.StripPrefix("/v"+gatewayRelease+"/config/crd", files))
	t.Cleanup(server.Close)
	t.Setenv("AWSLBC_GATEWAY_API_MIRROR", server.URL)
	t.Setenv(fetch.CacheEnv, t.TempDir())
}

// pinned returns that release in the channel that a controller needs.
func pinned(t *testing.T, controller string) gatewayapi.Source {
	s, err := gatewayapi.Args{Version: gatewayRelease}.Resolve(controller)
	require.NoError(t, err)
	return s
}

func quiet(string) {}

func definition(apiGroup, kind, bundle, channel string, served ...string) (crd gatewayapi.CRD) {
	crd.Name = strings.ToLower(kind) + "s." + apiGroup
	crd.Annotations = map[string]string{lbc.GatewayGroup + "/bundle-version": bundle, lbc.GatewayGroup + "/channel": channel}
	crd.Spec.Group, crd.Spec.Names.Kind, crd.Status.StoredVersions = apiGroup, kind, served[:1]
	for _, version := range served {
		crd.Spec.Versions = append(crd.Spec.Versions, gatewayapi.CRDVersion{Name: version, Served: true})
	}
	return crd
}

// cluster15 has what controller 3.4 needs.
func cluster15() (crds []gatewayapi.CRD) {
	for _, kind := range []string{"Gateway", "GatewayClass", "HTTPRoute", "GRPCRoute", "TLSRoute"} {
		crds = append(crds, definition(lbc.GatewayGroup, kind, "v1.5.0", lbc.ExperimentalChannel, "v1"))
	}
	for _, kind := range []string{"ListenerRuleConfiguration", "LoadBalancerConfiguration", "TargetGroupConfiguration"} {
		crds = append(crds, definition(lbc.GatewayAWSGroup, kind, "", "", "v1", "v1beta1"))
	}
	return append(crds,
		definition(lbc.GatewayGroup, "ReferenceGrant", "v1.5.0", lbc.ExperimentalChannel, "v1beta1", "v1"),
		definition(lbc.GatewayGroup, "TCPRoute", "v1.5.0", lbc.ExperimentalChannel, "v1alpha2"),
		definition(lbc.GatewayGroup, "UDPRoute", "v1.5.0", lbc.ExperimentalChannel, "v1alpha2"),
	)
}

func TestThePinsAreThoseOfUpstreamsFiles(t *testing.T) {
	mirror(t)
	for controller, channel := range map[string]string{lbc.Newest: lbc.StandardChannel, "3.4.0": lbc.ExperimentalChannel} {
		s := pinned(t, controller)
		require.Equal(t, channel, s.Channel)
		_, err := s.Read(t.Context(), quiet)
		assert.NoError(t, err)
	}
}

func TestAFileAndAFolderGiveTheSameCRDs(t *testing.T) {
	folder := filepath.Join(tool(t, "gateway-api-crds"), lbc.StandardChannel)
	inFolder, err := gatewayapi.Args{Path: folder}.Resolve(lbc.Newest)
	require.NoError(t, err)
	raw, err := inFolder.Read(t.Context(), quiet)
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "install.yaml")
	require.NoError(t, os.WriteFile(file, []byte(strings.ReplaceAll("# A licence.\n"+string(raw), "\n", "\r\n")), 0o600))

	var plans []gatewayapi.Plan
	for _, path := range []string{folder, file} {
		s, err := gatewayapi.Args{Path: path}.Resolve(lbc.Newest)
		require.NoError(t, err)
		p, err := s.Plan(t.Context(), quiet, lbc.Newest, nil)
		require.NoError(t, err)
		plans = append(plans, p)
	}
	require.Len(t, plans[0].Apply, 10, "the admission policy is left out")
	assert.True(t, assert.ObjectsAreEqual(plans[0], plans[1]))
}

func TestAnExperimentalClusterIsUpgradedOnItsChannel(t *testing.T) {
	mirror(t)
	p, err := pinned(t, lbc.Newest).Plan(t.Context(), quiet, lbc.Newest, cluster15())
	require.NoError(t, err)
	require.Len(t, p.Apply, 10)
	assert.Empty(t, gatewayapi.Lacks(lbc.Newest, p.Result).Missing())
	assert.Empty(t, gatewayapi.Lacks("3.4.0", p.Result).Missing(), "the old pods keep working during the rollout")
}

func TestAPlanThatWouldNotServeTheControllerFails(t *testing.T) {
	mirror(t)
	newer := definition(lbc.GatewayGroup, "TCPRoute", "v2.0.0", lbc.StandardChannel, "v2")
	_, err := pinned(t, lbc.Newest).Plan(t.Context(), quiet, lbc.Newest, []gatewayapi.CRD{newer})
	assert.ErrorContains(t, err, "would not serve TCPRoute gateway.networking.k8s.io/v1")
	assert.ErrorContains(t, err, "v2.0.0 is newer")
}
