package lbc

import "strings"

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

	createSecret: "3.8.0",
}

// Partitions are the parts of AWS that have a published policy.
var Partitions = []string{"aws", "aws-cn", "aws-us-gov", "aws-eusc", "aws-iso", "aws-iso-b", "aws-iso-e", "aws-iso-f"}

const never = ""

// addedInISO overrules addedIn for the ISO partitions. The published policies lack all of these, but
// from 3.2.2 the controller reads the attributes of its listeners there too, and fails if it cannot.
var addedInISO = map[string]string{
	elb + "DescribeListenerAttributes":  "3.2.2",
	elb + "ModifyListenerAttributes":    "3.2.2",
	elb + "DescribeTrustStores":         never,
	elb + "DescribeCapacityReservation": never,
	elb + "ModifyCapacityReservation":   never,
	createSecret:                        never,
}

// lacks reports whether this controller does without an action in this partition.
func (p Policy) lacks(action string) bool {
	since, dated := addedIn[action]
	if inISO, differs := addedInISO[action]; differs && strings.HasPrefix(p.Partition, "aws-iso") {
		since, dated = inISO, true
	}
	return dated && (since == never || p.Controller.Before(since))
}
