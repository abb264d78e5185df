package install

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/holders"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// states has a scene for each state.
var states = map[State]func(*scene){
	Unknown:        func(s *scene) { s.Snapshot = Snapshot{Err: errors.New("connection reset")} },
	AnotherCluster: func(s *scene) { s.underHelm(); s.UID = "elsewhere" },
	SomeoneElses: func(s *scene) {
		s.Records[0].ID, s.Records[0].Owners = "3", []string{another}
		s.putAll(madeBy("3"))
	},
	BeingAdopted: func(s *scene) {
		// The adoption has made its certificate's Secret, and has not reached the pods.
		s.putAll(madeByHelm())
		s.Records[0].Prove(s.Objects)
		s.put(mounted, madeBy("1"))
		s.Adopt, s.Records[0].Adopting = true, true
	},
	Absent:      (*scene).empty,
	Unrecorded:  func(s *scene) { s.Records = nil },
	HalfRemoved: func(s *scene) { s.Records[0].Leaving = true; s.withoutPods() },
	HalfMade:    func(s *scene) { s.Records[0].Objects = slices.Clone(s.Claim.Entries); s.withoutPods() },
	Ours:        func(*scene) {},
}

func (s *scene) withoutPods() {
	s.Running = nil
	delete(s.Objects, names.DeploymentRef())
	delete(s.Objects, webhooks)
}

