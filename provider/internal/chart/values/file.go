package values

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ParseFile reads a values file as `helm -f` does, merging its documents in order, except that
// integers are int64 where Helm rounds them to float64. The parser takes a BOM and UTF-16. An
// error gives the file's name, but never the content, which may be secret.
func ParseFile(name string, data []byte) (map[string]any, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB, the limit for a values file; check that it is "+
			"the right file", name, MaxBytes>>20)
	}
	// Only version 3 of the parser keeps aliases and each scalar's spelling. The syntax is for Documents to judge.
	var trees []*yaml.Node
	var total extent
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		tree := new(yaml.Node)
		if decoder.Decode(tree) != nil {
			break
		}
		// Before Documents writes the aliases out, since through them a small file can stand for much.
		if err := total.addDocument(tree); err != nil {
			return nil, fmt.Errorf("%s %w", name, err)
		}
		trees = append(trees, tree)
	}
	documents, err := Documents(data)
	for _, document := range documents {
		// The two parsers differ, so this may be a document that the first could not read.
		if err := checkLimits(document); err != nil {
			return nil, fmt.Errorf("%s %w", name, err)
		}
	}
	for _, tree := range trees {
		err = cmp.Or(err, checkNumbers(tree))
	}
	if err != nil {
		return nil, fmt.Errorf("%s, %w", name, err)
	}
	merged := map[string]any{}
	for _, document := range documents {
		merged = Merge(merged, document)
	}
	// `helm get values` puts one of these headings above its YAML.
	delete(merged, "USER-SUPPLIED VALUES")
	delete(merged, "COMPUTED VALUES")
	return merged, nil
}

// checkNumbers refuses the long integers that cannot stay exact. One AWS account ID in ten starts
// with a zero, which YAML drops or takes to mean octal.
func checkNumbers(node *yaml.Node) error {
	digits := strings.TrimPrefix(node.Value, "-")
	if node.Kind == yaml.ScalarNode && node.Style == 0 && len(digits) >= 12 && strings.Trim(digits, "0123456789") == "" {
		if _, err := strconv.ParseInt(node.Value, 10, 64); err != nil || node.Value[0] == '0' {
			return fmt.Errorf("line %d: a long number would lose a leading zero or not stay exact; put it in quotes", node.Line)
		}
	}
	for _, child := range node.Content {
		if err := checkNumbers(child); err != nil {
			return err
		}
	}
	return nil
}
