package kube_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/kubetest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

var secrets = manifest.CoreRef(manifest.KindSecret, "default", "")

func TestAListedObjectLosesItsAppliedCopyAndNoOtherAnnotation(t *testing.T) {
	c, _ := kubetest.Connect(t, kube.Connect, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"items": [{"metadata": {"annotations": {%q: "{}", "team": "a"}}}]}`, corev1.LastAppliedConfigAnnotation)
	})
	all, err := kube.List[kube.Meta](t.Context(), c, secrets, kube.Selector{})
	require.NoError(t, err)
	require.Len(t, all, 1)
	assert.Equal(t, map[string]string{"team": "a"}, all[0].Annotations)
}

// signal is an object that says when it has been decoded.
type signal struct{}

var decoded = make(chan struct{}, 1)

func (*signal) UnmarshalJSON([]byte) error {
	decoded <- struct{}{}
	return nil
}

func TestAPageIsDecodedWhileItArrives(t *testing.T) {
	c, _ := kubetest.Connect(t, kube.Connect, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, `{"items": [{}`)
		_ = http.NewResponseController(w).Flush()
		// A client that waits for the whole page never gets its end.
		select {
		case <-decoded:
			_, _ = io.WriteString(w, `]}`)
		case <-r.Context().Done():
		}
	})
	all, err := kube.List[signal](t.Context(), c, secrets, kube.Selector{})
	require.NoError(t, err)
	assert.Len(t, all, 1)
}

func TestAPageThatBreaksOffIsReadAgainAndNothingIsVisitedTwice(t *testing.T) {
	const first = `{"metadata": {"continue": "more"}, "items": [{"metadata": {"name": "a"}}, {"metadata": {"name": "b"}}]}`
	var requests atomic.Int64
	c, _ := kubetest.Connect(t, kube.Connect, func(w http.ResponseWriter, r *http.Request) {
		reply := first
		switch {
		case requests.Add(1) == 1:
			reply = first[:strings.LastIndex(first, ",")]
		case r.FormValue("continue") == "more":
			reply = `{"items": [{"metadata": {"name": "c"}}]}`
		}
		_, _ = io.WriteString(w, reply)
	})
	var names []string
	require.NoError(t, kube.Each(t.Context(), c, secrets, kube.Selector{}, func(o *kube.Meta) { names = append(names, o.Name) }))
	assert.Equal(t, []string{"a", "b", "c"}, names)
}
