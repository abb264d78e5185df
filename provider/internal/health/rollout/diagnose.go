package rollout

import (
	"errors"
	"regexp"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// A remedy is what to do about some text in a pod's status or log.
type remedy struct {
	// symptom is a regular expression for that text.
	symptom string
	// flag, if it is set, limits the remedy to pods that run the controller with that flag.
	flag string
	// lasting says that a restart will not help.
	lasting bool
	fix     string
}

// remedies are tried in order.
var remedies = []remedy{
	{symptom: "failed to get VPC ID", flag: "aws-vpc-tags",
		fix: "The controller cannot look up its VPC by values.vpcTags: check its role, its route to AWS, and that one VPC has those tags."},
	{symptom: "EC2Metadata|instance metadata|failed to get VPC ID", lasting: true,
		fix: "The controller cannot reach instance metadata, as on Fargate or with a hop limit of 1: set the inputs region and vpcId."},
	{symptom: "no matches for kind|could not find the requested resource",
		fix: "A CRD is missing: remove skipCrds, or install this chart version's CRDs."},
	{symptom: "unknown flag|invalid argument|unknown feature|unable to load controller config", lasting: true,
		fix: "The controller refuses its flags: check values, and that image.tag matches the chart."},
	{symptom: "ImagePull|InvalidImageName|ErrImage",
		fix: "Check the input image and values.imagePullSecrets, and that the nodes can reach the registry."},
	{symptom: "error looking up service account",
		fix: "Create that service account first, or remove serviceAccount.create. If it was deleted by hand, run `pulumi up --refresh`."},
	{symptom: portClash,
		fix: "With hostNetwork a node has room for one pod, and an old pod holds the ports on each. Set values.updateStrategy to " +
			"{rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}, which needs two replicas to refuse no request, or add a node."},
	{symptom: "Unschedulable",
		fix: "Add nodes or a Fargate profile for this namespace, or check nodeSelector and tolerations."},
	{symptom: "OOMKilled", fix: "Raise resources.limits.memory."},
	{symptom: "address already in use",
		fix: "A port is taken on the node: change values.webhookBindPort or values.metricsBindAddr."},
	{symptom: "is forbidden: User", fix: "The service account lacks permissions: check values.rbac.create."},
}

func remedyFor(t trouble, log string) remedy {
	for _, r := range remedies {
		if matches(t.summary+"\n"+log, r.symptom) && (r.flag == "" || t.pod != nil && manifest.PodFlags(t.pod.Spec)[r.flag] != "") {
			return r
		}
	}
	return remedy{}
}

func matches(text, pattern string) bool { return regexp.MustCompile(pattern).MatchString(text) }

// diagnose returns the pod's last log lines and the fix, or nil if there is neither.
func diagnose(t trouble, log string) error {
	report := remedyFor(t, log).fix
	if log != "" {
		report = strings.TrimSpace("Its last log lines:\n" + log + "\n" + report)
	}
	if report == "" {
		return nil
	}
	return errors.New(report)
}
