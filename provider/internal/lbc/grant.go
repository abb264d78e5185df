package lbc

import (
	"maps"
	"slices"
	"strings"
)

// Grant is one IAM statement that allows actions. In the tables it is for any partition and any
// release, and Policy fits it to one.
type Grant struct {
	Allow, On []string
	When      Condition
}

// Condition maps an IAM operator to its keys and their values.
type Condition map[string]map[string][]string

func equals(key string, values ...string) Condition {
	return Condition{"StringEquals": {key: values}}
}

func (c Condition) and(other Condition) Condition {
	both := Condition{}
	for _, one := range []Condition{c, other} {
		for operator, keys := range one {
			if both[operator] == nil {
				both[operator] = map[string][]string{}
			}
			maps.Copy(both[operator], keys)
		}
	}
	return both
}

// prefixed takes pairs of a prefix and words, and puts each prefix before each of its words.
func prefixed(pairs ...string) []string {
	var all []string
	for pair := range slices.Chunk(pairs, 2) {
		for word := range strings.FieldsSeq(pair[1]) {
			all = append(all, pair[0]+word)
		}
	}
	return all
}
