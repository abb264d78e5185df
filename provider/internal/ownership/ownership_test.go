package ownership

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

func urn(stack, name string) string {
	return "urn:pulumi:" + stack + "::infra::awslbc:index:Controller::" + name
}

var (
	service = manifest.CoreRef("Service", "ns", "webhook")
	names   = manifest.Names{Namespace: "ns", ReleaseName: "lbc"}
)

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
	assert.ErrorContains(t, record.Refuse(claim(urn("dev", "lbc"), service)), `component "old" of stack infra/prod`)
}

func TestARecordKeepsAllThatAnUnfinishedUpMayHaveLeft(t *testing.T) {
	budget, live := manifest.CoreRef("PodDisruptionBudget", "ns", "lbc"), Live{service: {ObjectMeta: metav1.ObjectMeta{UID: "s"}}}
	before, after := claim(urn("prod", "old"), service, budget), claim(urn("prod", "new"), service)
	record := &Record{}
	record.Begin(before, names)
	record.Begin(after, names)
	assert.Equal(t, []string{before.Owner, after.Owner}, record.Owners)
	assert.Equal(t, before.Entries, record.Objects)
	assert.False(t, record.Finished(after, live))

	record.Finish(after, live)
	assert.Equal(t, []Entry{{Ref: service, UID: "s"}}, record.Objects)
	assert.True(t, record.Finished(after, live))
	assert.False(t, record.Finished(after, Live{service: {ObjectMeta: metav1.ObjectMeta{UID: "made again"}}}))
}

func TestComponentsOfOneProgramShareNothingInOneCluster(t *testing.T) {
	var claims Claims
	require.NoError(t, claims.Stake("a", claim(urn("prod", "first"), service)))
	require.NoError(t, claims.Stake("b", claim(urn("prod", "second"), service)))
	require.ErrorContains(t, claims.Stake("a", claim(urn("prod", "third"), service)), `component "first"`)
}

func TestOnlyALeftoverThatNothingReliesOnIsCleared(t *testing.T) {
	for name, c := range map[string]struct {
		kind             string
		proven           types.UID
		foreign, cleared bool
	}{
		"never part of a working install": {kind: "Service", cleared: true},
		"made again since":                {kind: "Service", proven: "earlier", cleared: true},
		"a certificate's Secret":          {kind: "Secret", proven: "it", cleared: true},
		"in use":                          {kind: "Service", proven: "it"},
		"someone else's":                  {kind: "Secret", foreign: true},
		"a namespace":                     {kind: "Namespace"},
	} {
		ref, o := manifest.CoreRef(c.kind, "", "it"), &kube.Meta{ObjectMeta: metav1.ObjectMeta{UID: "it"}}
		if !c.foreign {
			o.Annotations = map[string]string{manifest.AnnotationFieldManager: manifest.FieldManager}
		}
		assert.Equal(t, c.cleared, expendable(&Record{Objects: []Entry{{Ref: ref, UID: c.proven}}}, ref, o), name)
	}
}
