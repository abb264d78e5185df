package rollout

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

const (
	logLines, longestLogLine = 10, 600
	// searchedLines is how far back in a log a refusal is looked for.
	searchedLines = 100
)

// lastLog returns the end of the controller's log, or "" if it cannot be had.
func lastLog(ctx context.Context, c *kube.Client, pod *corev1.Pod) string {
	if pod == nil {
		return ""
	}
	for _, previous := range []bool{true, false} {
		raw, err := c.PodLog(ctx, pod, manifest.PodContainer(pod.Spec).Name, logLines, previous)
		if err == nil && len(raw) > 0 {
			return quote(pod, string(raw))
		}
	}
	return ""
}

// lastRefusal returns the latest line in which the running controller is refused its Lease, or "".
func lastRefusal(ctx context.Context, c *kube.Client, pod *corev1.Pod) (string, error) {
	raw, err := c.PodLog(ctx, pod, manifest.PodContainer(pod.Spec).Name, searchedLines, false)
	if err != nil {
		return "", err
	}
	for _, line := range slices.Backward(strings.Split(string(raw), "\n")) {
		if lbc.RefusesLease(line) {
			return line, nil
		}
	}
	return "", nil
}

// quote makes lines of a pod's log fit for an error.
func quote(pod *corev1.Pod, log string) string {
	// The pod's environment is where its credentials would be.
	var env []any
	for _, variable := range manifest.PodContainer(pod.Spec).Env {
		env = append(env, prop.Secret{Value: variable.Value})
	}
	lines := strings.Split(prop.Redactor(env)(strings.TrimSpace(log)), "\n")
	for i, line := range lines {
		lines[i] = "  " + strings.ToValidUTF8(line[:min(len(line), longestLogLine)], "")
	}
	return strings.Join(lines, "\n")
}
