package lbc

import "slices"

// The values of iam.scope.
const (
	ScopeFull    = "full"
	ScopeCluster = "cluster"
	ScopeTargets = "targets"
)

// Scopes lists them, the widest first.
var Scopes = []string{ScopeFull, ScopeCluster, ScopeTargets}

// of turns "has the cluster tag" into "has this cluster's tag".
func (c Condition) of(cluster string) Condition {
	narrow := Condition{}
	for operator, keys := range c {
		for key, values := range keys {
			if (key == requestTag || key == resourceTag) && operator == "Null" && values[0] == "false" {
				narrow = narrow.and(equals(key, cluster))
			} else {
				narrow = narrow.and(Condition{operator: {key: values}})
			}
		}
	}
	return narrow
}

// sharedWith matches what others made for the cluster. EKS puts this tag on the nodes' security
// group, and the controller looks for it there.
func sharedWith(cluster string) Condition {
	return Condition{"Null": {"aws:ResourceTag/kubernetes.io/cluster/" + cluster: {"false"}}}
}

// clusterGrants has the actions of baseGrants, with a tag condition on each change that IAM can tie to a tag.
func clusterGrants(cluster string) []Grant {
	taggable := slices.Concat(balancing, listening)
	return []Grant{
		serviceLinkedRole,
		// The controller has no say in the key's tags. The action cannot read or change a secret that exists.
		makeQUICKey,
		// SetWebAcl takes no resource, and WAF and Shield do not see a load balancer's tags.
		{Allow: slices.Concat(describe, otherServices, prefixed(ec2, "CreateSecurityGroup", elb, "SetWebAcl"))},
		{Allow: prefixed(elb, "CreateLoadBalancer CreateTargetGroup"), When: tagging},
		tagNewSecurityGroup,
		{
			Allow: prefixed(elb, "AddTags"),
			On:    taggable,
			When:  tagging.and(equals(elb+"CreateAction", "CreateTargetGroup", "CreateLoadBalancer", "CreateListener", "CreateRule")),
		},
		{Allow: prefixed(ec2, "CreateTags DeleteTags", elb, "AddTags RemoveTags"), On: slices.Concat(securityGroups, taggable), When: retagging},
		{Allow: slices.Concat(changeRules, changeBalancers, changeTargets, makeListeners, changeListeners, prefixed(ec2, "DeleteSecurityGroup")), When: owned},
		{Allow: slices.Concat(changeRules, changeTargets), When: sharedWith(cluster)},
	}
}

// clusterCertificateGrants keeps the controller from tagging another cluster's certificate as its
// own. ACM cannot tell a new certificate from one with no tags.
func clusterCertificateGrants(cluster string) []Grant {
	const addTags = "acm:AddTagsToCertificate"
	grants := slices.Clone(certificateGrants)
	grants[0].Allow = slices.DeleteFunc(slices.Clone(grants[0].Allow), func(action string) bool { return action == addTags })
	return append(grants, Grant{Allow: []string{addTags}, When: Condition{"StringEqualsIfExists": {resourceTag: {cluster}}}})
}

// targetsGrants serve TargetGroupBindings. With a cluster's name they serve spec.networking too,
// which opens the nodes' security group. They make no target group, and so need no QUIC key.
func targetsGrants(cluster string) []Grant {
	grants := []Grant{
		{Allow: prefixed(
			ec2, "DescribeAvailabilityZones DescribeInstances DescribeNetworkInterfaces DescribeSecurityGroups DescribeSubnets DescribeVpcs",
			elb, "DescribeTargetGroups DescribeTargetHealth",
		)},
		{Allow: changeTargets, On: targetGroups},
	}
	if cluster != "" {
		grants = append(grants, Grant{Allow: changeRules, When: sharedWith(cluster)})
	}
	return grants
}
