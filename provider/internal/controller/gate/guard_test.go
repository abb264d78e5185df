package gate

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/certs"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

const publicScheme = "--default-load-balancer-scheme=internet-facing"

func TestTheGuardJudgesAWriteThatDepartsFromTheApprovedChange(t *testing.T) {
	params := manifest.Ref{APIVersion: lbc.ELBAPIVersion, Kind: manifest.KindIngressClassParams, Name: "alb"}
	pods := func(flags ...string) Write {
		return Write{Phase: manifest.PhaseDeployment, Write: certs.Write{Ref: deployment, Deployment: controllerWith(flags...)}}
	}
	// The inputs make public the default, and keep the Ingress internal by new params on its class.
	pinned := func(s *scene) {
		s.renders(publicScheme)
		s.args.Balancers.Classes = map[string]risk.Class{"alb": {ALB: true, Params: "alb"}}
		s.args.Balancers.Params = map[string]risk.Params{"alb": {Scheme: lbc.Internal}}
	}
	writePin := func(s *scene) {
		s.put(params, madeBy("1"))
		s.objects[params].Set(lbc.Internal, "spec", "scheme")
		s.objects[class].Set(map[string]any{"apiGroup": lbc.ELBGroup, "kind": params.Kind, "name": "alb"}, "spec", "parameters")
	}
	takenOver := inRecord(func(r *ownership.Record) { r.ID, r.Owners = "3", []string{another} })
	const theALB = "Ingress default/app"

	for name, c := range map[string]struct {
		// inputs come before the preflight gate, and meanwhile between that gate and the write.
		inputs, meanwhile edits
		noPreflight       bool
		write             Write
		says              string
	}{
		"the approved write":                 {write: pods()},
		"a flag that a transform adds":       {write: pods(publicScheme), says: theALB},
		"a harmless one":                     {write: pods("--log-level=debug")},
		"a cluster name by a transform":      {write: pods("--cluster-name=other"), says: `uses "demo"`},
		"with the preflight gate left out":   {noPreflight: true, write: pods(publicScheme), says: theALB},
		"a write that leaves the change out": {inputs: edits{func(s *scene) { s.renders(publicScheme) }}, noPreflight: true, write: Write{Phase: manifest.PhaseSetup}},
		"after the write that it needs":      {inputs: edits{pinned}, meanwhile: edits{writePin}, write: pods(publicScheme)},
		"with that write left out":           {inputs: edits{pinned}, write: pods(publicScheme), says: theALB},
		"a Gateway gate by a transform":      {write: pods("--feature-gates=NLBGatewayAPI=true"), says: "gatewayApi"},
		"after another stack has taken over": {meanwhile: edits{takenOver}, write: pods(), says: "belong to"},
		"a prune that was not approved":      {write: Write{Phase: afterAllPhases, pruned: []manifest.Ref{class}}, says: theALB},
		"an adoption with no preflight gate": {inputs: edits{underHelm, adopt}, noPreflight: true, says: "no --target or --exclude"},
	} {
		s := working(t, append(c.inputs, withALB)...)
		if !c.noPreflight {
			require.NoError(t, s.preflight(false), name)
		}
		_, err := s.run.Begin(t.Context(), PreflightResult{Inputs: s.Shared, Args: s.args, Checkable: true, Log: s.log})
		require.NoError(t, err, name)
		for _, edit := range c.meanwhile {
			edit(s)
		}
		says(t, s.run.Admit(t.Context(), c.write), c.says, name)
		assert.Equal(t, c.says != "", errors.Is(s.run.Admit(t.Context(), Write{}), ErrRefused), name)
	}
}

func TestTheCheckupIsReadAgainOnlyAfterAWrite(t *testing.T) {
	s := working(t)
	hasPods := func() bool {
		in, err := s.operation(false).liveInstall(t.Context())
		require.NoError(t, err)
		return in.Running != nil
	}
	require.True(t, hasPods())
	without(deployment)(s)
	s.run.noteStep(true)
	assert.True(t, hasPods())
	s.run.noteStep(false)
	assert.False(t, hasPods())
}
