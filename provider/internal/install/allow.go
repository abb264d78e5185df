package install

import (
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/allow"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/crd"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

const (
	allowClusterNameChange = "cluster-name-change"
	// allowRetainedChart is the user's word that Pulumi will not delete a Chart's objects.
	allowRetainedChart = "retained-chart"
	allowDropped       = "dropped-settings"
	// allowClusterGone has the stack forget an install that is not in the cluster that its kubeconfig
	// leads to. Only the environment can give it, since a destroy runs no program.
	allowClusterGone = "cluster-gone"
)

// Allowances are the changes that are not made unless the user accepts them.
var Allowances = []string{risk.Consent, allowClusterNameChange, crd.AllowDowngrade, allowRetainedChart, allowDropped}

// Allow is the input allow. An entry accepts the change of the `up` that first has it, until an
// `up` has finished that change, and no other.
type Allow struct {
	// Listed are the program's entries.
	Listed []string
	// Unknown says that this preview does not know all the entries, and leaves the refusing to `up`.
	Unknown bool
}

func allows(req Request, cluster Snapshot, entry string) bool {
	switch allow := req.Allow; {
	case slices.Contains(req.AllowedOnce, entry) || allow.Unknown:
		return true
	case !slices.Contains(allow.Listed, entry):
		return false
	}
	if record := cluster.Records.ByID(req.ID); record != nil && record.Consents[entry] != "" {
		return record.Consents[entry] == req.subjectOf(entry)
	}
	return !slices.Contains(req.Standing, entry)
}

// subjectOf is a digest of the part of the change that an entry is about. A retry may mend anything else.
func (req Request) subjectOf(entry string) string {
	switch entry {
	case risk.Consent:
		return req.Settings.Digest()
	case allowDropped:
		return manifest.Digest(req.Takeover.Dropped.Stopping())
	case allowClusterNameChange:
		return manifest.Digest(req.Install.ClusterName)
	}
	return manifest.Digest(req.Versions.Chart)
}

// consents ties each entry that is in force to this change, for the record to keep until it is made.
func consents(req Request, cluster Snapshot) map[string]string {
	tied := map[string]string{}
	for _, entry := range req.Allow.Listed {
		if allows(req, cluster, entry) {
			tied[entry] = req.subjectOf(entry)
		}
	}
	return tied
}

// accepted describes the harm that a change which has passed its checks was allowed to do.
func (s situation) accepted() (notices []string) {
	if report := s.cluster.AtRisk.String(); report != "" {
		notices = append(notices, report)
	}
	if s.renamesCluster() {
		notices = append(notices, s.stranding())
	}
	_, clashes := s.neighbours()
	return append(notices, clashes...)
}

// advice says how to accept a change that was refused.
func (a Allow) advice(entry string) string {
	return allow.Advice(entry, slices.Contains(a.Listed, entry))
}
