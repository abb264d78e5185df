package lbc

import "slices"

// Policy says whose IAM permissions are wanted. Its methods return the parts of them.
type Policy struct {
	Controller                Version
	Partition, Scope, Cluster string
}

// Base is what the controller needs with its default feature gates.
func (p Policy) Base() []Grant {
	switch p.Scope {
	case ScopeCluster:
		return p.fit(clusterGrants(p.Cluster))
	case ScopeTargets:
		return p.fit(targetsGrants(p.Cluster))
	}
	return p.fit(baseGrants)
}

// TaggingAPI is what GateTaggingAPI adds.
func (p Policy) TaggingAPI() []Grant { return p.fit(taggingAPIGrants) }

// Certificates is what GateCertificates adds.
func (p Policy) Certificates() []Grant {
	if p.Scope == ScopeCluster {
		return p.fit(clusterCertificateGrants(p.Cluster))
	}
	return p.fit(certificateGrants)
}

// Accelerator is what GateAccelerators adds.
func (p Policy) Accelerator() []Grant { return p.fit(acceleratorGrants) }

// fit keeps the actions that this controller has in this partition, and makes the ARNs whole.
func (p Policy) fit(table []Grant) (grants []Grant) {
	for _, row := range table {
		grant := Grant{Allow: slices.DeleteFunc(slices.Clone(row.Allow), p.lacks), When: row.When}
		if len(grant.Allow) == 0 {
			continue
		}
		if p.Scope == ScopeCluster {
			grant.When = row.When.of(p.Cluster)
		}
		for _, resource := range row.On {
			grant.On = append(grant.On, "arn:"+p.Partition+":"+resource)
		}
		if grant.On == nil {
			grant.On = []string{"*"}
		}
		grants = append(grants, grant)
	}
	return grants
}
