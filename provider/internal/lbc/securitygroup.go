package lbc

import (
	"bytes"
	"crypto/sha256"
	"fmt"
)

// SharedGroupPrefix starts the name of the security group that a cluster's load balancers share.
const SharedGroupPrefix = "k8s-traffic-"

// SharedGroupName returns that group's name.
func SharedGroupName(clusterName string) string {
	hash := sha256.Sum256([]byte(clusterName))
	return fmt.Sprintf("%s%s-%x", SharedGroupPrefix, notAlphanumeric.ReplaceAllString(clusterName, ""), hash[:5])
}

// MakesSharedGroup reports whether a controller with these flags makes that group.
func MakesSharedGroup(flags map[string]string) bool {
	return flags[FlagBackendSecurityGroups] != "false" && flags["backend-security-group"] == ""
}

// DeletedSharedGroup reports whether a controller's log says that it has deleted the group, or found it gone.
func DeletedSharedGroup(log []byte) bool {
	for line := range bytes.Lines(log) {
		if bytes.Contains(line, []byte(`"backend-sg-provider"`)) && bytes.Contains(line, []byte("deleted")) {
			return true
		}
	}
	return false
}
