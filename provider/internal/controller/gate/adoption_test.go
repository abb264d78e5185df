package gate

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adoption/dropped"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/allow"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown/holders"
)

// attempted is an attempt to adopt Helm's install that has written every object, and added one.
func attempted(t *testing.T) *scene {
	s := working(t, anew, underHelm, adopt)
	s.Install.Entries = append(s.Install.Entries, ownership.Entry{Ref: budget})
	require.NoError(t, s.preflight(false))
	require.True(t, s.run.guard.approved.adopts)
	written := madeBy("2")
	s.put(budget, written)
	written.UID = madeByHelm().UID
	s.putAll(written)
	s.Install.Cluster, s.formerArgs = types.UID(system.String()), &s.args
	return s
}

func TestAnAdoptionHasOneCommitPoint(t *testing.T) {
	s := attempted(t)
	deleted, err := s.destroy(Trust)
	require.NoError(t, err)
	assert.Empty(t, deleted, "only the last gate to go undoes it")
	deleted, err = s.destroy(Preflight)
	require.NoError(t, err)
	assert.Equal(t, "Secret PodDisruptionBudget ConfigMap", deleted)

	// The run is killed just after the commit.
	s = attempted(t)
	require.NoError(t, s.run.Adoption.Commit(t.Context(), s.operation(false).Client, s.observe()))
	assert.False(t, adoption.IsAttempt(s.observe()))
	deleted, err = s.destroy(Trust)
	require.NoError(t, err)
	assert.Equal(t, "Mutating Deployment Secret", deleted)
}

func TestAnAdoptionIsNotCommittedWhileAnObjectIsTheOldOwners(t *testing.T) {
	s := attempted(t)
	s.put(service, madeByHelm())
	_, err := planPruning(s.observe())
	assert.ErrorContains(t, err, service.String())
}

func TestAnAdoptionThatAnEarlierReleaseLeftAtThePodsIsFinal(t *testing.T) {
	assert.False(t, adoption.CanBeUndone(working(t, inRecord(func(r *ownership.Record) { r.Adopting = true })).observe()))
}

func TestAdoptionsThatAreRefused(t *testing.T) {
	drops := func(stops bool) func(*scene) {
		return func(s *scene) {
			s.run.Adoption.Survey.Dropped.Settings = []dropped.Setting{{Input: "values.a", Stops: stops}}
		}
	}
	podIdentity := func(s *scene) {
		s.Settings.Identity = iam.Identity{Given: true, PodIdentity: true, Account: manifest.Digest("")}
	}
	agent := func(s *scene) {
		s.put(manifest.Ref{APIVersion: "apps/v1", Kind: "DaemonSet", Namespace: "kube-system", Name: "eks-pod-identity-agent"}, metav1.ObjectMeta{})
	}
	container := func(s *scene) manifest.Object {
		return s.objects[deployment].Items("spec", "template", "spec", "containers")[0]
	}
	associated := func(s *scene) {
		container(s)["env"] = []any{map[string]any{"name": "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "value": "token"}}
	}
	chart := func(s *scene) {
		s.putAll(metav1.ObjectMeta{
			Labels:        map[string]string{manifest.LabelInstance: "lbc"},
			ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "pulumi-kubernetes"}},
		})
	}
	flux := func(s *scene) {
		s.put(manifest.Ref{APIVersion: "helm.toolkit.fluxcd.io/v2", Kind: "HelmRelease", Namespace: "flux", Name: "lbc"}, metav1.ObjectMeta{})
		s.objects[deployment].Set(map[string]any{"helm.toolkit.fluxcd.io/name": "lbc", "helm.toolkit.fluxcd.io/namespace": "flux"}, "metadata", "labels")
	}
	inConfigMaps := func(s *scene) {
		s.put(manifest.CoreRef("ConfigMap", "ns", "v1"), metav1.ObjectMeta{Labels: map[string]string{"owner": "helm", "name": "lbc"}})
	}
	otherNames := func(s *scene) {
		s.objects[deployment].Set(map[string]any{manifest.LabelInstance: "lbc", manifest.LabelName: "alb"}, "spec", "selector", "matchLabels")
	}
	// The inputs give the chart 3.7.1, whose controller has the same version.
	runs := func(chart, tag string, asked adoption.Versions) edits {
		return edits{func(s *scene) {
			asked.Chart = "3.7.1"
			s.Settings.Versions, s.args.Controller, s.args.Balancers.Version = asked, "3.7.1", "3.7.1"
			container(s)["image"] = "lbc:" + tag
			if chart != "" {
				s.objects[deployment].Set(lbc.Name+"-"+chart, "metadata", "labels", manifest.LabelChart)
			}
		}}
	}
	unasked, chartAsked, tagAsked := adoption.Versions{}, adoption.Versions{ChartAsked: true}, adoption.Versions{TagAsked: true}

	for name, c := range map[string]struct {
		edits edits
		says  string
	}{
		"a Helm release":         {nil, ""},
		"kept in ConfigMaps":     {edits{inConfigMaps}, "in ConfigMaps"},
		"another Helm release":   {edits{func(s *scene) { s.Install.ReleaseName = "x" }}, "releaseName and namespace to match"},
		"a setting that matters": {edits{drops(true)}, `allow: ["dropped-settings"]`},
		"one that is allowed":    {edits{drops(true), func(s *scene) { s.Settings.Allow = []string{allow.DroppedSettings} }}, ""},
		"one that does not":      {edits{drops(false)}, ""},
		"a read that failed":     {edits{func(s *scene) { s.run.Adoption.Survey.Err = errors.New("reset") }}, "could not be compared"},
		"no agent":               {edits{podIdentity}, "eks-pod-identity-agent"},
		"one that the up adds":   {edits{podIdentity, func(s *scene) { s.Settings.Identity.AfterAddon = true }}, ""},
		"an agent":               {edits{podIdentity, agent}, ""},
		"an association":         {edits{podIdentity, associated}, "already has"},
		"one of another account": {edits{podIdentity, associated, func(s *scene) { s.Settings.Identity.Account = "" }}, ""},
		"Flux":                   {edits{flux}, "spec.suspend"},
		"another stack's Chart":  {edits{chart}, allow.RetainedChart},
		"this stack's":           {edits{chart, func(s *scene) { s.run.Adoption.Survey.Displaced = []string{"urn"} }}, ""},
		"a class made by hand":   {edits{func(s *scene) { s.put(class, metav1.ObjectMeta{}) }}, "createIngressClassResource: false"},
		"a selector of its own":  {edits{func(s *scene) { s.args.Selector = "a=b" }}, "kubectl delete deployment lbc"},
		"one with other names":   {edits{otherNames}, `nameOverride: "alb"`},

		"the default's version":        {runs("3.7.1", "v3.7.1", unasked), ""},
		"with Flux's build metadata":   {runs("3.7.1_0a1b2c", "v3.7.1", unasked), ""},
		"an older chart":               {runs("1.13.0", "v2.13.0", unasked), `version: "1.13.0"`},
		"a newer chart":                {runs("3.8.0", "v3.8.0", unasked), `version: "3.8.0"`},
		"a chart that is too old":      {runs("1.4.0", "v2.4.0", unasked), "needs chart 1.7.0 or later"},
		"only the image is pinned":     {runs("3.6.0", "v3.6.0", tagAsked), "is of chart 3.6.0"},
		"an upgrade that is asked for": {runs("1.13.0", "v2.13.0", chartAsked), ""},
		"an image of its own":          {runs("3.7.1", "v3.7.0", chartAsked), "image.tag: "},
		"which the inputs name":        {runs("3.7.1", "v3.7.0", tagAsked), ""},
		"no chart's label":             {runs("", "v2.13.0", unasked), "lbc:v2.13.0"},
		"no label, and the same image": {runs("", "v3.7.1", unasked), ""},
		"no version at all":            {runs("", "latest", unasked), "lbc:latest"},
	} {
		says(t, working(t, append(edits{anew, underHelm, adopt}, c.edits...)...).preflight(true), c.says, name)
	}

	// Once the install is the component's, adopt may stay in the program through an upgrade.
	assert.NoError(t, working(t, append(runs("1.13.0", "v2.13.0", unasked), adopt)...).preflight(true))
}

