// Package allow holds what both components know of the input allow, by which a user accepts one harmful change.
package allow

import (
	"fmt"
	"os"
	"strings"
)

const (
	// Variable is the environment variable that gives entries for one run.
	Variable = "AWSLBC_ALLOW"
	// Replacement is the entry that accepts the loss of a load balancer.
	Replacement = "load-balancer-replacement"
)

// FromEnvironment returns the entries of Variable.
func FromEnvironment() []string {
	return strings.Fields(strings.ReplaceAll(os.Getenv(Variable), ",", " "))
}

// Advice says how to accept a change that was refused. listed says that the program has the entry already.
func Advice(entry string, listed bool) string {
	if listed {
		return fmt.Sprintf("The entry %q of allow came with an earlier `up`, and accepts no later change. To accept this one, "+
			"run once with %s=%[1]s; or remove the entry in an `up` without this change, and then add both", entry, Variable)
	}
	return fmt.Sprintf("To accept this one change, add `allow: [%q]`, or run once with %s=%[1]s", entry, Variable)
}
