package iam

// irsaTrust lets one service account's tokens assume the role. Without the condition on the
// subject, every pod in the cluster could.
func irsaTrust(providerARN string, s Subject) string {
	if !known(providerARN, s.Namespace, s.ServiceAccount) {
		return unknown
	}
	_, issuer := splitProviderARN(providerARN)
	return document(statement{
		Effect:    "Allow",
		Principal: map[string]string{"Federated": providerARN},
		Action:    list{"sts:AssumeRoleWithWebIdentity"},
		Condition: condition{"StringEquals": {
			issuer + ":sub": {"system:serviceaccount:" + s.Namespace + ":" + s.ServiceAccount},
			// The audience is a fixed word, not a host: it does not follow the partition's domain.
			issuer + ":aud": {"sts.amazonaws.com"},
		}},
	})
}

// podIdentityTrust lets EKS assume the role for one service account of one cluster, so that
// another association cannot borrow it.
func podIdentityTrust(s Subject) string {
	if !known(s.ClusterName, s.Namespace, s.ServiceAccount) {
		return unknown
	}
	return document(statement{
		Effect: "Allow",
		// Unlike EC2's, this principal has one name in every partition.
		Principal: map[string]string{"Service": "pods.eks.amazonaws.com"},
		Action:    list{"sts:AssumeRole", "sts:TagSession"},
		Condition: condition{"StringEquals": {
			"aws:RequestTag/eks-cluster-name":           {s.ClusterName},
			"aws:RequestTag/kubernetes-namespace":       {s.Namespace},
			"aws:RequestTag/kubernetes-service-account": {s.ServiceAccount},
		}},
	})
}

// splitProviderARN takes apart an ARN that Validate accepted.
func splitProviderARN(arn string) (partition, issuer string) {
	if !known(arn) {
		return unknown, unknown
	}
	match := oidcProviderARN.FindStringSubmatch(arn)
	return match[1], match[2]
}
