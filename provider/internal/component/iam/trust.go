package iam

// irsaTrust lets one service account's tokens assume the role. Without the condition on the
// subject, every pod in the cluster could.
func irsaTrust(providerARN string, s Subject) statement {
	_, issuer, _ := splitARN(providerARN, "oidc-provider")
	return statement{
		Effect:    "Allow",
		Principal: map[string]string{"Federated": providerARN},
		Action:    list{"sts:AssumeRoleWithWebIdentity"},
		Condition: condition{"StringEquals": {
			issuer + ":sub": {"system:serviceaccount:" + s.Namespace.V + ":" + s.ServiceAccount.V},
			// The audience is a fixed word, not a host: it does not follow the partition's domain.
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
