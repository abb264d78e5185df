package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

const (
	logLines       = 10
	longestLogLine = 600
	// fatalRestarts lets a pod recover from one crash, as when the API server was briefly away.
	fatalRestarts = 2
)

// trouble is why a new pod is not ready.
type trouble struct {
	summary string
	pod     manifest.Object
	// kind is set for trouble that does not pass by itself once it has lasted for patience. A pod
	// without a node is not of that kind: its node may be part of the same `up`.
	kind     string
	patience time.Duration
}

// waitingPatience gives the container states that need a person, and how long each may be a blip.
var waitingPatience = map[string]time.Duration{
	"InvalidImageName":           0,
	"ErrImageNeverPull":          0,
	"CreateContainerConfigError": 30 * time.Second,
	"CreateContainerError":       30 * time.Second,
	"ImagePullBackOff":           90 * time.Second,
	"ErrImagePull":               90 * time.Second,
}

var noSuchImage = regexp.MustCompile(`(?i)not found|manifest unknown|does not exist`)

func (s rolloutState) trouble() (worst trouble) {
	if failure := condition(s.deployment, "ReplicaFailure"); failure.Text("status") == "True" {
		return trouble{summary: failure.Text("message"), kind: "ReplicaFailure", patience: 20 * time.Second}
	}
	for _, pod := range s.fresh {
		if !ready(pod) && worst.kind == "" {
			worst = podTrouble(pod)
		}
	}
	return worst
}

func podTrouble(pod manifest.Object) trouble {
	describe := func(format string, args ...any) trouble {
		return trouble{pod: pod, summary: "pod " + pod.Ref().Name + " " + strings.TrimSuffix(fmt.Sprintf(format, args...), ": ")}
	}
	if scheduled := condition(pod, "PodScheduled"); scheduled.Text("status") == "False" {
		return describe("is %s: %s", scheduled.Text("reason"), scheduled.Text("message"))
	}
	for _, container := range pod.Items("status", "containerStatuses") {
		waiting, last := container.Map("state", "waiting"), container.Map("lastState", "terminated")
		if waiting == nil {
			continue
		}
		reason := waiting.Text("reason")
		if reason == "CrashLoopBackOff" {
			t := describe("is in CrashLoopBackOff (%s, exit code %d)", last.Text("reason"), last.Number("exitCode"))
			if container.Number("restartCount") >= fatalRestarts {
				t.kind = reason
			}
			return t
		}
		t := describe("is in %s: %s", reason, waiting.Text("message"))
		if patience, stuck := waitingPatience[reason]; stuck {
			t.kind, t.patience = reason, patience
			if strings.Contains(reason, "ImagePull") && noSuchImage.MatchString(waiting.Text("message")) {
				t.patience = 0
			}
		}
		return t
	}
	return describe("is %s but not ready", cmp.Or(pod.Text("status", "phase"), "Pending"))
}

// fixes maps what a pod's status or log says to what to do. The first match wins.
var fixes = []struct {
	symptom *regexp.Regexp
	fix     string
}{
	{regexp.MustCompile(`EC2Metadata|instance metadata|failed to get VPC ID`),
		"The controller cannot reach instance metadata, as on Fargate or with a hop limit of 1: set the inputs region and vpcId."},
	{regexp.MustCompile(`no matches for kind|could not find the requested resource`),
		"A CRD is missing: remove skipCrds, or install this chart version's CRDs."},
	{regexp.MustCompile(`unknown flag|invalid argument|unknown feature|unable to load controller config`),
		"The controller refuses its flags: check values, and that values.image.tag matches the chart."},
	{regexp.MustCompile(`ImagePull|InvalidImageName|ErrImage`),
		"Check values.image and values.imagePullSecrets, and that the nodes can reach the registry."},
	{regexp.MustCompile(`serviceaccount .* not found`),
		"Create that service account first, or remove values.serviceAccount.create."},
	{regexp.MustCompile(`Unschedulable`),
		"Add nodes or a Fargate profile for this namespace, or check values.nodeSelector and values.tolerations."},
	{regexp.MustCompile(`OOMKilled`), "Raise values.resources.limits.memory."},
	{regexp.MustCompile(`address already in use`),
		"A port is taken on the node: change values.webhookBindPort or values.metricsBindAddr."},
	{regexp.MustCompile(`is forbidden: User`), "The service account lacks permissions: check values.rbac.create."},
}

// diagnose returns the pod's last log lines and the fix, if there is either.
func (c *cluster) diagnose(ctx context.Context, t trouble) error {
	var report []string
	log := c.lastLog(ctx, t.pod)
	if log != "" {
		report = append(report, "Its last log lines:\n"+log)
	}
	for _, known := range fixes {
		if known.symptom.MatchString(t.summary + "\n" + log) {
			report = append(report, known.fix)
			break
		}
	}
	if len(report) == 0 {
		return nil
	}
	return errors.New(strings.Join(report, "\n"))
}

// lastLog returns the end of the controller's log, or "" if it cannot be had.
func (c *cluster) lastLog(ctx context.Context, pod manifest.Object) string {
	if pod == nil {
		return ""
	}
	container := manifest.Container(manifest.Object{"spec": map[string]any{"template": map[string]any(pod)}})
	var env []any
	for _, variable := range container.Items("env") {
		env = append(env, prop.Secret{Value: variable.Text("value")})
	}
	for _, previous := range []bool{true, false} {
		raw, err := c.rest.Get().AbsPath("/api/v1/namespaces", pod.Ref().Namespace, "pods", pod.Ref().Name, "log").
			SetHeader("Accept", "*/*").Param("container", container.Text("name")).
			Param("tailLines", strconv.Itoa(logLines)).Param("previous", strconv.FormatBool(previous)).DoRaw(ctx)
		if err != nil || len(raw) == 0 {
			continue
		}
		// The pod's environment is where its credentials would be.
		lines := strings.Split(prop.Redactor(env)(strings.TrimSpace(string(raw))), "\n")
		for i, line := range lines {
			lines[i] = "  " + strings.ToValidUTF8(line[:min(len(line), longestLogLine)], "")
		}
		return strings.Join(lines, "\n")
	}
	return ""
}
