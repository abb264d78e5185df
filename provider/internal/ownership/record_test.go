package ownership

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

const me = "urn:pulumi:prod::infra::awslbc:index:Controller::lbc"

var (
	names   = manifest.Names{Namespace: "ns", ReleaseName: "lbc", Deployment: "lbc"}
	service = manifest.CoreRef(manifest.KindService, "ns", "webhook")
	budget  = manifest.Ref{APIVersion: "policy/v1", Kind: "PodDisruptionBudget", Namespace: "ns", Name: "lbc"}
)

func urn(stack, name string) string {
	return "urn:pulumi:" + stack + "::infra::awslbc:index:Controller::" + name
}

func claim(owner string, refs ...manifest.Ref) Claim {
	c := Claim{Owner: owner}
	for _, ref := range refs {
		c.Entries = append(c.Entries, Entry{Ref: ref})
	}
	return c
}

func TestOnlyTheSameReleaseInTheSameStackIsAFormerName(t *testing.T) {
	record := &Record{ID: "1"}
	record.Begin(claim(urn("prod", "old"), service), names)
	records := Records{record}

	assert.Same(t, record, records.Of(claim(urn("prod", "old")), manifest.Names{}))
	assert.Same(t, record, records.Of(claim(urn("prod", "new"), service), names))
	assert.Nil(t, records.Of(claim(urn("dev", "old"), service), names))
	assert.Nil(t, records.Of(claim(urn("prod", "new"), service), manifest.Names{Namespace: "ns", ReleaseName: "second"}))
	assert.Nil(t, records.Of(claim(urn("prod", "new"), service.Named("ns", "other")), names))
	assert.ErrorContains(t, Identify(Subject{Claim: claim(urn("dev", "lbc"), service)}, Snapshot{Records: records}).CheckRivals(), `component "old" of stack infra/prod`)
}

func TestARecordKeepsAllThatAnUnfinishedUpMayHaveLeft(t *testing.T) {
	live := Live{service: {ObjectMeta: metav1.ObjectMeta{UID: "s"}}}
	before, after := claim(urn("prod", "old"), service, budget), claim(urn("prod", "new"), service)
	record := &Record{}
	record.Begin(before, names)
	record.Begin(after, names)
	assert.Equal(t, []string{before.Owner, after.Owner}, record.Owners)
	assert.Equal(t, before.Entries, record.Objects)

	record.Finish(after, live)
	assert.Equal(t, []Entry{{Ref: service, UID: "s"}}, record.Objects)
	assert.Equal(t, []string{after.Owner}, record.Owners)
}

func TestComponentsOfOneProgramShareNothingInOneCluster(t *testing.T) {
	var claims Claims
	require.NoError(t, claims.Stake("a", claim(urn("prod", "first"), service)))
	require.NoError(t, claims.Stake("b", claim(urn("prod", "second"), service)))
	require.ErrorContains(t, claims.Stake("a", claim(urn("prod", "third"), service)), `component "first"`)
}
