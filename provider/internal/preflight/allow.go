package preflight

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adopt"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/crd"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

const (
	envAllow = "AWSLBC_ALLOW"

	allowClusterNameChange = "cluster-name-change"
)

// Allowances are the changes that are not made unless the user accepts them.
var Allowances = []string{risk.Consent, allowClusterNameChange, crd.AllowDowngrade, adopt.AllowRetainedChart}

// Allow is the input allow. An entry accepts the change of the `up` that first has it, until an
// `up` has finished that change, and no other.
type Allow struct {
	// Listed are the program's entries, and Standing those that the last `up` to pass these checks had.
	Listed, Standing []string
	// Unknown says that this preview does not know all the entries, and leaves the refusing to `up`.
	Unknown bool
}

// AllowedOnce reports whether the environment accepts a change for this run.
func AllowedOnce(entry string) bool {
	return slices.Contains(strings.Fields(strings.ReplaceAll(os.Getenv(envAllow), ",", " ")), entry)
}

func allows(change Change, cluster Cluster, entry string) bool {
	switch allow := change.Allow; {
	case AllowedOnce(entry) || allow.Unknown:
		return true
	case !slices.Contains(allow.Listed, entry):
		return false
	case !slices.Contains(allow.Standing, entry):
		return true
	}
	record := cluster.Records.ByID(change.ID)
	return record != nil && record.Consents[entry] == change.subjectOf(entry)
}

// subjectOf is a digest of the part of the change that an entry is about. A retry may mend anything else.
func (change Change) subjectOf(entry string) string {
	switch entry {
	case risk.Consent:
		return change.Settings.Digest()
	case allowClusterNameChange:
		return manifest.Digest(change.Install.ClusterName)
	}
	return manifest.Digest(change.Versions.Chart)
}

// Consents ties each entry that is in force to this change, for the record to keep until it is made.
func Consents(change Change, cluster Cluster) map[string]string {
	consents := map[string]string{}
	for _, entry := range change.Allow.Listed {
		if allows(change, cluster, entry) {
			consents[entry] = change.subjectOf(entry)
		}
	}
	return consents
}

// AllowsOlderCRDs reports whether the change may put the chart's CRDs over newer ones.
func AllowsOlderCRDs(change Change, cluster Cluster) bool {
	return allows(change, cluster, crd.AllowDowngrade)
}

// Accepted describes the harm that a change which has passed Check was allowed to do.
func Accepted(change Change, cluster Cluster) (notices []string) {
	if report := cluster.AtRisk.String(); report != "" {
		notices = append(notices, report)
	}
	if renamesCluster(change, cluster) {
		notices = append(notices, stranding(change, cluster))
	}
	return notices
}

// advice says how to accept a change that was refused.
func (a Allow) advice(entry string) string {
	if slices.Contains(a.Listed, entry) {
		return fmt.Sprintf("The entry %q of allow came with an earlier `up`, and accepts no later change. To accept this one, "+
			"run once with %s=%[1]s; or remove the entry in an `up` without this change, and then add both", entry, envAllow)
	}
	return fmt.Sprintf("To accept this one change, add `allow: [%q]`, or run once with %s=%[1]s", entry, envAllow)
}
