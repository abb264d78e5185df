package settings

import (
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Input names a chart value as the user wrote it: logLevel, or values.logLevel.
func (m Merged) Input(path prop.Path) string {
	for _, s := range slices.Backward(m.settings) {
		if rest, below := s.below(path); below && prop.At(s.Value, rest...) != nil {
			return s.inputAt(path)
		}
	}
	return inValues(path)
}

// Unsupported reports the typed settings that a chart, which may be an older one, would ignore.
func (a Args) Unsupported(chartVersion string, reads func(path ...string) bool) (problems problem.List) {
	for _, s := range a.table() {
		var reported bool
		prop.Walk(s.Value, func(rest prop.Path, leaf any) {
			// Below its first level, a value is copied whole.
			path := slices.Concat(split(s.Chart), rest[:min(1, len(rest))])
			var keys []string
			for _, step := range path {
				if key, ok := step.(string); ok {
					keys = append(keys, key)
				}
			}
			if leaf != nil && !reported && !reads(keys...) {
				reported = true
				problems.Add(s.inputAt(path), "chart %s has no such setting; use a newer chart.version, or leave it out", chartVersion)
			}
		})
	}
	return problems
}

// below returns what a chart value's path has beyond the setting's.
func (s Setting) below(path prop.Path) (rest prop.Path, is bool) {
	prefix := split(s.Chart)
	if len(path) < len(prefix) || !slices.Equal(path[:len(prefix)], prefix) {
		return nil, false
	}
	return path[len(prefix):], true
}

func (s Setting) inputAt(path prop.Path) string {
	rest, _ := s.below(path)
	return slices.Concat(split(s.Input), rest).String()
}

func inValues(path prop.Path) string { return slices.Concat(prop.Path{"values"}, path).String() }
