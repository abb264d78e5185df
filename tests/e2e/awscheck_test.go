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

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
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

	w.step("a refusal fails every up, and admission goes on", func(w *world) {
		for range 2 {
			w.unrefused(func() {
				w.fails(w.tryUp(stack.Install(nil)), "assumed-role/nodes/i-0abc", "Set `iam`", `awsCheck: "warn"`)
			})
		}
	})

	w.step("under warn it is a warning, at every up and with no diff", func(w *world) {
		for run := range 2 {
			result := w.up(stack.Install(values{"awsCheck": "warn"}))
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
	required := stack.Install(nil)
	w.step("back at the default it fails an up that changes nothing else, and admission goes on", func(w *world) {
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
		w.fails(w.tryUp(stack.Install(values{"logLevel": "debug"})), "AccessDenied")
		w.ok(w.destroy())
		assert.Empty(w, w.leftovers())
	})
}

func TestPodsThatMissedTheirPodIdentityAreRolled(t *testing.T) {
	w := startBehindIAM(t, func(r *http.Request) bool {
		return strings.Contains(r.Header.Get("Authorization"), "Credential="+cluster.PodIdentityKey+"/")
	})
	w.installStandInAWS()
	identity := w.startPodIdentity()

	var result stack.Result
	w.unrefused(func() {
		done := make(chan stack.Result)
		go func() {
			done <- w.tryUp(stack.Install(values{"iam": values{"podIdentity": values{}}}))
		}()
		w.eventually("the first pods", func() bool { return w.get("pods", ".items[*].status.containerStatuses[*].ready") == "true true" })
		time.AfterFunc(3*time.Second, func() { identity.Associated.Store(true) })
		result = <-done
	})
	w.ok(result)
	assert.Equal(t, 2, strings.Count(w.get("pods", "..env[*].name"), "AWS_CONTAINER_CREDENTIALS_FULL_URI"))
	w.settled()
}

func TestAnUpFailsWhenTheRoleThatItMadeDoesNotWork(t *testing.T) {
	var denied atomic.Bool
	w := startBehindIAM(t, func(*http.Request) bool { return !denied.Load() })
	w.installStandInAWS()
	identity := w.startPodIdentity()
	identity.Associated.Store(true)
	program := func(role values) pulumi.RunFunc {
		return stack.Install(values{"iam": values{"podIdentity": role}, "defaultTargetType": "ip"})
	}

	w.step("with no Pod Identity agent, until the add-on is installed", func(w *world) {
		identity.NoAgent.Store(true)
		// An agent may be late, so its absence is waited for until the time-out.
		impatient := stack.Install(values{"iam": values{"podIdentity": values{}}, "defaultTargetType": "ip", "readyTimeoutSeconds": 25})
		w.fails(w.tryUp(impatient), "Install the EKS add-on eks-pod-identity-agent")
		identity.NoAgent.Store(false)
		assert.NotContains(w, w.up(program(values{})).Output, "warning")
	})

	w.step("after a change to the policy alone", func(w *world) {
		denied.Store(true)
		deny := values{"policyStatements": []any{values{"Effect": "Deny", "Action": "elasticloadbalancing:*", "Resource": "*"}}}
		result := w.fails(w.tryUp(program(deny)), "AccessDenied")
		assert.NotContains(w, strings.Join(result.Changes(), "\n"), "Deployment")
	})
}

func TestAnAnswerThatIsNotRecognisedOnlyWarns(t *testing.T) {
	t.Parallel()
	aws := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		_, _ = io.WriteString(w, "<ErrorResponse><Error><Code>NeverSeenBefore</Code></Error></ErrorResponse>")
	}))
	defer aws.Close()
	w := startWith(t, aws.URL)
	assert.Regexp(t, "(?s)warning: could not prove .*NeverSeenBefore", w.up(stack.Install(nil)).Output)
	w.settled()
}

func TestTheCheckOfAWSOutlastsBadWeather(t *testing.T) {
	t.Parallel()
	for _, weather := range cluster.BadWeather {
		t.Run(string(weather), func(t *testing.T) {
			w := start(t)
			w.up(stack.Install(values{"replicaCount": 1, "awsCheck": "off"}))
			w.Cluster.Spell(weather, 25*time.Second)
			assert.NotContains(t, w.up(stack.Install(values{"replicaCount": 1})).Output, "warning")
			assert.Positive(t, w.Cluster.CallsInBadWeather())
		})
	}
}

func TestPodsAreRestartedForAnAssociationThatTheProgramMakesLater(t *testing.T) {
	w := startBehindIAM(t, func(r *http.Request) bool {
		return strings.Contains(r.Header.Get("Authorization"), "Credential="+cluster.PodIdentityKey+"/")
	})
	identity := w.startPodIdentity()
	program := stack.Install(values{"replicaCount": 1, "awsCheck": "warn"})
	assert.Contains(t, w.up(program).Output, "run `pulumi up` again once that exists")

	identity.Associated.Store(true)
	w.unrefused(func() {
		output := w.up(program).Output
		assert.Contains(t, output, "started before EKS could give them their role")
		assert.NotContains(t, output, "AccessDenied")
	})
	assert.Contains(t, w.get("pods", "..env[*].name"), "AWS_CONTAINER_CREDENTIALS_FULL_URI")
	w.undisturbed()
}
