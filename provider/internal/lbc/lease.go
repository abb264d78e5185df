package lbc

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

const (
	flagElects         = "enable-leader-election"
	flagLeaseName      = "leader-election-id"
	flagLeaseNamespace = "leader-election-namespace"
)

// No flag changes the timing of the election.
const (
	// LeaseDuration is how long the other pods leave a Lease alone after its last renewal.
	LeaseDuration = 15 * time.Second
	// RenewalPeriod is how often the leader renews the Lease.
	RenewalPeriod = 2 * time.Second
)

// LeaseOf returns the Lease that pods with these flags compete for. If elects is false there is
// none, and every pod reconciles.
func LeaseOf(flags map[string]string, podNamespace string) (namespace, name string, elects bool) {
	// An election is the default. A value that is no boolean stops the controller from starting at all.
	if enabled, err := strconv.ParseBool(flags[flagElects]); err == nil && !enabled {
		return "", "", false
	}
	return cmp.Or(flags[flagLeaseNamespace], podNamespace), cmp.Or(flags[flagLeaseName], Lease), true
}

// HostOfHolder returns the host name in a Lease's holderIdentity, which is <host name>_<uuid>. That
// is the pod's name, unless the pod sets its own host name or uses its node's network.
func HostOfHolder(identity string) string {
	host, _, _ := strings.Cut(identity, "_")
	return host
}

// RefusesLease reports whether a line of the controller's log says that it may not use its Lease.
func RefusesLease(line string) bool {
	return strings.Contains(line, "leases.coordination.k8s.io") && strings.Contains(line, "is forbidden")
}
