package lbc

import "slices"

// The permissions that the controller's project publishes for the newest release.
// A test holds them equal to the policies in the controller's module, except for the additions that are noted.

const (
	ec2 = "ec2:"
	elb = "elasticloadbalancing:"
	aga = "globalaccelerator:"

	createSecret = "secretsmanager:CreateSecret"
)

// The controller tags what it creates with its cluster. "Null: false" means that the tag is there.
const (
	requestTag  = "aws:RequestTag/elbv2.k8s.aws/cluster"
	resourceTag = "aws:ResourceTag/elbv2.k8s.aws/cluster"
)

var (
	tagging   = Condition{"Null": {requestTag: {"false"}}}
	owned     = Condition{"Null": {resourceTag: {"false"}}}
	retagging = Condition{"Null": {requestTag: {"true"}, resourceTag: {"false"}}}
)

// Resources are ARNs without "arn:PARTITION:". A grant with none is for "*".
var (
	securityGroups = []string{"ec2:*:*:security-group/*"}
	targetGroups   = []string{elb + "*:*:targetgroup/*/*"}
	balancing      = prefixed(elb+"*:*:", "targetgroup/*/* loadbalancer/net/*/* loadbalancer/app/*/*")
	listening      = prefixed(elb+"*:*:", "listener/net/*/*/* listener/app/*/*/* listener-rule/net/*/*/* listener-rule/app/*/*/*")
)

var (
	describe = prefixed(
		ec2, `DescribeAccountAttributes DescribeAddresses DescribeAvailabilityZones DescribeInternetGateways
			DescribeVpcs DescribeVpcPeeringConnections DescribeSubnets DescribeSecurityGroups DescribeInstances
			DescribeNetworkInterfaces DescribeTags GetCoipPoolUsage DescribeCoipPools GetSecurityGroupsForVpc
			ValidateSecurityGroupQuotasForInterface DescribeIpamPools DescribeRouteTables`,
		elb, `DescribeLoadBalancers DescribeLoadBalancerAttributes DescribeListeners DescribeListenerCertificates
			DescribeSSLPolicies DescribeRules DescribeTargetGroups DescribeTargetGroupAttributes DescribeTargetHealth
			DescribeTags DescribeTrustStores DescribeListenerAttributes DescribeCapacityReservation`,
	)
	otherServices = prefixed(
		"cognito-idp:", "DescribeUserPoolClient",
		"acm:", "ListCertificates DescribeCertificate",
		"iam:", "ListServerCertificates GetServerCertificate",
		"waf-regional:", "GetWebACL GetWebACLForResource AssociateWebACL DisassociateWebACL",
		// The published policy lacks ListWebACLs, by which the controller finds a web ACL that an Ingress gives by name.
		"wafv2:", "GetWebACL GetWebACLForResource AssociateWebACL DisassociateWebACL ListWebACLs",
		"shield:", "GetSubscriptionState DescribeProtection CreateProtection DeleteProtection",
	)
	changeRules     = prefixed(ec2, "AuthorizeSecurityGroupIngress RevokeSecurityGroupIngress")
	changeTargets   = prefixed(elb, "RegisterTargets DeregisterTargets")
	makeListeners   = prefixed(elb, "CreateListener DeleteListener CreateRule DeleteRule")
	changeListeners = prefixed(elb, "ModifyListener AddListenerCertificates RemoveListenerCertificates ModifyRule SetRulePriorities")
	changeBalancers = prefixed(elb, `ModifyLoadBalancerAttributes SetIpAddressType SetSecurityGroups SetSubnets
		DeleteLoadBalancer ModifyTargetGroup ModifyTargetGroupAttributes DeleteTargetGroup
		ModifyListenerAttributes ModifyCapacityReservation ModifyIpPools`)

	serviceLinkedRole = Grant{
		Allow: prefixed("iam:", "CreateServiceLinkedRole"),
		When:  equals("iam:AWSServiceName", "elasticloadbalancing.amazonaws.com"),
	}
	// For a target group that encrypts QUIC's connection IDs, AWS makes the key in the caller's name.
	makeQUICKey = Grant{
		Allow: []string{createSecret},
		On:    []string{"secretsmanager:*:*:secret:elasticloadbalancing-nlb*"},
	}
	tagNewSecurityGroup = Grant{
		Allow: prefixed(ec2, "CreateTags"),
		On:    securityGroups,
		When:  tagging.and(equals(ec2+"CreateAction", "CreateSecurityGroup")),
	}
)

// baseGrants keep the published order, since another would show as a change to every stack's policy.
var baseGrants = []Grant{
	serviceLinkedRole,
	makeQUICKey,
	{Allow: describe},
	{Allow: otherServices},

	{Allow: changeRules},
	{Allow: prefixed(ec2, "CreateSecurityGroup")},
	tagNewSecurityGroup,
	{Allow: prefixed(ec2, "CreateTags DeleteTags"), On: securityGroups, When: retagging},
	{Allow: slices.Concat(changeRules, prefixed(ec2, "DeleteSecurityGroup")), When: owned},

	{Allow: prefixed(elb, "CreateLoadBalancer CreateTargetGroup"), When: tagging},
	{Allow: makeListeners},
	{Allow: prefixed(elb, "AddTags RemoveTags"), On: balancing, When: retagging},
	{Allow: prefixed(elb, "AddTags RemoveTags"), On: listening},
	{Allow: changeBalancers, When: owned},
	{
		Allow: prefixed(elb, "AddTags"),
		On:    balancing,
		When:  tagging.and(equals(elb+"CreateAction", "CreateTargetGroup", "CreateLoadBalancer")),
	},
	{Allow: changeTargets, On: targetGroups},
	{Allow: slices.Concat(prefixed(elb, "SetWebAcl"), changeListeners)},
}
