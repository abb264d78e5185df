package loadbalancer

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnAnnotationThatIsNotReadIsNamedWithTheRightKey(t *testing.T) {
	const alb, nlb = "alb.ingress.kubernetes.io/", "service.beta.kubernetes.io/aws-load-balancer-"
	for _, c := range []struct{ kind, key, says string }{
		{"Ingress", alb + "inbound-cidrs", ""},
		{"Ingress", alb + "actions.hello", ""},
		{"Ingress", "kubernetes.io/ingress.class", ""},
		{"Ingress", "external-dns.alpha.kubernetes.io/hostname", ""},
		{"Service", alb + "healthcheck-path", ""},
		{"Service", nlb + "listener-attributes.TCP-80", ""},
		{"Service", "service.kubernetes.io/topology-mode", ""},
		{"Ingress", alb + "inbound-cidr", "did you mean " + alb + "inbound-cidrs?"},
		{"Ingress", alb + "action.hello", "did you mean " + alb + "actions.hello?"},
		{"Ingress", alb + "group-name", "did you mean " + alb + "group.name?"},
		{"Ingress", "alb.ingress.k8s.io/scheme", "did you mean " + alb + "scheme?"},
		{"Ingress", nlb + "scheme", "did you mean " + alb + "scheme?"},
		{"Service", nlb + "target-type", "did you mean " + nlb + "nlb-target-type?"},
		{"Service", "service.kubernetes.io/aws-load-balancer-scheme", "did you mean " + nlb + "scheme?"},
		{"Service", nlb + "connection-idle-timeout", "remove it"},
		{"Gateway", alb + "scheme", "LoadBalancerConfiguration"},
	} {
		if warning := unreadAnnotation(c.kind, c.key); c.says == "" {
			assert.Empty(t, warning, c.key)
		} else {
			assert.Contains(t, warning, c.says, c.key)
		}
	}
}
