package e2e

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
)

// serve gives the controller objects to make an ALB and an NLB for.
func (m *model) serve() {
	m.apply(cluster.Ingress("app", "alb"), cluster.LoadBalancerService("tcp"))
	m.balancers = m.reconciled()
}

// reconciled returns the load balancers once the present pods have tagged them, and each object shows its own.
func (m *model) reconciled() (arns map[string]string) {
	m.eventually("the load balancers to be reconciled", func() bool {
		arns = map[string]string{}
		all, err := m.aws.DescribeLoadBalancers(m.Context())
		shown := m.kubectl("get", "ingresses,services", "--output=jsonpath={..hostname}")
		for _, balancer := range all {
			if balancer.Tags["revision"] == fmt.Sprint(m.revision) && strings.Contains(shown, balancer.DNSName) {
				arns[balancer.Owner()] = balancer.ARN
			}
		}
		return err == nil && len(all) == 2 && len(arns) == 2
	})
	return arns
}

// noneLostUnannounced asserts that each load balancer is the one that it was, unless this step has named it.
func (m *model) noneLostUnannounced() {
	if m.balancers == nil {
		m.serve()
	}
	now := m.reconciled()
	for object, arn := range m.balancers {
		if now[object] != arn {
			m.Logf("%s has another load balancer", object)
			require.Contains(m, m.said, object+" (", "it was replaced with no word")
		}
	}
	m.balancers, m.said = now, ""
}
