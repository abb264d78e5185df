package iam

import (
	"fmt"
	"slices"
	"strings"
)

// The values of iam.scope.
const (
	scopeFull    = "full"
	scopeCluster = "cluster"
	scopeTargets = "targets"
)

var scopes = []string{scopeFull, scopeCluster, scopeTargets}

func checkScope(scope string) string {
	if slices.Contains(scopes, scope) {
		return ""
	}
	return fmt.Sprintf("%q is not a scope; use one of %s", scope, strings.Join(scopes, ", "))
}

// of turns "has the cluster tag" into "has this cluster's tag".
func (c condition) of(cluster string) condition {
	narrow := condition{}
	for operator, keys := range c {
		for key, values := range keys {
			if (key == requestTag || key == resourceTag) && operator == "Null" && values[0] == "false" {
				narrow = narrow.and(equals(key, cluster))
			} else {
				narrow = narrow.and(condition{operator: {key: values}})
			}
		}
	}
	return narrow
}

// sharedWith matches what others made for the cluster. EKS puts this tag on the nodes' security
// group, and the controller looks for it there.
func sharedWith(cluster string) condition {
	return condition{"Null": {"aws:ResourceTag/kubernetes.io/cluster/" + cluster: {"false"}}}
}

// clusterGrants has the actions of baseGrants, with a tag condition on each change that IAM can tie to a tag.
func clusterGrants(cluster string) []grant {
	taggable := slices.Concat(balancing, listening)
	return []grant{
		serviceLinkedRole,
		// SetWebAcl takes no resource, and WAF and Shield do not see a load balancer's tags.
		{allow: slices.Concat(describe, otherServices, prefixed(ec2, "CreateSecurityGroup", elb, "SetWebAcl"))},
		{allow: prefixed(elb, "CreateLoadBalancer CreateTargetGroup"), when: tagging},
		tagNewSecurityGroup,
		{
			allow: prefixed(elb, "AddTags"),
			on:    taggable,
			when:  tagging.and(equals(elb+"CreateAction", "CreateTargetGroup", "CreateLoadBalancer", "CreateListener", "CreateRule")),
		},
		{allow: prefixed(ec2, "CreateTags DeleteTags", elb, "AddTags RemoveTags"), on: slices.Concat(securityGroups, taggable), when: retagging},
		{allow: slices.Concat(changeRules, changeBalancers, changeTargets, makeListeners, changeListeners, prefixed(ec2, "DeleteSecurityGroup")), when: owned},
		{allow: slices.Concat(changeRules, changeTargets), when: sharedWith(cluster)},
	}
}

// clusterCertificateGrants keeps the controller from tagging another cluster's certificate as its
// own. ACM cannot tell a new certificate from one with no tags.
func clusterCertificateGrants(cluster string) []grant {
	const addTags = "acm:AddTagsToCertificate"
	grants := slices.Clone(certificateGrants)
	grants[0].allow = slices.DeleteFunc(slices.Clone(grants[0].allow), func(action string) bool { return action == addTags })
	return append(grants, grant{allow: list{addTags}, when: condition{"StringEqualsIfExists": {resourceTag: {cluster}}}})
}

// targetsGrants serve TargetGroupBindings. With a cluster's name they serve spec.networking too,
// which opens the nodes' security group.
func targetsGrants(cluster string) []grant {
	grants := []grant{
		{allow: prefixed(
			ec2, "DescribeAvailabilityZones DescribeInstances DescribeNetworkInterfaces DescribeSecurityGroups DescribeSubnets DescribeVpcs",
			elb, "DescribeTargetGroups DescribeTargetHealth",
		)},
		{allow: changeTargets, on: targetGroups},
	}
	if cluster != "" {
		grants = append(grants, grant{allow: changeRules, when: sharedWith(cluster)})
	}
	return grants
}
