package iam

import (
	"encoding/json"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/contract"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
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

// allowing returns the policy document that allows the grants.
func allowing(grants []lbc.Grant) string {
	var statements []any
	for _, grant := range grants {
		when := condition{}
		for operator, keys := range grant.When {
			when[operator] = map[string]list{}
			for key, values := range keys {
				when[operator][key] = values
			}
		}
		statements = append(statements, statement{Effect: "Allow", Action: grant.Allow, Resource: grant.On, Condition: when})
	}
	return document(statements)
}

// document returns a policy document as JSON with no white space, so its length is what IAM's quotas count. It
// reveals the secrets in the statements, so the caller must mark the result.
func document(statements []any) string {
	text, err := json.Marshal(struct {
		Version   string
		Statement any
	}{"2012-10-17", prop.Reveal(statements)})
	contract.AssertNoErrorf(err, "a document holds only what JSON can")
	return string(text)
}

// irsaTrust lets the tokens of one service account assume the role. Without the condition on the subject, every pod
// in the cluster could assume it.
func irsaTrust(providerARN string, s Subject) statement {
	_, issuer, _ := strings.Cut(providerARN, ":oidc-provider/")
	return statement{
		Effect:    "Allow",
		Principal: map[string]string{"Federated": providerARN},
		Action:    list{"sts:AssumeRoleWithWebIdentity"},
		Condition: condition{"StringEquals": {
			issuer + ":sub": {"system:serviceaccount:" + s.Namespace.V + ":" + s.ServiceAccount.V},
			// The audience only looks like a host name. It is the same in every partition.
			issuer + ":aud": {"sts.amazonaws.com"},
		}},
	}
}

// podIdentityTrust lets EKS assume the role for one service account of one cluster, so that
// another association cannot borrow it.
func podIdentityTrust(s Subject) statement {
	return statement{
		Effect: "Allow",
		// Unlike EC2's, this principal has one name in every partition.
		Principal: map[string]string{"Service": "pods.eks.amazonaws.com"},
		Action:    list{"sts:AssumeRole", "sts:TagSession"},
		Condition: condition{"StringEquals": {
			"aws:RequestTag/eks-cluster-name":           {s.ClusterName.V},
			"aws:RequestTag/kubernetes-namespace":       {s.Namespace.V},
			"aws:RequestTag/kubernetes-service-account": {s.ServiceAccount.V},
		}},
	}
}
