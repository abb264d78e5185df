package lbc

// The permissions that feature gates add to the base policy.

// taggingAPIGrants are in no published policy.
var taggingAPIGrants = []Grant{{Allow: prefixed("tag:", "GetResources")}}

var certificateGrants = []Grant{
	{Allow: prefixed(
		"acm:", "ListTagsForCertificate AddTagsToCertificate",
		"route53:", "ListHostedZones ListHostedZonesByName ChangeResourceRecordSets",
	)},
	{Allow: prefixed("acm:", "RequestCertificate"), When: tagging},
	{Allow: prefixed("acm:", "DeleteCertificate"), When: owned},
	{Allow: prefixed("acm-pca:", "IssueCertificate GetCertificate ListPermissions")},
}

var (
	accelerators     = []string{aga + ":*:accelerator/*"}
	acceleratorParts = prefixed(aga+":*:accelerator/", "* */listener/* */listener/*/endpoint-group/*")
	isAccelerator    = equals("aws:ResourceTag/aga.k8s.aws/resource", "GlobalAccelerator")
	asAccelerator    = equals("aws:RequestTag/aga.k8s.aws/resource", "GlobalAccelerator")
)

var acceleratorGrants = []Grant{
	{
		Allow: prefixed("iam:", "CreateServiceLinkedRole"),
		When:  equals("iam:AWSServiceName", "globalaccelerator.amazonaws.com"),
	},
	{Allow: prefixed(
		aga, "ListAccelerators ListEndpointGroups ListListeners ListTagsForResource",
		ec2, "DescribeRegions",
		"tag:", "GetResources",
	)},
	{Allow: prefixed(aga, "DescribeAccelerator DescribeEndpointGroup DescribeListener"), On: acceleratorParts, When: owned.and(isAccelerator)},
	{Allow: prefixed(aga, "CreateAccelerator"), When: tagging.and(asAccelerator)},
	{
		Allow: prefixed(aga, `UpdateAccelerator DeleteAccelerator CreateListener UpdateListener DeleteListener
			CreateEndpointGroup UpdateEndpointGroup DeleteEndpointGroup AddEndpoints RemoveEndpoints`),
		On:   acceleratorParts,
		When: owned.and(isAccelerator),
	},
	{Allow: prefixed(aga, "TagResource UntagResource"), On: accelerators, When: retagging.and(isAccelerator)},
	{Allow: prefixed(aga, "TagResource"), On: accelerators, When: tagging.and(asAccelerator)},
}
