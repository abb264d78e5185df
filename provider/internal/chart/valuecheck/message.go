package valuecheck

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Path turns a dotted path, such as "image.tag", into a prop.Path.
func Path(dotted string) (path prop.Path) {
	for step := range strings.SplitSeq(dotted, ".") {
		path = append(path, step)
	}
	return path
}

// InputAt names the chart value at path as a part of the input values.
func InputAt(path prop.Path) string { return slices.Concat(prop.Path{"values"}, path).String() }

// Quote writes a value for a message, unless it is secret.
func Quote(value prop.Value[string]) string {
	if value.Secret {
		return "this secret value"
	}
	return strconv.Quote(value.V)
}
