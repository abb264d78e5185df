package cluster

// Values returns the chart values, besides clusterName, with which the controller works against
// this stand-in for AWS.
func (m *Moto) Values() map[string]any {
	return map[string]any{"region": Region, "vpcId": m.VPCID}
}

// Ingress returns an Ingress in the default namespace for which the controller creates a load
// balancer. It answers with a fixed response, so it needs no Service.
func Ingress(name, class string) map[string]any {
	return map[string]any{
		"apiVersion": "networking.k8s.io/v1",
		"kind":       "Ingress",
		"metadata": map[string]any{
			"name":      name,
			"namespace": "default",
			"annotations": map[string]any{
				"alb.ingress.kubernetes.io/actions.hello": `{"type":"fixed-response","fixedResponseConfig":{"statusCode":"200","contentType":"text/plain"}}`,
			},
		},
		"spec": map[string]any{
			"ingressClassName": class,
			"defaultBackend": map[string]any{
				"service": map[string]any{"name": "hello", "port": map[string]any{"name": "use-annotation"}},
			},
		},
	}
}

// GroupMember returns an Ingress of the class alb that shares its load balancer with the others of a group. It has a path of its own.
func GroupMember(name, group string) map[string]any {
	o := Ingress(name, "alb")
	o["metadata"].(map[string]any)["annotations"].(map[string]any)["alb.ingress.kubernetes.io/group.name"] = group
	spec := o["spec"].(map[string]any)
	path := map[string]any{"path": "/" + name, "pathType": "Exact", "backend": spec["defaultBackend"]}
	spec["rules"] = []any{map[string]any{"http": map[string]any{"paths": []any{path}}}}
	delete(spec, "defaultBackend")
	return o
}

// LoadBalancerService returns a Service in the default namespace for which the controller creates
// a load balancer and a TargetGroupBinding. It selects no pod, so pulumi-kubernetes needs the
// annotation pulumi.com/skipAwait on it.
func LoadBalancerService(name string) map[string]any {
	return map[string]any{
		"apiVersion": "v1",
		"kind":       "Service",
		"metadata": map[string]any{
			"name":      name,
			"namespace": "default",
			// Instance targets would need the node to be an EC2 instance.
			"annotations": map[string]any{"service.beta.kubernetes.io/aws-load-balancer-nlb-target-type": "ip"},
		},
		"spec": map[string]any{
			"type":     "LoadBalancer",
			"selector": map[string]any{"app": name},
			"ports":    []any{map[string]any{"port": int64(80)}},
		},
	}
}
