package prop

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// Check adds a problem if fault returns a reason for the input's value. It skips an input that is unknown or left
// out, or that already has a problem under its path, such as a wrong type.
func Check[T any](problems *problem.List, path string, v Value[T], fault func(T) string) {
	if reason := fault(v.V); reason != "" && v.Known() && !problems.Under(path) {
		problems.Add(path, "%s", reason)
	}
}

// OneOf returns a fault function for Check that accepts only the choices.
func OneOf(choices []string) func(string) string {
	return func(choice string) string {
		if slices.Contains(choices, choice) {
			return ""
		}
		return fmt.Sprintf("%q is not known; use one of %s", choice, strings.Join(choices, ", "))
	}
}

// TimeoutSeconds is a fault function for Check that accepts a timeout of up to a day.
func TimeoutSeconds(seconds int64) string {
	const longest = 24 * 60 * 60
	if seconds >= 1 && seconds <= longest {
		return ""
	}
	return fmt.Sprintf("is %d; use 1 to %d seconds", seconds, longest)
}