// summary says in a few words what a decision does.
func summary(d Decision) string {
	if d.Refusal != nil {
		return "refuse"
	}
	var parts []string
	for _, step := range []struct {
		name  string
		taken bool
	}{
		{"import", d.Placement.Imports},
		{"run", d.Drift != ""},
		{"move", d.Move},
		{"release", d.Release != nil},
		{"record", d.Record != nil},
		{"adopt", d.Adopts},
		{"commit", d.Commit != nil},
		{"undo", d.Undo != nil},
		{"hand over", d.HandOver != nil},
		{"delete " + removed(d.Plan), len(d.Remove) > 0},
		{"finish", d.FinishedRecord != nil},
		{"drop record", d.DropRecord != nil},
	} {
		if step.taken {
			parts = append(parts, step.name)
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing")
}

func TestWhatEachCommandDoesInEachState(t *testing.T) {
	const all = "delete Mutating Deployment Secret IngressClass Service"
	commands := []string{
		Register: "Register", Compare: "Compare", Depart: "Depart", Up: "Up", Write: "Write",
		Recreate: "Recreate", Finish: "Finish", Abort: "Abort", Refresh: "Refresh", Destroy: "Destroy",
	}
	rows := []struct {
		state   State
		command Command
		want    string
	}{
		{Unknown, Register, "refuse"},
		{Unknown, Compare, "refuse"},
		{Unknown, Depart, "refuse"},
		{Unknown, Up, "refuse"},
		{Unknown, Write, "refuse"},
		{Unknown, Recreate, "refuse"},
		{Unknown, Finish, "refuse"},
		{Unknown, Abort, "refuse"},
		{Unknown, Refresh, "refuse"},
		{Unknown, Destroy, "refuse"},

		{AnotherCluster, Register, "nothing"},
		{AnotherCluster, Compare, "run"},
		{AnotherCluster, Depart, "nothing"},
		{AnotherCluster, Up, "refuse"},
		{AnotherCluster, Write, "refuse"},
		{AnotherCluster, Recreate, "nothing"},
		{AnotherCluster, Finish, "refuse"},
		{AnotherCluster, Abort, "nothing"},
		{AnotherCluster, Refresh, "refuse"},
		{AnotherCluster, Destroy, "refuse"},

		{SomeoneElses, Register, "nothing"},
		{SomeoneElses, Compare, "run"},
		{SomeoneElses, Depart, "nothing"},
		{SomeoneElses, Up, "refuse"},
		{SomeoneElses, Write, "refuse"},
		{SomeoneElses, Recreate, "nothing"},
		{SomeoneElses, Finish, "refuse"},
		{SomeoneElses, Abort, "nothing"},
		{SomeoneElses, Refresh, "nothing"},
		{SomeoneElses, Destroy, "nothing"},

		{BeingAdopted, Register, "import"},
		{BeingAdopted, Compare, "run"},
		{BeingAdopted, Depart, "refuse"},
		{BeingAdopted, Up, "record, adopt"},
		{BeingAdopted, Write, "nothing"},
		{BeingAdopted, Recreate, "nothing"},
		{BeingAdopted, Finish, "refuse"},
		{BeingAdopted, Abort, "undo"},
		{BeingAdopted, Refresh, "nothing"},
		{BeingAdopted, Destroy, "undo, delete Secret, drop record"},

		{Absent, Register, "nothing"},
		{Absent, Compare, "run"},
		{Absent, Depart, "refuse"},
		{Absent, Up, "record"},
		{Absent, Write, "nothing"},
		{Absent, Recreate, "nothing"},
		{Absent, Finish, "refuse"},
		{Absent, Abort, "nothing"},
		{Absent, Refresh, "nothing"},
		{Absent, Destroy, "release"},

		{Unrecorded, Register, "nothing"},
		{Unrecorded, Compare, "run"},
		{Unrecorded, Depart, "refuse"},
		{Unrecorded, Up, "record"},
		{Unrecorded, Write, "nothing"},
		{Unrecorded, Recreate, "nothing"},
		{Unrecorded, Finish, "refuse"},
		{Unrecorded, Abort, "nothing"},
		{Unrecorded, Refresh, "nothing"},
		{Unrecorded, Destroy, "release, " + all},

		{HalfRemoved, Register, "import"},
		{HalfRemoved, Compare, "nothing"},
		{HalfRemoved, Depart, "refuse"},
		{HalfRemoved, Up, "record"},
		{HalfRemoved, Write, "nothing"},
		{HalfRemoved, Recreate, "nothing"},
		{HalfRemoved, Finish, "refuse"},
		{HalfRemoved, Abort, "nothing"},
		{HalfRemoved, Refresh, "nothing"},
		{HalfRemoved, Destroy, "release, delete Secret IngressClass Service, drop record"},

		{HalfMade, Register, "nothing"},
		{HalfMade, Compare, "nothing"},
		{HalfMade, Depart, "refuse"},
		{HalfMade, Up, "record"},
		{HalfMade, Write, "nothing"},
		{HalfMade, Recreate, "delete Service"},
		{HalfMade, Finish, "refuse"},
		{HalfMade, Abort, "nothing"},
		{HalfMade, Refresh, "nothing"},
		{HalfMade, Destroy, "release, record, delete Secret IngressClass Service, drop record"},

		{Ours, Register, "nothing"},
		{Ours, Compare, "nothing"},
		{Ours, Depart, "refuse"},
		{Ours, Up, "record"},
		{Ours, Write, "nothing"},
		{Ours, Recreate, "nothing"},
		{Ours, Finish, "nothing"},
		{Ours, Abort, "nothing"},
		{Ours, Refresh, "nothing"},
		{Ours, Destroy, "release, record, " + all + ", drop record"},
	}
	require.Len(t, rows, len(states)*len(commands))

	for _, row := range rows {
		t.Run(string(row.state)+"/"+commands[row.command], func(t *testing.T) {
			s := working()
			states[row.state](s)
			s.Blocker, s.Stranded = service, []manifest.Ref{{Kind: "Ingress", Name: "app"}}
			before := manifest.Digest(s.Records)

			d := s.decide(row.command)
			assert.Equal(t, row.state, d.State, d.Reason)
			assert.NotEmpty(t, d.Reason)
			assert.Equal(t, row.want, summary(d), d.Refusal)
			assert.Equal(t, before, manifest.Digest(s.Records), "Decide has changed its snapshot")
		})
	}
}

func TestWhichClusterItIs(t *testing.T) {
	elsewhere := states[AnotherCluster]
	older := func(s *scene) { s.Cluster = "" }
	gone := func(s *scene) { s.AllowedOnce = []string{allowClusterGone} }
	retargeted := func(s *scene) { s.Retargeted = true }
	unretained := func(s *scene) {
		s.Stack = Stack{Was: &names, Unretained: true}
		s.Claim, s.Leaver.DownTo = Claim{}, manifest.PhaseWebhooks+1
	}
	firstRelease := func(s *scene) { s.Records = nil; s.putAll(madeBy("")) }

	type edits = []func(*scene)
	for name, c := range map[string]struct {
		edits   edits
		command Command
		want    string
	}{
		"a new kubeconfig for another cluster moves":    {edits{elsewhere, retargeted}, Compare, "move"},
		"one for the same cluster does not":             {edits{retargeted}, Compare, "nothing"},
		"a copy of the cluster, record and all":         {edits{func(s *scene) { s.UID = "restored" }}, Destroy, "refuse"},
		"a cluster that is gone is forgotten":           {edits{elsewhere, gone}, Destroy, "nothing"},
		"one that was made again gets the install":      {edits{elsewhere, (*scene).empty, gone}, Up, "record"},
		"but not over Helm's":                           {edits{elsewhere, gone}, Up, "refuse"},
		"an older state learns its cluster":             {edits{older}, Compare, "run"},
		"an older state with no record deletes nothing": {edits{older, firstRelease}, Destroy, "refuse"},
		"but may write its record again":                {edits{older, firstRelease}, Up, "record"},
		"an older state binds to no empty cluster":      {edits{older, (*scene).empty}, Up, "refuse"},
		"an older state follows its objects":            {edits{older, firstRelease, retargeted}, Compare, "run"},
		"an older state moves to an empty cluster":      {edits{older, (*scene).empty, retargeted}, Compare, "move"},
		"the first release applies its policy":          {edits{firstRelease, unretained}, Destroy, "release"},
		"but not to Helm's controller":                  {edits{(*scene).underHelm, unretained}, Destroy, "refuse"},
	} {
		s := working()
		for _, edit := range c.edits {
			edit(s)
		}
		assert.Equal(t, c.want, summary(s.decide(c.command)), name)
	}
}

func TestOnlyWhatIsProvenIsDeleted(t *testing.T) {
	rival := func(uid types.UID) func(*scene) {
		return func(s *scene) {
			s.Records = append(s.Records, &Record{ID: "3", Owners: []string{another}, Objects: []Entry{
				{Ref: service, UID: uid}, {Ref: names.DeploymentRef().Named("ns", "theirs"), UID: "worked"},
			}})
		}
	}
	madeAgain := func(o metav1.ObjectMeta) func(*scene) {
		o.UID = "again"
		return func(s *scene) { s.put(service, o) }
	}
	kept := madeBy("1")
	kept.Annotations[manifest.AnnotationPolicy] = "keep"

	for name, c := range map[string]struct {
		edit           func(*scene)
		deleted, named bool
	}{
		"the very object that the record has": {edit: func(s *scene) { s.put(service, metav1.ObjectMeta{}) }, deleted: true},
		"one with the install's label":        {edit: madeAgain(madeBy("1")), deleted: true},
		"an earlier release's, under a lock":  {edit: madeAgain(madeBy("")), deleted: true},
		"an earlier release's, with no lock":  {edit: func(s *scene) { madeAgain(madeBy(""))(s); s.Records = nil }, named: true},
		"one with another install's label":    {edit: madeAgain(madeBy("3")), named: true},
		"Helm's, of the same name":            {edit: madeAgain(madeByHelm()), named: true},
		"one that another record proves":      {edit: rival(types.UID(service.String())), named: true},
		"one that another is taking over":     {edit: func(s *scene) { madeAgain(madeBy("1"))(s); rival("")(s) }, named: true},
		"one that is marked to be kept":       {edit: madeAgain(kept)},
	} {
		s := working()
		c.edit(s)
		d := s.decide(Destroy)
		require.NoError(t, d.Refusal, name)
		assert.Equal(t, c.deleted, strings.Contains(removed(d.Plan), "Service"), name)
		assert.Equal(t, c.named, strings.Contains(strings.Join(d.Notices, ""), service.String()), name)
	}
}

func TestEachGateRemovesWhatWasMadeAfterIt(t *testing.T) {
	for downTo, want := range map[manifest.Phase]string{
		manifest.PhaseWebhooks + 1: "",
		manifest.PhaseWebhooks:     "Mutating",
		manifest.PhaseSecret:       "Mutating Deployment Secret",
		manifest.PhaseFoundation:   "Mutating Deployment Secret IngressClass Service Lease",
	} {
		s := working()
		s.put(leaseRef("ns"), metav1.ObjectMeta{})
		s.Leaver = Leaver{Type: "gate", ID: "a", DownTo: downTo}
		d := s.decide(Destroy)
		assert.Equal(t, want, removed(d.Plan))
		assert.Equal(t, downTo == manifest.PhaseFoundation, d.DropRecord != nil)

		s.Others = []*appsv1.Deployment{{ObjectMeta: metav1.ObjectMeta{Namespace: "ns"}}}
		assert.NotContains(t, removed(s.decide(Destroy).Plan), "Lease", "another controller uses it")

		s.Records[0].Gates["gate"] = "its successor"
		assert.Equal(t, "nothing", summary(s.decide(Destroy)))
	}
}

func TestItsOwnSecondDeploymentIsNoOtherController(t *testing.T) {
	s := working()
	renamed := &appsv1.Deployment{ObjectMeta: madeBy("1")}
	renamed.Namespace, renamed.Name = "ns", "renamed"
	theirs := &appsv1.Deployment{ObjectMeta: madeBy("3")}
	s.Others = []*appsv1.Deployment{renamed, theirs}
	s.Records[0].Add(Entry{Ref: names.DeploymentRef().Named("ns", "renamed")})

	assert.Equal(t, []*appsv1.Deployment{theirs}, s.decide(Destroy).Release.Others)
}

func TestTheNewestPolicyHolds(t *testing.T) {
	s := working()
	policy := func() string { return s.decide(Destroy).Release.Policy }
	s.Teardown.Policy = holders.PolicyOrphan
	begun := s.decide(Up).Record

	// The gate that is being deleted was never reached by that `up`.
	s.Teardown.Policy = holders.PolicyDelete
	assert.Equal(t, holders.PolicyDelete, policy())
	s.Records = Records{begun}
	assert.Equal(t, holders.PolicyOrphan, policy())
	assert.Nil(t, s.decide(Finish).FinishedRecord.Teardown)

	s.ProgramTeardown = &holders.Settings{Policy: holders.PolicyFail}
	assert.Equal(t, holders.PolicyFail, policy())
	s.Policy = holders.PolicyDelete
	assert.Equal(t, holders.PolicyDelete, policy())
	s.Policy = "yes"
	assert.ErrorContains(t, s.decide(Destroy).Refusal, "use one of fail, delete, orphan")
}

func TestAPreviewForecastsWhatFinishPrunes(t *testing.T) {
	t.Run("an object that the inputs have dropped", func(t *testing.T) {
		s := working()
		old, theirs := mounted.Named("ns", "tls-aaaaaaaaaa"), mounted.Named("ns", "tls-bbbbbbbbbb")
		s.put(budget, madeBy("1"))
		s.put(old, madeBy("1"))
		s.put(theirs, metav1.ObjectMeta{})
		s.TLSSecrets = append(s.TLSSecrets, old, theirs)
		s.Records[0].Add(Entry{Ref: budget})

		assert.Contains(t, strings.Join(s.decide(Up).Forecast, ""), budget.String())
		assert.Equal(t, []Removal{{Ref: old, UID: s.Objects[old].UID}, {Ref: budget, UID: s.Objects[budget].UID}}, s.decide(Finish).Remove)
	})
	t.Run("one of Helm's that the inputs do not give", func(t *testing.T) {
		s := working()
		s.put(budget, metav1.ObjectMeta{})
		s.anew()
		s.underHelm()
		s.Adopt, s.Helm.Objects = true, []manifest.Object{objectAt(service), objectAt(budget)}

		d := s.decide(Up)
		require.Len(t, d.Forecast, 2)
		assert.Regexp(t, `adopts(?s:.*)Service ns/webhook`, d.Forecast[0])
		assert.Regexp(t, `deletes.*\n  PodDisruptionBudget ns/lbc$`, d.Forecast[1])
		s.Records = Records{d.Record}
		s.written()
		assert.Equal(t, "PodDisruptionBudget", removed(s.decide(Finish).Plan))
	})
}

func TestOnlyALeftoverThatNothingReliesOnIsCleared(t *testing.T) {
	for name, c := range map[string]struct {
		ref     manifest.Ref
		live    metav1.ObjectMeta
		cleared bool
	}{
		"in use":                 {ref: service, live: madeBy("1")},
		"a certificate's Secret": {ref: mounted, live: madeBy("1"), cleared: true},
		"someone else's":         {ref: mounted},
		"another install's":      {ref: mounted, live: madeBy("3")},
		"a namespace":            {ref: namespaceRef("ns"), live: madeBy("")},
	} {
		s := working()
		s.put(c.ref, c.live)
		s.Blocker = c.ref
		assert.Equal(t, c.cleared, len(s.decide(Recreate).Remove) == 1, name)
	}
}

func TestARenameWaitsForAnUnfinishedReplacement(t *testing.T) {
	pod := func(role string) *corev1.Pod {
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{manifest.AnnotationPodRole: role}}}
	}
	secondSecret := func(o metav1.ObjectMeta) func(*scene) {
		return func(s *scene) {
			ref := mounted.Named("ns", "tls-aaaaaaaaaa")
			s.put(ref, o)
			s.TLSSecrets = append(s.TLSSecrets, ref)
		}
	}
	for name, c := range map[string]struct {
		edit    func(*scene)
		refused bool
	}{
		"pods of one role":     {func(s *scene) { s.Pods = []*corev1.Pod{pod("a"), pod("a")} }, false},
		"pods of two":          {func(s *scene) { s.Pods = []*corev1.Pod{pod("a"), pod("b")} }, true},
		"a second certificate": {secondSecret(madeBy("1")), true},
		"someone's lookalike":  {secondSecret(metav1.ObjectMeta{}), false},
	} {
		s := working()
		c.edit(s)
		require.NoError(t, s.decide(Register).Refusal, name)
		s.Claim.Owner += "-renamed"
		d := s.decide(Register)
		assert.Equal(t, c.refused, d.Refusal != nil, name)
		assert.Equal(t, !c.refused, slices.Contains(d.Placement.FormerOwners, me), name)
	}
}

