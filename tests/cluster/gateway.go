package cluster

import (
	"context"
	"net/url"
)

const (
	gatewayAPI = "gateway.networking.k8s.io/v1"
	awsGateway = "gateway.k8s.aws"
)

func inDefault(apiVersion, kind, name string, spec map[string]any) map[string]any {
	return map[string]any{
		"apiVersion": apiVersion,
		"kind":       kind,
		"metadata":   map[string]any{"name": name, "namespace": "default", "annotations": map[string]any{"pulumi.com/skipAwait": "true"}},
		"spec":       spec,
	}
}

// Backend returns a Service that suits both ip and instance targets. It selects no pod.
func Backend(name string) map[string]any {
	return inDefault("v1", "Service", name, map[string]any{
		"type": "NodePort", "selector": map[string]any{"app": name}, "ports": []any{map[string]any{"port": 80}},
	})
}

// Gateway returns a Gateway with one listener, of protocol HTTP for an ALB or TCP for an NLB.
// configuration names its LoadBalancerConfiguration, and may be empty.
func Gateway(name string, class any, protocol, configuration string) map[string]any {
	spec := map[string]any{"gatewayClassName": class, "listeners": []any{map[string]any{"name": "main", "port": 80, "protocol": protocol}}}
	if configuration != "" {
		spec["infrastructure"] = map[string]any{
			"parametersRef": map[string]any{"group": awsGateway, "kind": "LoadBalancerConfiguration", "name": configuration},
		}
	}
	return inDefault(gatewayAPI, "Gateway", name, spec)
}

// GatewayClass returns a class for ALBs that has a LoadBalancerConfiguration.
func GatewayClass(name, configuration string) map[string]any {
	class := inDefault(gatewayAPI, "GatewayClass", name, map[string]any{
		"controllerName": awsGateway + "/alb",
		"parametersRef":  map[string]any{"group": awsGateway, "kind": "LoadBalancerConfiguration", "namespace": "default", "name": configuration},
	})
	delete(class["metadata"].(map[string]any), "namespace")
	return class
}

// Route returns an HTTPRoute or a TCPRoute from the Gateway of the same name to a Backend. rule
// names its ListenerRuleConfiguration, and may be empty.
func Route(kind, name, backend, rule string) map[string]any {
	only := map[string]any{"backendRefs": []any{map[string]any{"name": backend, "port": 80}}}
	if rule != "" {
		only["filters"] = []any{map[string]any{
			"type":         "ExtensionRef",
			"extensionRef": map[string]any{"group": awsGateway, "kind": "ListenerRuleConfiguration", "name": rule},
		}}
	}
	return inDefault(gatewayAPI, kind, name, map[string]any{"parentRefs": []any{map[string]any{"name": name}}, "rules": []any{only}})
}

// LoadBalancerConfiguration returns one that sets the scheme to internal.
func LoadBalancerConfiguration(name string) map[string]any {
	return inDefault(awsGateway+"/v1", "LoadBalancerConfiguration", name, map[string]any{"scheme": "internal"})
}

// TargetGroupConfiguration returns one that gives the Backend of the same name ip targets.
func TargetGroupConfiguration(name string) map[string]any {
	return inDefault(awsGateway+"/v1", "TargetGroupConfiguration", name, map[string]any{
		"targetReference": map[string]any{"name": name}, "defaultConfiguration": map[string]any{"targetType": "ip"},
	})
}

// ListenerRuleConfiguration returns one that limits a rule to private addresses.
func ListenerRuleConfiguration(name string) map[string]any {
	return inDefault(awsGateway+"/v1", "ListenerRuleConfiguration", name, map[string]any{
		"conditions": []any{map[string]any{"field": "source-ip", "sourceIPConfig": map[string]any{"values": []any{"10.0.0.0/8"}}}},
	})
}

// LoadBalancer is one that exists in moto.
type LoadBalancer struct {
	ARN          string            `xml:"LoadBalancerArn"`
	DNSName      string            `xml:"DNSName"`
	Scheme       string            `xml:"Scheme"`
	Tags         map[string]string `xml:"-"`
	TargetGroups []string          `xml:"-"`
}

// DescribeLoadBalancers returns them all, with their tags and their target groups' ARNs. It fails
// if one is deleted meanwhile.
func (m *Moto) DescribeLoadBalancers(ctx context.Context) ([]LoadBalancer, error) {
	var balancers struct {
		All []LoadBalancer `xml:"DescribeLoadBalancersResult>LoadBalancers>member"`
	}
	if err := m.call(ctx, elbv2, "DescribeLoadBalancers", url.Values{}, &balancers); err != nil {
		return nil, err
	}
	var groups struct {
		ARNs []string `xml:"DescribeTargetGroupsResult>TargetGroups>member>TargetGroupArn"`
	}
	if err := m.call(ctx, elbv2, "DescribeTargetGroups", url.Values{}, &groups); err != nil {
		return nil, err
	}
	// moto does not link a target group to its load balancer through every kind of rule, so the
	// controller's own tag does that here.
	groupsOf := map[string][]string{}
	for _, arn := range groups.ARNs {
		tags, err := m.tags(ctx, arn)
		if err != nil {
			return nil, err
		}
		groupsOf[stackOf(tags)] = append(groupsOf[stackOf(tags)], arn)
	}
	for i := range balancers.All {
		tags, err := m.tags(ctx, balancers.All[i].ARN)
		if err != nil {
			return nil, err
		}
		balancers.All[i].Tags, balancers.All[i].TargetGroups = tags, groupsOf[stackOf(tags)]
	}
	return balancers.All, nil
}

// Owner names what the controller made it for, such as "Service default/app", or "Ingress shared" for a group.
func (l LoadBalancer) Owner() string { return stackOf(l.Tags) }

func stackOf(tags map[string]string) string {
	for prefix, kind := range map[string]string{
		"ingress.k8s.aws": "Ingress", "service.k8s.aws": "Service", "gateway.k8s.aws.alb": "Gateway", "gateway.k8s.aws.nlb": "Gateway",
	} {
		if stack, ok := tags[prefix+"/stack"]; ok {
			return kind + " " + stack
		}
	}
	return ""
}
