package iam

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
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

// and joins two conditions that have no operator in common.
func (c condition) and(other condition) condition {
	both := maps.Clone(c)
	maps.Copy(both, other)
	return both
}

// document returns JSON with no white space, so its length is the one that IAM's quotas count.
func document(statements ...statement) string {
	text, err := json.Marshal(struct {
		Version   string
		Statement []statement
	}{"2012-10-17", statements})
	contract.AssertNoErrorf(err, "a document holds only strings")
	return string(text)
}

// grant is a row of the table: a statement for any partition and any chart.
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

func (g grant) statement(chart *semver.Version, partition string) statement {
	s := statement{Effect: "Allow", Condition: g.when}
	for _, action := range g.allow {
		since, dated := addedIn[action]
		tooNew := dated && chart.LessThan(semver.MustParse(since))
		missing := strings.HasPrefix(partition, "aws-iso") && slices.Contains(notInISO, action)
		if !tooNew && !missing {
			s.Action = append(s.Action, action)
		}
	}
	for _, resource := range g.on {
		s.Resource = append(s.Resource, "arn:"+partition+":"+resource)
	}
	if s.Resource == nil {
		s.Resource = list{"*"}
	}
	return s
}

func permissions(grants []grant, chart *semver.Version, partition string) string {
	statements := make([]statement, len(grants))
	for i, g := range grants {
		statements[i] = g.statement(chart, partition)
	}
	return document(statements...)
}
