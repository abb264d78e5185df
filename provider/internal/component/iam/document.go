package iam

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/contract"
)

// statement is one statement of an IAM document.
type statement struct {
	Effect    string
	Principal map[string]string `json:",omitempty"`
	Action    list
	Resource  list      `json:",omitempty"`
	Condition condition `json:",omitempty"`
}

// list is written as a bare string when it has one element, as IAM allows.
type list []string

func (l list) MarshalJSON() ([]byte, error) {
	if len(l) == 1 {
		return json.Marshal(l[0])
	}
	return json.Marshal([]string(l))
}

// condition maps an operator to its keys and their values.
type condition map[string]map[string]list

func equals(key string, values ...string) condition {
	return condition{"StringEquals": {key: values}}
}

func (c condition) and(other condition) condition {
	both := condition{}
	for _, one := range []condition{c, other} {
		for operator, keys := range one {
			if both[operator] == nil {
				both[operator] = map[string]list{}
			}
			maps.Copy(both[operator], keys)
		}
	}
	return both
}

// document returns JSON with no white space, so its length is the one that IAM's quotas count.
func document(statements ...any) string {
	text, err := json.Marshal(struct {
		Version   string
		Statement []any
	}{"2012-10-17", statements})
	contract.AssertNoErrorf(err, "a document holds only what JSON can")
	return string(text)
}

// grant is a row of the table: a statement for any partition and any controller.
type grant struct {
	allow, on []string
	when      condition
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
