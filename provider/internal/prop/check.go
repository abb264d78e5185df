package prop

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// Check adds the fault of an input, if it has one. It passes over an input that is unknown, left out,
// or already found to be of the wrong type.
func Check[T any](problems *problem.List, path string, v Value[T], fault func(T) string) {
	if reason := fault(v.V); reason != "" && v.Known() && !problems.Under(path) {
		problems.Add(path, "%s", reason)
	}
}

// OneOf is a Check for an input that has a few choices.
func OneOf(choices []string) func(string) string {
	return func(choice string) string {
		if slices.Contains(choices, choice) {
			return ""
		}
		return fmt.Sprintf("%q is not known; use one of %s", choice, strings.Join(choices, ", "))
	}
}

// TimeoutSeconds is a Check for a time-out.
func TimeoutSeconds(seconds int64) string {
	const longest = 24 * 60 * 60
	if seconds >= 1 && seconds <= longest {
		return ""
	}
	return fmt.Sprintf("is %d; use 1 to %d seconds", seconds, longest)
}
