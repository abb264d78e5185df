package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
)

// Permission is the right to one kind of request. With no namespace it is for the whole cluster.
type Permission struct {
	Verb      string `json:"verb"`
	Group     string `json:"group"`
	Resource  string `json:"resource"`
	Namespace string `json:"namespace"`
}

// unauthorised matches how the API server words a refusal by any of its authorisers. The status has no field for the verb or the scope.
var unauthorised = regexp.MustCompile(`cannot (\w+) resource "([^"]+)" in API group "([^"]*)"(?: in the namespace "([^"]+)")?`)

// MissingPermission returns the permission whose lack has made a request fail. It returns false
// for any other error, also for the Forbidden of a quota or an admission policy.
func MissingPermission(err error) (Permission, bool) {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsForbidden(status) {
		return Permission{}, false
	}
	match := unauthorised.FindStringSubmatch(status.Error())
	if match == nil {
		return Permission{}, false
	}
	return Permission{Verb: match[1], Resource: match[2], Group: match[3], Namespace: match[4]}, true
}

// Lacks returns the wanted permissions that the client's identity does not have, in their order. It
// asks as `kubectl auth can-i` does, which every identity may do and which stores nothing.
func (c *Client) Lacks(ctx context.Context, wanted []Permission) (lacking []Permission, err error) {
	reviews, err := parallel.Map(wanted, func(permission Permission) (review struct{ Status struct{ Allowed bool } }, err error) {
		// The review holds only strings, so it can be encoded.
		body, _ := json.Marshal(map[string]any{
			"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview",
			"spec": map[string]any{"resourceAttributes": permission},
		})
		request := c.rest.Post().AbsPath("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews").Body(body)
		err = c.send(ctx, "asking for this identity's permissions", request, &review)
		return review, err
	})
	if err != nil {
		return nil, err
	}
	for i, permission := range wanted {
		if !reviews[i].Status.Allowed {
			lacking = append(lacking, permission)
		}
	}
	return lacking, nil
}

// DescribePermissions puts permissions on one line, with the resources of each verb and scope together.
// It names them as kubectl takes them, without the API groups, which would double its length.
func DescribePermissions(permissions []Permission) string {
	type clause struct{ verb, namespace string }
	var order []clause
	resources := map[clause][]string{}
	for _, p := range permissions {
		key := clause{p.Verb, p.Namespace}
		if resources[key] == nil {
			order = append(order, key)
		}
		if !slices.Contains(resources[key], p.Resource) {
			resources[key] = append(resources[key], p.Resource)
		}
	}

	var clauses []string
	for _, key := range order {
		scope := "cluster-wide"
		if key.namespace != "" {
			scope = "in namespace " + key.namespace
		}
		clauses = append(clauses, fmt.Sprintf("%s %s %s", key.verb, strings.Join(resources[key], ", "), scope))
	}
	return strings.Join(clauses, "; ")
}
