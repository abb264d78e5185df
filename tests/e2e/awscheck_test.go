package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// startBehindIAM is a world in which a call reaches moto only if allows says so. Others are refused
// as those of a node's role are.
func startBehindIAM(t *testing.T, allows func(*http.Request) bool) *world {
	t.Parallel()
	aws, err := cluster.StartMoto(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(aws.Stop)
	target, err := url.Parse(aws.URL)
	require.NoError(t, err)
	moto := httputil.NewSingleHostReverseProxy(target)
	iam := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if allows(r) {
			moto.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(http.StatusForbidden)
		_, _ = io.WriteString(w, `<ErrorResponse><Error><Code>AccessDenied</Code><Message>User: arn:aws:sts::123456789012:assumed-role/nodes/i-0abc `+
			`is not authorized to perform: elasticloadbalancing:DescribeTargetGroups</Message></Error></ErrorResponse>`)
	}))
	t.Cleanup(iam.Close)
	return startWith(t, iam.URL)
}

func TestAnUpSaysWhetherTheControllerCanUseAWS(t *testing.T) {
	var allowed atomic.Bool
	var calls atomic.Int64
	w := startBehindIAM(t, func(*http.Request) bool {
		calls.Add(1)
		return allowed.Load()
	})

	w.step("a refusal is a warning, at every up and with no diff", func(w *world) {
		for run := range 2 {
			result := w.up(stack.Install(nil))
			assert.Regexp(w, "(?s)warning: .*AccessDenied", result.Output)
			assert.Contains(w, result.Output, "assumed-role/nodes/i-0abc")
			assert.Contains(w, result.Output, "Set `iam`")
			assert.Equal(w, run == 0, len(result.Changes()) > 0)
		}
	})
	w.step("off asks nothing", func(w *world) {
		before := calls.Load()
		assert.NotContains(w, w.up(stack.Install(values{"awsCheck": "off"})).Output, "AccessDenied")
		assert.Equal(w, before, calls.Load())
	})
	required := stack.Install(values{"awsCheck": "require"})
	w.step("require fails the up, and admission goes on", func(w *world) {
		w.unrefused(func() { w.fails(w.tryUp(required), "AccessDenied") })
	})
	w.step("with access it is quiet, creates nothing, and is not asked again", func(w *world) {
		allowed.Store(true)
		assert.NotContains(w, w.up(required).Output, "warning")
		assert.Empty(w, w.kubectl("get", "targetgroupbindings", "--all-namespaces", "--output=name"))
		before := calls.Load()
		w.settled()
		assert.Empty(w, w.up(required).Changes())
		assert.Equal(w, before, calls.Load())
	})
	w.step("new pods are asked again", func(w *world) {
		allowed.Store(false)
		w.fails(w.tryUp(stack.Install(values{"awsCheck": "require", "logLevel": "debug"})), "AccessDenied")
		w.ok(w.destroy())
		assert.Empty(w, w.leftovers())
	})
}

func TestPodsThatMissedTheirPodIdentityAreRolled(t *testing.T) {
	w := startBehindIAM(t, func(r *http.Request) bool {
		return strings.Contains(r.Header.Get("Authorization"), "Credential="+cluster.PodIdentityKey+"/")
	})
	w.installStandInAWS()
	identity, err := w.Cluster.StartPodIdentity(t.Context())
	require.NoError(t, err)

	var result stack.Result
	w.unrefused(func() {
		done := make(chan stack.Result)
		go func() {
			done <- w.tryUp(stack.Install(values{"awsCheck": "require", "iam": values{"podIdentity": values{}}}))
		}()
		w.eventually("the first pods", func() bool { return w.get("pods", ".items[*].status.containerStatuses[*].ready") == "true true" })
		time.AfterFunc(3*time.Second, func() { identity.Associated.Store(true) })
		result = <-done
	})
	w.ok(result)
	assert.Equal(t, 2, strings.Count(w.get("pods", "..env[*].name"), "AWS_CONTAINER_CREDENTIALS_FULL_URI"))
	w.settled()
}
