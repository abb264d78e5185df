package cluster

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const location = "{region: us-west-2, vpcId: vpc-0123456789abcdef0}"

func TestTheRealControllerAdmitsServices(t *testing.T) {
	t.Parallel()
	const lag = 5 * time.Second
	f := newFixture(t, Options{SecretLag: lag})
	f.install(location)
	f.awaitRollout()
	f.awaitMutation()

	other, err := newPKI()
	require.NoError(t, err)
	f.kubectl("patch", "mutatingwebhookconfiguration/aws-load-balancer-webhook", "--patch",
		fmt.Sprintf(`{"webhooks":[{"name":"mservice.elbv2.k8s.aws","clientConfig":{"caBundle":%q}}]}`, encode(other.caPEM)))
	f.awaitRefusal("x509: certificate signed by unknown authority")

	// The other CA's certificate is for another name, which shows when the pod starts to serve it.
	changed := time.Now()
	f.kubectl("patch", "secret/aws-load-balancer-tls", "--patch",
		fmt.Sprintf(`{"data":{"tls.crt":%q,"tls.key":%q}}`, encode(other.certPEM), encode(other.keyPEM)))
	f.awaitRefusal("x509: certificate is valid for localhost")
	assert.GreaterOrEqual(t, time.Since(changed), lag)
}

// A pod that stops while in use can lose a request, so no pod stops here while the probe runs.
func TestAPodServesThroughItsPreStopSleep(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Options{CloseLag: time.Second})
	f.install(location)
	f.kubectl("patch", deployment, "--type=json", "--patch", `[
		{"op":"add","path":"/spec/template/spec/terminationGracePeriodSeconds","value":3600},
		{"op":"add","path":"/spec/template/spec/containers/0/lifecycle","value":{"preStop":{"sleep":{"seconds":3600}}}}]`)
	f.awaitRollout()
	old := f.awaitOnlyPod()
	f.awaitMutation()

	probe := f.Probe(t.Context())
	defer probe.Stop()
	f.kubectl("rollout", "restart", deployment)
	f.awaitRollout()
	require.NotEmpty(t, f.kubectl("get", "pod", old, "--output=jsonpath={.metadata.deletionTimestamp}"))
	// Time enough for a pod with no sleep to stop.
	time.Sleep(2 * time.Second)
	assert.Equal(t, "ok", f.kubectl("get", "--raw=/api/v1/namespaces/kube-system/pods/"+old+":61779/proxy/healthz"))
	assert.Empty(t, probe.Stop().Refusals)

	f.kubectl("delete", "pod", old, "--grace-period=1", "--timeout=2m")
	assert.NotEqual(t, old, f.awaitOnlyPod(), "the end of the grace period ends the sleep")
}

func TestAPodThatCannotRunSaysWhy(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Options{})
	reasons := []string{"get", "pods", controllerPods, "--output=jsonpath={..reason}"}

	f.SetSchedulable(false)
	f.install("{}")
	f.awaitOutput("Unschedulable", reasons...)

	f.kubectl("delete", "secret/aws-load-balancer-tls")
	f.SetSchedulable(true)
	f.awaitOutput(`secret "aws-load-balancer-tls" not found`, "get", "events", "--field-selector=reason=FailedMount")
	assert.Contains(t, f.kubectl(reasons...), "ContainerCreating")

	f.kubectl("create", "secret", "generic", "aws-load-balancer-tls")
	f.awaitOutput("CrashLoopBackOff", reasons...)
	log := f.kubectl("logs", controllerPods, "--previous", "--tail=1")
	assert.Equal(t, 1, strings.Count(log, "\n"))
	assert.Contains(t, log, "failed to introspect region from EC2Metadata")
	assert.Contains(t, log, "AWS_EC2_METADATA_DISABLED")

	f.kubectl("set", "image", deployment, controllerName+"=example.invalid/missing:v1")
	f.awaitOutput("ImagePullBackOff", reasons...)

	f.kubectl("delete", deployment, "--cascade=foreground", "--timeout=2m")
}

func TestALogIsServedFromATimeOnAndUntilItIsRotated(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Options{})
	f.install(location)
	f.awaitRollout()
	pod := f.awaitOnlyPod()
	const firstLine = `"msg":"version"`
	since := func(offset time.Duration) string {
		return f.kubectl("logs", pod, "--since-time="+time.Now().Add(offset).Format(time.RFC3339))
	}
	assert.Contains(t, since(-time.Hour), firstLine)
	assert.Empty(t, since(time.Hour))

	require.NoError(t, f.RotateLogs())
	assert.NotContains(t, since(-time.Hour), firstLine)
}

func encode(data []byte) string { return base64.StdEncoding.EncodeToString(data) }
