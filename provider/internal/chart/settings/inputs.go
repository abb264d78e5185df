package settings

import (
	"maps"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Input names a chart value as the user wrote it: logLevel, or values.logLevel.
func (m Merged) Input(path prop.Path) string {
	for _, s := range slices.Backward(m.settings) {
		prefix := valuecheck.Path(s.Chart)
		if len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix) && prop.At(s.Value, path[len(prefix):]...) != nil {
			return s.inputAt(path)
		}
	}
	return valuecheck.InputAt(path)
}

// inputAt names the part of the input that sets the chart value at path.
func (s Setting) inputAt(path prop.Path) string {
	return slices.Concat(valuecheck.Path(s.Input), path[min(len(path), len(valuecheck.Path(s.Chart))):]).String()
}

// Unsupported reports the typed settings that a chart, which may be an older one, would ignore.
func (a Args) Unsupported(chartVersion string, reads func(path ...string) bool) (problems problem.List) {
	const reason = "chart %s has no such setting; use a newer chart.version, or leave it out"
	for _, s := range a.settings() {
		path := strings.Split(s.Chart, ".")
		if !IsBlank(s.Value) && !reads(path...) {
			problems.Add(s.Input, reason, chartVersion)
			continue
		}
		// Below its first level, the chart copies a value whole.
		entries, _ := s.Value.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if !IsBlank(entries[key]) && !reads(append(path, key)...) {
				problems.Add(prop.Path{s.Input, key}.String(), reason, chartVersion)
			}
		}
	}
	return problems
}
