package iam

import (
	"encoding/json"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/contract"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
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

// allowing returns the document that allows the grants.
func allowing(grants []lbc.Grant) string {
	var statements []any
	for _, grant := range grants {
		statements = append(statements, statement{Effect: "Allow", Action: grant.Allow, Resource: grant.On, Condition: conditionOf(grant)})
	}
	return document(statements...)
}

func conditionOf(grant lbc.Grant) condition {
	written := condition{}
	for operator, keys := range grant.When {
		written[operator] = map[string]list{}
		for key, values := range keys {
			written[operator][key] = values
		}
	}
	return written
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
