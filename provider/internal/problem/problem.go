// Package problem describes bad input, so that all of it can be reported at once.
package problem

import (
	"fmt"
	"slices"
	"strings"
)

// Problem is one fault in one input.
type Problem struct {
	// Path is the input's property path, such as "chart.version".
	Path string
	// Reason says what is wrong and how to fix it. It never holds a secret.
	Reason string
}

func (p Problem) String() string { return p.Path + ": " + p.Reason }

// List is a set of problems. It is an error when it is not empty; see Err.
type List []Problem

// New returns an error that holds one problem.
func New(path, format string, args ...any) error {
	var l List
	l.Add(path, format, args...)
	return l
}

// Add appends a problem.
func (l *List) Add(path, format string, args ...any) {
	*l = append(*l, Problem{Path: path, Reason: fmt.Sprintf(format, args...)})
}

// Err returns the list as an error, or nil when it is empty.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	return l
}

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, p := range l {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Under reports whether the list has a problem whose path begins with the given one, such as a problem with a part of
// that input.
func (l List) Under(path string) bool {
	return slices.ContainsFunc(l, func(p Problem) bool { return strings.HasPrefix(p.Path, path) })
}
