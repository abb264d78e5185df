package gate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

type tree = map[string]any

func trust(id prop.Value[string], args TrustArgs, facts tree) Stored {
	return Trust.Encode(Shared{Connection: &kube.Connection{RenderOnly: true}, Install: &Install{}}, id, prop.Of(args), facts)
}

func TestAGateRunsWhenItsArgumentsOrItsClusterChange(t *testing.T) {
	one, args := prop.Of("1"), TrustArgs{CA: "a"}
	for name, c := range map[string]struct {
		old, now Stored
		want     Verdict
	}{
		"the same":             {trust(one, args, nil), trust(one, args, nil), Same},
		"a secret now":         {trust(one, args, nil), trust(one, args, tree{"ca": prop.Secret{Value: "a"}}), Same},
		"another CA":           {trust(one, args, nil), trust(one, TrustArgs{CA: "b"}, nil), Update},
		"a first hook":         {trust(one, args, nil), trust(one, TrustArgs{CA: "a", Hooks: []string{"h"}}, nil), Update},
		"an unknown name":      {trust(one, args, nil), trust(one, args, tree{"service": prop.Unknown{}}), Update},
		"another cluster":      {trust(one, args, nil), trust(prop.Of("2"), args, nil), Update},
		"0.1.0's":              {Stored{partArgs: tree{"ca": "a", "provider": "default"}}, trust(one, args, nil), Same},
		"0.1.0's, and changed": {Stored{partArgs: tree{"ca": "b", "provider": "default"}}, trust(one, args, nil), Update},
	} {
		verdict, err := Trust.Diff(t.Context(), Call{Run: &Run{}, Old: c.old, New: c.now})
		require.NoError(t, err, name)
		assert.Equal(t, c.want, verdict, name)
	}
}

func TestANewCAAndANewDeploymentNameNeedTwoSteps(t *testing.T) {
	args := func(deployment, ca string) Stored {
		return trust(prop.Of("1"), TrustArgs{Names: manifest.Names{Deployment: deployment, Service: "s"}, CA: ca}, nil)
	}
	_, err := Trust.Pass(t.Context(), Call{Run: &Run{}, URN: "urn:pulumi:prod::infra::awslbc:gate:Trust::lbc-trust", Old: args("a", "1"), New: args("b", "2")})
	require.ErrorContains(t, err, "in one `up` and the certificates in another")
}

func TestTheConnectionIsStoredAsASecret(t *testing.T) {
	assert.IsType(t, prop.Secret{}, trust(prop.Of("1"), TrustArgs{}, nil).part(partConnection))
}

func TestAGateNamesWhyItRuns(t *testing.T) {
	preflight := func(owner, controller string) Stored {
		args := PreflightArgs{Controller: controller, Owned: Owned{Owner: owner}}
		return Preflight.Encode(Shared{Install: &Install{}}, prop.Of(""), prop.Of(args), nil)
	}
	old := preflight("dev", "3.7.1")
	for want, now := range map[string]Stored{onDrift: old, onRename: preflight("prod", "3.7.1"), onChange: preflight("prod", "3.8.0")} {
		assert.Equal(t, want, Preflight.Reason(Call{Run: &Run{}, Old: old, New: now}))
		assert.NotEmpty(t, now[want], "a diff can print only an input")
	}
}

func TestInputsThatWereStoredUnhiddenAreTheSame(t *testing.T) {
	old, now := trust(prop.Of("1"), TrustArgs{CA: "a"}, nil), Stored{}
	for key, value := range old {
		now[Hidden(key)] = value
	}
	require.NotContains(t, now, partArgs)
	verdict, err := Trust.Diff(t.Context(), Call{Run: &Run{}, Old: old, New: now})
	require.NoError(t, err)
	assert.Equal(t, Same, verdict)
}
