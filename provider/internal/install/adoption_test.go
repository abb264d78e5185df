package install

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/dropped"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/holders"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// adopting is a first attempt to adopt Helm's install.
func adopting() *scene {
	s := working()
	s.anew()
	s.underHelm()
	s.Adopt = true
	return s
}

// attempted is that attempt once it has written every object, and added one.
func attempted(t *testing.T) *scene {
	s := adopting()
	s.Claim.Entries = append(s.Claim.Entries, Entry{Ref: budget})
	begun := s.decide(Up)
	require.NoError(t, begun.Refusal)
	assert.ElementsMatch(t, []manifest.Ref{class, service, names.DeploymentRef(), webhooks}, begun.Originals)
	s.Records, s.Was, s.Cluster = Records{begun.Record}, &names, s.UID
	s.written()
	s.put(budget, madeBy(s.ID))
	s.put(begun.Record.originalsRef(), madeBy(s.ID))
	return s
}

func TestAnAdoptionHasOneCommitPoint(t *testing.T) {
	s := attempted(t)
	assert.Equal(t, "undo, delete PodDisruptionBudget", summary(s.decide(Abort)))
	assert.Equal(t, "undo, delete Secret Secret PodDisruptionBudget, drop record", summary(s.decide(Destroy)))
	s.Leaver.DownTo = manifest.PhaseSecret
	assert.Equal(t, "nothing", summary(s.decide(Destroy)), "only the last gate to go undoes it")

	finish := s.decide(Finish)
	assert.Equal(t, "record, commit, delete Secret, finish", summary(finish))
	assert.Equal(t, s.Records[0].originalsRef(), finish.Remove[0].Ref)

	// The run is killed once the record says so.
	s.Records = Records{finish.Record}
	assert.Equal(t, "nothing", summary(s.decide(Abort)))
	assert.Equal(t, "record", summary(s.decide(Up)))
	assert.Equal(t, summary(finish), summary(s.decide(Finish)))
	assert.Contains(t, summary(s.decide(Destroy)), "release")
}

func TestAnAdoptionThatAnEarlierReleaseLeftAtThePodsIsFinal(t *testing.T) {
	s := working()
	s.Records[0].Adopting = true
	assert.Contains(t, summary(s.decide(Destroy)), "release")
	assert.Equal(t, "record, commit, finish", summary(s.decide(Finish)))
}

