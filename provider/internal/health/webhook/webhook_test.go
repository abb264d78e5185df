package webhook

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/kubetest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

func hook(service, bundle string) admissionv1.MutatingWebhook {
	return admissionv1.MutatingWebhook{ClientConfig: admissionv1.WebhookClientConfig{
		Service: &admissionv1.ServiceReference{Name: service}, CABundle: []byte(bundle),
	}}
}

func hooks(list ...admissionv1.MutatingWebhook) *Config { return &Config{Webhooks: list} }

func TestWideningAddsTheCAOnceAndOnlyToTheControllersWebhooks(t *testing.T) {
	config := hooks(hook("ours", "old"), hook("theirs", "old"))
	for range 2 {
		Widen(config, manifest.Names{Service: "ours"}, "new")
		assert.Equal(t, hooks(hook("ours", "new\nold"), hook("theirs", "old")), config)
	}
}

func TestAMarkReplacesTheLastAndLeavesNoTrace(t *testing.T) {
	config := hooks(hook("ours", "ca"), hook("theirs", "ca"), hook("ours", ""))
	for _, c := range [][2]string{{"A", markPrefix + "A\n"}, {"B", markPrefix + "B\n"}, {"", ""}} {
		Mark(config, "ours", c[0])
		assert.Equal(t, hooks(hook("ours", "ca"+c[1]), hook("theirs", "ca"), hook("ours", "")), config)
	}
	config.Annotations = map[string]string{manifest.AnnotationInjectCA: "kube-system/serving-cert"}
	Mark(config, "ours", "C")
	assert.Equal(t, "ca", string(config.Webhooks[0].ClientConfig.CABundle))
}

func TestACertificateFromAFastClockIsNotServed(t *testing.T) {
	c, _ := kubetest.Connect(t, kube.Connect, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Date", time.Now().Add(-time.Hour).UTC().Format(http.TimeFormat))
	})
	require.ErrorContains(t, AwaitClock(t.Context(), c, time.Now()), "set this machine's clock")
	require.NoError(t, AwaitClock(t.Context(), c, time.Now().Add(-2*time.Hour)))
}

func TestARenewalIsOverdueAnHourAfterItsTime(t *testing.T) {
	due := func(ago time.Duration) string {
		return fmt.Sprintf(`{"status": {"renewalTime": %q, "notAfter": "2040-01-02T03:04:05Z"}}`, time.Now().Add(-ago).Format(time.RFC3339))
	}
	for name, c := range map[string]struct {
		code            int
		body            string
		overdue, failed bool
	}{
		"not yet issued": {code: http.StatusOK, body: `{}`},
		"not yet due":    {code: http.StatusOK, body: due(-24 * time.Hour)},
		"being renewed":  {code: http.StatusOK, body: due(50 * time.Minute)},
		"late":           {code: http.StatusOK, body: due(70 * time.Minute), overdue: true},
		"deleted":        {code: http.StatusNotFound},
		"unreadable":     {code: http.StatusForbidden, failed: true},
	} {
		t.Run(name, func(t *testing.T) {
			client, _ := kubetest.Connect(t, kube.Connect, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(c.code)
				_, _ = fmt.Fprint(w, c.body)
			})
			said, err := RenewalWarning(t.Context(), client, manifest.Names{Namespace: "kube-system", Certificate: "serving-cert"})
			require.Equal(t, c.failed, err != nil, "error: %v", err)
			if c.overdue {
				assert.Contains(t, said, "serving-cert, which expires at 2040-01-02T03:04:05Z")
			} else {
				assert.Empty(t, said)
			}
		})
	}
}
