package ownership

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/kubetest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// configMaps plays an API server's ConfigMaps, with their resource versions.
func configMaps(t *testing.T) *kube.Client {
	var mutex sync.Mutex
	stored, version := map[string]corev1.ConfigMap{}, 0
	c, _ := kubetest.Connect(t, kube.Connect, func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		w.Header().Set("Content-Type", "application/json")
		reply := func(v any) { assert.NoError(t, json.NewEncoder(w).Encode(v)) }
		refuse := func(code int, reason metav1.StatusReason) {
			w.WriteHeader(code)
			reply(map[string]any{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code, "reason": reason})
		}
		var body struct {
			corev1.ConfigMap
			Preconditions struct{ ResourceVersion string }
		}
		if r.Method != http.MethodGet {
			assert.NoError(t, json.NewDecoder(r.Body).Decode(&body))
		}
		name := cmp.Or(body.Name, path.Base(r.URL.Path))
		live, exists := stored[name]

		switch {
		case name == "configmaps":
			reply(map[string]any{"items": slices.Collect(maps.Values(stored))})
		case r.Method == http.MethodPost && exists:
			refuse(http.StatusConflict, metav1.StatusReasonAlreadyExists)
		case r.Method != http.MethodPost && !exists:
			refuse(http.StatusNotFound, metav1.StatusReasonNotFound)
		case r.Method == http.MethodGet:
			reply(live)
		case cmp.Or(body.ResourceVersion, body.Preconditions.ResourceVersion) != live.ResourceVersion:
			refuse(http.StatusConflict, metav1.StatusReasonConflict)
		case r.Method == http.MethodDelete:
			delete(stored, name)
		default:
			version++
			body.UID, body.ResourceVersion = "uid", strconv.Itoa(version)
			stored[name] = body.ConfigMap
		}
	})
	return c
}

func TestOnlyOneFirstRunGetsTheLock(t *testing.T) {
	for _, release := range []string{"lbc", "a release that shares only some names"} {
		// judge returns the step with which a first run takes the lock, as judged on the cluster as it is now.
		judge := func(t *testing.T, c *kube.Client, id, release string) func() error {
			records, err := ReadRecords(t.Context(), c)
			require.NoError(t, err)
			subject := Subject{ID: id, Names: manifest.Names{Namespace: "ns", ReleaseName: release}, Claim: claim(me, service)}
			in := Identify(subject, Snapshot{Records: records})
			require.NoError(t, in.CheckRivals())
			return func() error { return in.Begun().Lock(t.Context(), c, in.Superseded) }
		}
		holdsAlone := func(t *testing.T, c *kube.Client, id string) {
			require.NoError(t, Confirm(t.Context(), c, id))
			records, err := ReadRecords(t.Context(), c)
			require.NoError(t, err)
			require.Len(t, records, 1)
			assert.Equal(t, id, records[0].ID)
			assert.False(t, records[0].Unconfirmed)
		}

		t.Run("both have found an empty cluster, with "+release, func(t *testing.T) {
			c := configMaps(t)
			first, second := judge(t, c, "a", "lbc"), judge(t, c, "b", release)
			require.NoError(t, first())
			require.ErrorIs(t, second(), ErrTaken)
			holdsAlone(t, c, "a")
		})
		t.Run("the first has not confirmed, as after a kill, with "+release, func(t *testing.T) {
			c := configMaps(t)
			require.NoError(t, judge(t, c, "a", "lbc")())
			require.NoError(t, judge(t, c, "b", release)())
			require.ErrorIs(t, Confirm(t.Context(), c, "a"), ErrTaken)
			holdsAlone(t, c, "b")
		})
		t.Run("the first confirms at the last moment, with "+release, func(t *testing.T) {
			c := configMaps(t)
			require.NoError(t, judge(t, c, "a", "lbc")())
			second := judge(t, c, "b", release)
			require.NoError(t, Confirm(t.Context(), c, "a"))
			require.ErrorIs(t, second(), ErrTaken)
			holdsAlone(t, c, "a")
		})
	}
}

func TestANamespaceThatAnOlderRecordListsIsDropped(t *testing.T) {
	record, err := decodeRecord(&corev1.ConfigMap{Data: map[string]string{
		dataKey: `{"owners": ["` + me + `"], "objects": [{"kind": "Namespace", "name": "ns"}, {"kind": "Role", "name": "lbc"}]}`,
	}})
	require.NoError(t, err)
	assert.Equal(t, []Entry{{Ref: manifest.Ref{Kind: "Role", Name: "lbc"}}}, record.Objects)
}