func TestAHandOverKeepsTheRoleOrChangesNothing(t *testing.T) {
	created := func(s *scene) { s.Settings.MakesIAM = true }
	stored := func(s *scene) { s.Install.Teardown.Policy = holders.PolicyHandOver }
	unfinished := func(policy string) func(*scene) {
		return inRecord(func(r *ownership.Record) { r.Teardown = &ownership.Teardown{Policy: policy} })
	}
	neverRan := inRecord(func(r *ownership.Record) { r.Entry(deployment).UID = "" })

	t.Setenv(holders.EnvPolicy, holders.PolicyHandOver)
	for name, c := range map[string]struct {
		edits         edits
		deleted, says string
	}{
		"no role of its own":          {},
		"a role, and no up":           {edits: edits{created}, says: "Pulumi would delete"},
		"a role, and an up":           {edits: edits{created, stored}},
		"an up that did not finish":   {edits: edits{created, unfinished(holders.PolicyHandOver)}, says: "Pulumi would delete"},
		"a later one that took it up": {edits: edits{created, stored, unfinished(holders.PolicyFail)}, says: "Pulumi would delete"},
		"a state with no values":      {edits: edits{func(s *scene) { s.Install.Cluster = "" }}, says: "from before 0.3.0"},
		"an install that never ran":   {edits: edits{neverRan}, deleted: "Mutating Deployment Secret"},
	} {
		deleted, err := working(t, c.edits...).destroy(Trust)
		says(t, err, c.says, name)
		assert.Equal(t, c.deleted, deleted, name)
	}

	t.Setenv(holders.EnvPolicy, holders.PolicyDelete)
	s := working(t, created, stored)
	_, err := s.destroy(Preflight)
	require.NoError(t, err)
	assert.Contains(t, s.warnings(), "stay in AWS")
}

func TestAFailedAdoptionIsUndoneAlthoughTheOldOwnerHasMadeItsDeploymentAgain(t *testing.T) {
	s := attempted(t)
	s.put(deployment, metav1.ObjectMeta{UID: "made again"})
	op := s.operation(false)
	assert.Contains(t, s.run.Adoption.Abort(t.Context(), op.Client, op.Subject, time.Second), "is undone")
	assert.Equal(t, []string{"PodDisruptionBudget"}, s.deleted)
}
