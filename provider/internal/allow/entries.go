package allow

import (
	"maps"
	"slices"
)

// The other entries of the Controller's input allow.
const (
	ClusterNameChange = "cluster-name-change"
	// RetainedChart is the user's word that Pulumi will not delete a Chart's objects.
	RetainedChart   = "retained-chart"
	DroppedSettings = "dropped-settings"
	// ClusterGone has the stack forget an install that is not in the cluster that its kubeconfig
	// leads to. Only the environment can give this entry, since a destroy runs no program.
	ClusterGone = "cluster-gone"
)

// Entries is the Controller's input allow. An entry applies to one change: the change of the first `up`
// that has the entry, until an `up` has finished that change.
type Entries struct {
	// Listed are the program's entries, and Previous those of the last `up`.
	Listed, Previous []string
	// Unknown says that this preview does not know all the entries, and so refuses nothing that one could allow.
	Unknown bool
	// Subjects has, for each entry, a digest of the part of this change that the entry is about.
	// Pending has the same for the entries of an `up` that has not finished.
	Subjects, Pending map[string]string
}

// Allows reports whether the user has accepted what an entry stands for, in this change.
func (e Entries) Allows(entry string) bool {
	switch {
	case e.Unknown || slices.Contains(FromEnvironment(), entry):
		return true
	case !slices.Contains(e.Listed, entry):
		return false
	case e.Pending[entry] != "":
		return e.Pending[entry] == e.Subjects[entry]
	}
	return !slices.Contains(e.Previous, entry)
}

// InForce returns the subject of each listed entry that applies to this change. It is the Pending of a retry.
func (e Entries) InForce() map[string]string {
	subjects := maps.Clone(e.Subjects)
	maps.DeleteFunc(subjects, func(entry, _ string) bool { return !slices.Contains(e.Listed, entry) || !e.Allows(entry) })
	return subjects
}

// Advice says how to accept a change that was refused.
func (e Entries) Advice(entry string) string { return Advice(entry, slices.Contains(e.Listed, entry)) }