func TestAdoptionsThatAreRefused(t *testing.T) {
	account := manifest.CoreRef(manifest.KindServiceAccount, "ns", "lbc")
	drops := func(stops bool) func(*scene) {
		return func(s *scene) { s.Takeover.Dropped.Settings = []dropped.Setting{{Input: "values.a", Stops: stops}} }
	}
	podIdentity := func(found PodIdentity) func(*scene) {
		return func(s *scene) {
			s.Identity, s.PodIdentity = Identity{Given: true, PodIdentity: true, Account: manifest.Digest("")}, found
		}
	}
	chart := func(s *scene) {
		s.putAll(metav1.ObjectMeta{
			Labels:        map[string]string{manifest.LabelInstance: "lbc"},
			ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "pulumi-kubernetes"}},
		})
	}
	theirRole := func(manager, asked string) func(*scene) {
		return func(s *scene) {
			s.Claim.Entries = append(s.Claim.Entries, Entry{Ref: account, Shared: true})
			s.Identity = Identity{Given: true, Role: manifest.Digest(asked)}
			fields := metav1.NewFieldsV1(`{"f:metadata":{"f:annotations":{"f:` + manifest.AnnotationRole + `":{}}}}`)
			s.put(account, metav1.ObjectMeta{
				Annotations:   map[string]string{manifest.AnnotationRole: "theirs"},
				ManagedFields: []metav1.ManagedFieldsEntry{{Manager: manager, FieldsV1: fields}},
			})
		}
	}

	type edits = []func(*scene)
	for name, c := range map[string]struct {
		edits edits
		says  string
	}{
		"a setting that matters":  {edits{drops(true)}, `allow: ["dropped-settings"]`},
		"one that is allowed":     {edits{drops(true), func(s *scene) { s.Allow.Listed = []string{allowDropped} }}, ""},
		"one that does not":       {edits{drops(false)}, ""},
		"a read that failed":      {edits{func(s *scene) { s.Takeover.Err = errors.New("reset") }}, "could not be compared"},
		"no preflight gate":       {edits{func(s *scene) { s.Steps = []Step{{}} }}, "no --target or --exclude"},
		"no agent":                {edits{podIdentity(PodIdentity{})}, podIdentityAgent},
		"one that the up adds":    {edits{podIdentity(PodIdentity{}), func(s *scene) { s.Preview, s.Identity.AfterAddon = true, true }}, ""},
		"an agent":                {edits{podIdentity(PodIdentity{Agent: true})}, ""},
		"an association":          {edits{podIdentity(PodIdentity{Associated: true})}, "already has"},
		"one of another account":  {edits{podIdentity(PodIdentity{Associated: true}), func(s *scene) { s.Identity.Account = "" }}, ""},
		"Flux":                    {edits{func(s *scene) { s.Flux = manifest.Object{} }}, "spec.suspend"},
		"another stack's Chart":   {edits{chart}, allowRetainedChart},
		"this stack's":            {edits{chart, func(s *scene) { s.Takeover.Displaced = []string{"urn"} }}, ""},
		"a class made by hand":    {edits{func(s *scene) { s.put(class, metav1.ObjectMeta{}) }}, "createIngressClassResource: false"},
		"another owner's role":    {edits{theirRole("eksctl", "ours")}, "has given it the role theirs"},
		"the same role":           {edits{theirRole("eksctl", "theirs")}, ""},
		"a role that awslbc gave": {edits{theirRole(manifest.FieldManager, "ours")}, ""},
		"a selector of its own":   {edits{func(s *scene) { s.Install.Selector = "a=b" }}, "kubectl delete deployment lbc"},
		"one with other names": {edits{func(s *scene) {
			s.Running.Spec.Selector.MatchLabels = map[string]string{manifest.LabelInstance: "lbc", manifest.LabelName: "alb"}
		}}, `nameOverride: "alb"`},
	} {
		s := adopting()
		for _, edit := range c.edits {
			edit(s)
		}
		if err := s.decide(Up).Refusal; c.says == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.says, name)
		}
	}
}

func TestAHandOverKeepsTheRoleOrChangesNothing(t *testing.T) {
	handOver := holders.Settings{Policy: holders.PolicyHandOver}
	created := func(s *scene) { s.Identity.Created = true }
	stored := func(s *scene) { s.Teardown = handOver }

	type edits = []func(*scene)
	for name, c := range map[string]struct {
		edits edits
		want  string
	}{
		"no role of its own":          {nil, "record, hand over, delete Secret, drop record"},
		"an earlier gate":             {edits{func(s *scene) { s.Leaver.DownTo = manifest.PhaseSecret }}, "record"},
		"a role, and no up":           {edits{created}, "refuse"},
		"a role, and an up":           {edits{created, stored}, "record, hand over, delete Secret, drop record"},
		"an up that did not finish":   {edits{created, func(s *scene) { s.Records[0].Teardown = &handOver }}, "refuse"},
		"a later one that took it up": {edits{created, stored, func(s *scene) { s.Records[0].Teardown = &holders.Settings{} }}, "refuse"},
		"a state with no values":      {edits{func(s *scene) { s.Cluster = "" }}, "refuse"},
		"an install that never ran":   {edits{states[HalfMade]}, "release, record, delete Secret IngressClass Service, drop record"},
	} {
		s := working()
		s.Policy = holders.PolicyHandOver
		for _, edit := range c.edits {
			edit(s)
		}
		assert.Equal(t, c.want, summary(s.decide(Destroy)), name)
	}

	s := working()
	created(s)
	stored(s)
	s.Policy = holders.PolicyDelete
	assert.Contains(t, strings.Join(s.decide(Destroy).Notices, ""), "stay in AWS")
}
