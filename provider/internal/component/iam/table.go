package iam

import "slices"

// The permissions that the controller's project publishes, with the history that it does not.
// A test holds them equal to the policies in the controller's module.

const (
	ec2 = "ec2:"
	elb = "elasticloadbalancing:"
	aga = "globalaccelerator:"
)

// addedIn gives the first controller that needs an action. The others date from before the oldest.
var addedIn = map[string]string{
	elb + "DescribeListenerAttributes":              "2.9.0",
	elb + "ModifyListenerAttributes":                "2.9.0",
	ec2 + "GetSecurityGroupsForVpc":                 "2.10.0",
	elb + "DescribeCapacityReservation":             "2.11.0",
	elb + "ModifyCapacityReservation":               "2.11.0",
	ec2 + "DescribeIpamPools":                       "2.12.0",
	elb + "ModifyIpPools":                           "2.12.0",
	elb + "SetRulePriorities":                       "2.12.0",
	ec2 + "DescribeRouteTables":                     "2.13.0",
	ec2 + "ValidateSecurityGroupQuotasForInterface": "3.7.0",
}

var partitions = []string{"aws", "aws-cn", "aws-us-gov", "aws-eusc", "aws-iso", "aws-iso-b", "aws-iso-e", "aws-iso-f"}

const never = ""

// addedInISO overrules addedIn for the ISO partitions. The published policies lack all five, but
// from 3.2.2 the controller reads the attributes of its listeners there too, and fails if it cannot.
var addedInISO = map[string]string{
	elb + "DescribeListenerAttributes":  "3.2.2",
	elb + "ModifyListenerAttributes":    "3.2.2",
	elb + "DescribeTrustStores":         never,
	elb + "DescribeCapacityReservation": never,
	elb + "ModifyCapacityReservation":   never,
}

// The controller tags what it creates with its cluster. "Null: false" means that the tag is there.
const (
	requestTag  = "aws:RequestTag/elbv2.k8s.aws/cluster"
	resourceTag = "aws:ResourceTag/elbv2.k8s.aws/cluster"
)

var (
	tagging   = condition{"Null": {requestTag: {"false"}}}
	owned     = condition{"Null": {resourceTag: {"false"}}}
	retagging = condition{"Null": {requestTag: {"true"}, resourceTag: {"false"}}}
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
		"wafv2:", "GetWebACL GetWebACLForResource AssociateWebACL DisassociateWebACL",
		"shield:", "GetSubscriptionState DescribeProtection CreateProtection DeleteProtection",
	)
	changeRules     = prefixed(ec2, "AuthorizeSecurityGroupIngress RevokeSecurityGroupIngress")
	changeTargets   = prefixed(elb, "RegisterTargets DeregisterTargets")
	makeListeners   = prefixed(elb, "CreateListener DeleteListener CreateRule DeleteRule")
	changeListeners = prefixed(elb, "ModifyListener AddListenerCertificates RemoveListenerCertificates ModifyRule SetRulePriorities")
	changeBalancers = prefixed(elb, `ModifyLoadBalancerAttributes SetIpAddressType SetSecurityGroups SetSubnets
		DeleteLoadBalancer ModifyTargetGroup ModifyTargetGroupAttributes DeleteTargetGroup
		ModifyListenerAttributes ModifyCapacityReservation ModifyIpPools`)

	serviceLinkedRole = grant{
		allow: prefixed("iam:", "CreateServiceLinkedRole"),
		when:  equals("iam:AWSServiceName", "elasticloadbalancing.amazonaws.com"),
	}
	tagNewSecurityGroup = grant{
		allow: prefixed(ec2, "CreateTags"),
		on:    securityGroups,
		when:  tagging.and(equals(ec2+"CreateAction", "CreateSecurityGroup")),
	}
)

// baseGrants keep the published order, since another would show as a change to every stack's policy.
var baseGrants = []grant{
	serviceLinkedRole,
	{allow: describe},
	{allow: otherServices},

	{allow: changeRules},
	{allow: prefixed(ec2, "CreateSecurityGroup")},
	tagNewSecurityGroup,
	{allow: prefixed(ec2, "CreateTags DeleteTags"), on: securityGroups, when: retagging},
	{allow: slices.Concat(changeRules, prefixed(ec2, "DeleteSecurityGroup")), when: owned},

	{allow: prefixed(elb, "CreateLoadBalancer CreateTargetGroup"), when: tagging},
	{allow: makeListeners},
	{allow: prefixed(elb, "AddTags RemoveTags"), on: balancing, when: retagging},
	{allow: prefixed(elb, "AddTags RemoveTags"), on: listening},
	{allow: changeBalancers, when: owned},
	{
		allow: prefixed(elb, "AddTags"),
		on:    balancing,
		when:  tagging.and(equals(elb+"CreateAction", "CreateTargetGroup", "CreateLoadBalancer")),
	},
	{allow: changeTargets, on: targetGroups},
	{allow: slices.Concat(prefixed(elb, "SetWebAcl"), changeListeners)},
}

// taggingAPIGrants are in no published policy.
var taggingAPIGrants = []grant{{allow: prefixed("tag:", "GetResources")}}

var certificateGrants = []grant{
	{allow: prefixed(
		"acm:", "ListTagsForCertificate AddTagsToCertificate",
		"route53:", "ListHostedZones ListHostedZonesByName ChangeResourceRecordSets",
	)},
	{allow: prefixed("acm:", "RequestCertificate"), when: tagging},
	{allow: prefixed("acm:", "DeleteCertificate"), when: owned},
	{allow: prefixed("acm-pca:", "IssueCertificate GetCertificate ListPermissions")},
}

var (
	accelerators     = []string{aga + ":*:accelerator/*"}
	acceleratorParts = prefixed(aga+":*:accelerator/", "* */listener/* */listener/*/endpoint-group/*")
	isAccelerator    = equals("aws:ResourceTag/aga.k8s.aws/resource", "GlobalAccelerator")
	asAccelerator    = equals("aws:RequestTag/aga.k8s.aws/resource", "GlobalAccelerator")
)

var acceleratorGrants = []grant{
	{
		allow: prefixed("iam:", "CreateServiceLinkedRole"),
		when:  equals("iam:AWSServiceName", "globalaccelerator.amazonaws.com"),
	},
	{allow: prefixed(
		aga, "ListAccelerators ListEndpointGroups ListListeners ListTagsForResource",
		ec2, "DescribeRegions",
		"tag:", "GetResources",
	)},
	{allow: prefixed(aga, "DescribeAccelerator DescribeEndpointGroup DescribeListener"), on: acceleratorParts, when: owned.and(isAccelerator)},
	{allow: prefixed(aga, "CreateAccelerator"), when: tagging.and(asAccelerator)},
	{
		allow: prefixed(aga, `UpdateAccelerator DeleteAccelerator CreateListener UpdateListener DeleteListener
			CreateEndpointGroup UpdateEndpointGroup DeleteEndpointGroup AddEndpoints RemoveEndpoints`),
		on:   acceleratorParts,
		when: owned.and(isAccelerator),
	},
	{allow: prefixed(aga, "TagResource UntagResource"), on: accelerators, when: retagging.and(isAccelerator)},
	{allow: prefixed(aga, "TagResource"), on: accelerators, when: tagging.and(asAccelerator)},
}
