package values

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

var (
	manyDigits  = regexp.MustCompile(`\d{12}`)
	longInteger = regexp.MustCompile(`^-?\d{12,}$`)
)

// checkNumbers refuses the long integers that cannot stay exact. One AWS account ID in ten starts
// with a zero, which YAML drops or takes to mean octal.
//
// It needs each scalar's spelling, which only version 3 of the parser keeps.
func checkNumbers(text []byte) error {
	if !manyDigits.Match(text) {
		return nil
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var document yaml.Node
	for decoder.Decode(&document) == nil {
		if err := checkNode(&document); err != nil {
			return err
		}
	}
	return nil
}

func checkNode(node *yaml.Node) error {
	if plain := node.Kind == yaml.ScalarNode && node.Style == 0; plain && longInteger.MatchString(node.Value) {
		if node.Value[0] == '0' {
			return fmt.Errorf("line %d: a long number would lose its leading zero; put it in quotes", node.Line)
		}
		if _, err := strconv.ParseInt(node.Value, 10, 64); err != nil {
			return fmt.Errorf("line %d: a number is too long to stay exact; put it in quotes", node.Line)
		}
	}
	for _, child := range node.Content {
		if err := checkNode(child); err != nil {
			return err
		}
	}
	return nil
}
