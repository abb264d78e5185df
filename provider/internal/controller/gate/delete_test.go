package gate

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown/holders"
)

// destroy deletes one gate, and returns the kinds that it has deleted. ConfigMap is the record.
func (s *scene) destroy(kind Gate) (string, error) {
	stored := Preflight.Encode(s.Shared, prop.Of(s.Install.ID), prop.Of(s.args), nil)
	err := kind.Delete(s.t.Context(), Call{ID: s.Install.ID, Old: stored, OldOutputs: Outputs{Cluster: s.Install.Cluster}, Run: s.run, Log: s.log})
	// The objects of one phase are deleted side by side. Only PhaseSetup has several here.
	inSetup := func(kind string) bool { return slices.Contains([]string{"IngressClass", "Lease", "Service"}, kind) }
	if first := slices.IndexFunc(s.deleted, inSetup); first >= 0 {
		others := len(slices.DeleteFunc(slices.Clone(s.deleted), inSetup))
		slices.Sort(s.deleted[first : first+len(s.deleted)-others])
	}
	return strings.Join(s.deleted, " "), err
}

const allObjects = "Mutating Deployment Secret IngressClass Service"

func TestWhatADestroyDeletes(t *testing.T) {
	lease := func(s *scene) { s.put(manifest.LeaseRef("ns", lbc.Lease), metav1.ObjectMeta{}) }
	neighbour := func(s *scene) {
		s.putRecord("awslbc-ns.other", ownership.Record{ID: "3", Owners: []string{another}, Names: manifest.Names{Namespace: "ns"}})
	}
	replaced := inRecord(func(r *ownership.Record) { r.Gates[Trust.Type] = "its successor" })
	theirs := inRecord(func(r *ownership.Record) { r.ID, r.Owners = "3", []string{another} })
	orphan := func(s *scene) { s.Install.Teardown.Policy = holders.PolicyOrphan }
	leaving := inRecord(func(r *ownership.Record) { r.Leaving = true })

	for name, c := range map[string]struct {
		gate          Gate
		edits         edits
		deleted, says string
	}{
		"the admission gate":           {Admission, nil, "", ""},
		"the rollout gate":             {Rollout, nil, "Mutating", ""},
		"the trust gate":               {Trust, nil, "Mutating Deployment Secret", ""},
		"the preflight gate":           {Preflight, edits{lease}, "Mutating Deployment Secret IngressClass Lease Service ConfigMap", ""},
		"a Lease that another may use": {Preflight, edits{lease, neighbour}, allObjects + " ConfigMap", ""},
		"a gate that was replaced":     {Trust, edits{replaced}, "", ""},
		"no record":                    {Preflight, edits{noRecord}, allObjects, ""},
		"nothing left":                 {Preflight, edits{empty, withALB}, "", ""},
		"another stack's install":      {Preflight, edits{theirs, withALB}, "", ""},
		"Helm's controller":            {Preflight, edits{underHelm, withALB}, "", ""},
		"another cluster":              {Preflight, edits{func(s *scene) { s.Install.Cluster = "other" }}, "", "no such install"},
		"a load balancer":              {Preflight, edits{withALB}, "", "Ingress default/app"},
		"one that is to be orphaned":   {Preflight, edits{withALB, orphan}, allObjects + " ConfigMap", ""},
		"after the pods have gone":     {Preflight, edits{withALB, leaving, without(deployment, webhooks)}, "Secret IngressClass Service ConfigMap", ""},
	} {
		deleted, err := working(t, c.edits...).destroy(c.gate)
		says(t, err, c.says, name)
		assert.Equal(t, c.deleted, deleted, name)
	}
}

func TestAFailedReadLeavesNothingToTakeForAbsent(t *testing.T) {
	for _, failing := range []string{"/namespaces/kube-system", "/configmaps", "/services/webhook", "/deployments/lbc", "/secrets", "/deployments"} {
		s := working(t, func(s *scene) { s.failing = failing })
		assert.Error(t, s.preflight(false), failing)
		deleted, err := s.destroy(Preflight)
		assert.Error(t, err, failing)
		assert.Empty(t, deleted, failing)
	}
}

