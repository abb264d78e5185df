package values

import (
	"fmt"
	"slices"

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
	if err := checkLimits(v); err != nil {
		problems.Add(path, "%v", err)
	}
	return problems
}

func checkLimits(v map[string]any) error {
	var total extent
	total.add(v, 0)
	return total.check()
}

// extent is how large values are once their aliases are written out. Keys count as text.
type extent struct{ bytes, items, depth int }

func (e *extent) check() error {
	switch {
	case e.bytes > MaxBytes:
		return fmt.Errorf("holds more than %d MiB of text, the limit; put large data in a ConfigMap and mount it with extraVolumes", MaxBytes>>20)
	case e.items > maxItems:
		return fmt.Errorf("holds more than %d values, the limit; put large data in a ConfigMap and mount it with extraVolumes", maxItems)
	case e.depth > maxDepth:
		return fmt.Errorf("nests more than %d levels deep, the limit; pass plain data", maxDepth)
	}
	return nil
}

func (e *extent) add(v any, depth int) {
	e.items++
	e.depth = max(e.depth, depth)
	switch node := v.(type) {
	case string:
		e.bytes += len(node)
	case map[string]any:
		for key, item := range node {
			e.bytes += len(key)
			e.add(item, depth+1)
		}
	case []any:
		for _, item := range node {
			e.add(item, depth+1)
		}
	}
}

// addDocument is add for YAML that is parsed and not yet decoded. It copies nothing and stops at the
// first limit, so its cost does not depend on what the aliases stand for.
func (e *extent) addDocument(document *yaml.Node) error {
	return e.addNode(document.Content[0], nil)
}

// addNode adds a node that lies within those others.
func (e *extent) addNode(node *yaml.Node, within []*yaml.Node) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	e.items++
	e.bytes += len(node.Value)
	e.depth = max(e.depth, len(within))
	if err := e.check(); err != nil {
		return err
	}
	if slices.Contains(within, node) {
		// Documents refuses an anchor that holds an alias of itself, and says so.
		return nil
	}
	within = append(within, node)
	for i, child := range node.Content {
		if isKey := node.Kind == yaml.MappingNode && i%2 == 0; isKey {
			// A key and its value are one item.
			e.items--
		}
		if err := e.addNode(child, within); err != nil {
			return err
		}
	}
	return nil
}
