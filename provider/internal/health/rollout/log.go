package rollout

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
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

// lastLog returns the end of the controller's log, or "" if the log cannot be read.
func lastLog(ctx context.Context, c *kube.Client, pod *corev1.Pod) string {
	if pod == nil {
		return ""
	}
	for _, previous := range []bool{true, false} {
		raw, err := c.PodLog(ctx, pod, logLines, previous)
		if err == nil && len(raw) > 0 {
			return quote(pod, string(raw))
		}
	}
	return ""
}

// lastRefusal returns the latest line of a log in which the controller is refused its Lease, or "".
func lastRefusal(log []byte) (last string) {
	for line := range strings.SplitSeq(string(log), "\n") {
		if lbc.RefusesLease(line) {
			last = line
		}
	}
	return last
}

// quote indents and shortens lines of a pod's log for an error, and hides the values of the pod's environment.
func quote(pod *corev1.Pod, log string) string {
	// Any variable may hold a credential. Only the names of AWS's own, which EKS injects, tell reliably whether they do.
	env := map[string]any{}
	for _, variable := range manifest.PodContainer(pod.Spec).Env {
		env[variable.Name] = variable.Value
		if !strings.HasPrefix(variable.Name, "AWS_") {
			env[variable.Name] = prop.Secret{Value: variable.Value}
		}
	}
	lines := strings.Split(prop.Redactor(credential.Mark(map[string]any{"env": env}))(strings.TrimSpace(log)), "\n")
	for i, line := range lines {
		lines[i] = "  " + strings.ToValidUTF8(line[:min(len(line), longestLogLine)], "")
	}
	return strings.Join(lines, "\n")
}
