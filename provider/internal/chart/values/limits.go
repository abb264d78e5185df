package values

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

// The chart's own values.yaml, comments included, is 20 KB and 4 levels deep.
const (
	// MaxBytes bounds a values file, and the text in a set of values.
	MaxBytes = 2 << 20
	maxDepth = 50
	maxItems = 50_000
)

// CheckLimits refuses values that would fail only later, in the engine or in the cluster.
func CheckLimits(path string, v map[string]any) (problems problem.List) {
	var total size
	total.add(v, 0)
	if err := total.check(); err != nil {
		problems.Add(path, "%v", err)
	}
	return problems
}

// size is how large values are once their aliases are expanded. Keys count as text.
type size struct{ bytes, items, depth int }

func (s *size) check() error {
	switch {
	case s.bytes > MaxBytes:
		return fmt.Errorf("holds more than %d MiB of text, the limit; put large data in a ConfigMap and mount it with extraVolumes", MaxBytes>>20)
	case s.items > maxItems:
		return fmt.Errorf("holds more than %d values, the limit; put large data in a ConfigMap and mount it with extraVolumes", maxItems)
	case s.depth > maxDepth:
		return fmt.Errorf("nests more than %d levels deep, the limit; pass plain data", maxDepth)
	}
	return nil
}

func (s *size) add(v any, depth int) {
	s.items++
	s.depth = max(s.depth, depth)
	switch node := v.(type) {
	case string:
		s.bytes += len(node)
	case map[string]any:
		for key, item := range node {
			s.bytes += len(key)
			s.add(item, depth+1)
		}
	case []any:
		for _, item := range node {
			s.add(item, depth+1)
		}
	}
}

// checkUndecoded checks a values file before Documents expands its aliases, through which a small
// file can stand for gigabytes. It also refuses the numbers that decoding would alter.
//
// Documents uses version 2 of the YAML library, as Helm does. This check needs version 3, which
// alone gives a tree with the aliases, and with each value's spelling and line.
func checkUndecoded(data []byte) error {
	var total size
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	// A syntax error ends the loop, and Documents reports it.
	for document := new(yaml.Node); decoder.Decode(document) == nil; {
		if err := total.addNode(document.Content[0], nil); err != nil {
			return err
		}
	}
	return nil
}

// longInteger matches an integer with at least the 12 digits of an AWS account ID.
var longInteger = regexp.MustCompile(`^-?[0-9]{12,}$`)

// addNode is add for YAML that is not yet decoded. It copies nothing and stops at the first limit, so
// its cost does not depend on what the aliases stand for.
func (s *size) addNode(node *yaml.Node, ancestors []*yaml.Node) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	s.items++
	s.bytes += len(node.Value)
	s.depth = max(s.depth, len(ancestors))
	if err := s.check(); err != nil {
		return err
	}
	if node.Style == 0 && longInteger.MatchString(node.Value) {
		// One account ID in ten starts with a zero, which YAML drops or takes to mean octal.
		if _, err := strconv.ParseInt(node.Value, 10, 64); err != nil || node.Value[0] == '0' {
			return fmt.Errorf("has a long number on line %d that would lose a leading zero or not stay exact; put it in quotes", node.Line)
		}
	}
	if slices.Contains(ancestors, node) {
		// Documents refuses an anchor that holds an alias of itself, and says so.
		return nil
	}
	ancestors = append(ancestors, node)
	for i, child := range node.Content {
		if isKey := node.Kind == yaml.MappingNode && i%2 == 0; isKey {
			// A key and its value are one item.
			s.items--
		}
		if err := s.addNode(child, ancestors); err != nil {
			return err
		}
	}
	return nil
}