func TestOnlyWhatIsProvenIsDeleted(t *testing.T) {
	rival := func(uid types.UID) func(*scene) {
		return func(s *scene) {
			s.putRecord("awslbc-3", ownership.Record{ID: "3", Owners: []string{another}, Objects: []ownership.Entry{
				{Ref: service, UID: uid}, {Ref: deployment.Named("ns", "theirs"), UID: "worked"},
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
		edits          edits
		deleted, named bool
	}{
		"the very object that the record has": {edits: edits{func(s *scene) { s.put(service, metav1.ObjectMeta{}) }}, deleted: true},
		"one with the install's label":        {edits: edits{madeAgain(madeBy("1"))}, deleted: true},
		"an earlier release's, under a lock":  {edits: edits{madeAgain(madeBy(""))}, deleted: true},
		"an earlier release's, with no lock":  {edits: edits{madeAgain(madeBy("")), noRecord}, named: true},
		"one with another install's label":    {edits: edits{madeAgain(madeBy("3"))}, named: true},
		"Helm's, of the same name":            {edits: edits{madeAgain(madeByHelm())}, named: true},
		"one that another record proves":      {edits: edits{rival(types.UID(service.String()))}, named: true},
		"one that another is taking over":     {edits: edits{madeAgain(madeBy("1")), rival("")}, named: true},
		"one that is marked to be kept":       {edits: edits{madeAgain(kept)}},
	} {
		plan, err := teardown.PlanFor(working(t, c.edits...).observe(), teardown.Request{Settings: holders.Settings{Policy: holders.PolicyFail}})
		require.NoError(t, err, name)
		assert.Equal(t, c.deleted, slices.Contains(ownership.RefsOf(plan.Remove), service), name)
		assert.Equal(t, c.named, strings.Contains(strings.Join(plan.Notices, ""), service.String()), name)
	}
}

func TestItsOwnSecondDeploymentIsNoOtherController(t *testing.T) {
	renamed, theirs := deployment.Named("ns", "renamed"), deployment.Named("ns", "theirs")
	s := working(t, inRecord(func(r *ownership.Record) { r.Add(ownership.Entry{Ref: renamed}) }))
	for ref, id := range map[manifest.Ref]string{renamed: "1", theirs: "3"} {
		s.put(ref, madeBy(id))
		s.objects[ref]["spec"] = s.objects[deployment]["spec"]
	}
	others, err := s.observe().OtherControllers(t.Context(), s.operation(false).Client)
	require.NoError(t, err)
	require.Len(t, others, 1)
	assert.Equal(t, "theirs", others[0].Name)
}

func TestTheNewestPolicyHolds(t *testing.T) {
	s := working(t)
	stored := holders.Settings{Policy: holders.PolicyDelete}
	policy := func(ofProgram *holders.Settings) string {
		return teardown.NewestSettings(ofProgram, s.observe().Record, stored).Policy
	}
	assert.Equal(t, holders.PolicyDelete, policy(nil))

	// An `up` with a new policy passes the preflight gate, and never reaches the gate that is being deleted.
	s.Install.Teardown.Policy = holders.PolicyOrphan
	require.NoError(t, s.preflight(false))
	assert.Equal(t, holders.PolicyOrphan, policy(nil))
	pruning, err := s.observe().Prune()
	require.NoError(t, err)
	assert.Nil(t, pruning.Record.Teardown)

	ofProgram := &holders.Settings{Policy: holders.PolicyFail}
	assert.Equal(t, holders.PolicyFail, policy(ofProgram))
	t.Setenv(holders.EnvPolicy, "yes")
	assert.Equal(t, "yes", policy(ofProgram))
	_, err = s.destroy(Preflight)
	assert.ErrorContains(t, err, "use one of fail, delete, orphan")
}