func TestARecordThatCannotBeReadMattersOnlyIfItMayClaimTheObjects(t *testing.T) {
	unreadable := errors.New("cannot be read")
	for name, c := range map[string]struct {
		record  string
		edit    func(*scene)
		refused bool
	}{
		"beside the install's own":      {"awslbc-ns.other", func(*scene) {}, false},
		"when only its own is missing":  {"awslbc-ns.other", func(s *scene) { s.Records = nil }, false},
		"at a first install":            {"awslbc-ns.other", func(s *scene) { s.anew(); s.empty() }, false},
		"under the install's name":      {"awslbc-ns.lbc", func(s *scene) { s.anew(); s.empty() }, true},
		"under the install's ID":        {"awslbc-1", func(s *scene) { s.Records = nil }, true},
		"when another made its objects": {"awslbc-ns.other", func(s *scene) { s.anew(); s.Records, s.Adopt = nil, true }, true},
	} {
		s := working()
		c.edit(s)
		s.Records = append(s.Records, &Record{ID: "unreadable", stored: stored{name: c.record}, unreadable: unreadable})
		if refusal := s.decide(Up).Refusal; c.refused {
			assert.ErrorIs(t, refusal, unreadable, name)
		} else {
			assert.NoError(t, refusal, name)
		}
	}
}
