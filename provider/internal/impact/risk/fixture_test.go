package risk_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact/risk"
)

// object is a Kubernetes object as the API server would send it.
type object struct{ kind, yaml string }

// flow turns "a=b; c=d" into a YAML mapping whose keys have the prefix.
func flow(prefix, pairs string) string {
	mapping := map[string]string{}
	for pair := range strings.SplitSeq(pairs, "; ") {
		if key, value, ok := strings.Cut(pair, "="); ok && strings.Contains(key, "/") {
			mapping[key] = value
		} else if ok {
			mapping[prefix+key] = value
		}
	}
	encoded, _ := json.Marshal(mapping)
	return string(encoded)
}

func metadata(name, finalizer, annotations string) string {
	namespace, short, found := strings.Cut(name, "/")
	if !found {
		namespace, short = "default", name
	}
	return fmt.Sprintf("metadata: {namespace: %s, name: %s, finalizers: [%s], annotations: %s}\n", namespace, short, finalizer, annotations)
}

// ingress has a load balancer, and the finalizer of the group in its annotations.
func ingress(name, spec, annotations string) object {
	finalizer := "ingress.k8s.aws/resources"
	if _, rest, ok := strings.Cut(annotations, "group.name="); ok {
		finalizer = "group.ingress.k8s.aws/" + strings.Split(rest, ";")[0]
	}
	return object{"Ingress", metadata(name, finalizer, flow("alb.ingress.kubernetes.io/", annotations)) +
		"spec: {" + spec + "}\nstatus: {loadBalancer: {ingress: [{hostname: lb.example}]}}"}
}

const (
	alb     = "ingressClassName: alb"
	toWeb   = alb + ", rules: [{http: {paths: [{backend: {service: {name: web, port: {number: 80}}}}]}}]"
	byClass = "type: LoadBalancer, loadBalancerClass: service.k8s.aws/nlb, ports: [{nodePort: 30000}]"
)

func service(name, spec, annotations string) object {
	return object{"Service", metadata(name, "service.k8s.aws/resources", flow("service.beta.kubernetes.io/aws-load-balancer-", annotations)) +
		"spec: {" + spec + "}\nstatus: {loadBalancer: {ingress: [{hostname: lb.example}]}}"}
}

func backend(name string, nodePort int, annotations string) object {
	return object{"Service", metadata(name, "", flow("alb.ingress.kubernetes.io/", annotations)) + fmt.Sprintf("spec: {ports: [{nodePort: %d}]}", nodePort)}
}

func gateway(name, kind, class, config string) object {
	return object{"Gateway", metadata(name, "gateway.k8s.aws/"+kind, "{}") + fmt.Sprintf(
		"spec: {gatewayClassName: %s, tls: {frontend: {}}, infrastructure: {parametersRef: {name: %q}}}\nstatus: {addresses: [{value: lb.example}]}", class, config)}
}

func config(name, spec string) object {
	return custom("LoadBalancerConfiguration", name, "", "spec: {"+spec+"}")
}

// clusterScoped takes the namespace from an object.
func (o object) clusterScoped() object { return o.with("namespace: default, ", "") }

func gatewayBinding(gateway, service, targetType string) object {
	return object{"TargetGroupBinding", fmt.Sprintf(`
metadata:
  namespace: default
  name: made
  finalizers: [elbv2.k8s.aws/resources]
  labels: {gateway.k8s.aws.alb/stack-namespace: default, gateway.k8s.aws.alb/stack-name: %s}
spec: {serviceRef: {name: %s}, targetType: %s, targetGroupARN: arn}`, gateway, service, targetType)}
}

// generated is a binding that the controller made for a Service, an Ingress or, if the owner starts
// with "group:", a group.
func generated(kind, owner, service, targetType, vpc string) object {
	labels := fmt.Sprintf("%[1]s.k8s.aws/stack-namespace: default, %[1]s.k8s.aws/stack-name: %s", kind, owner)
	if group, ok := strings.CutPrefix(owner, "group:"); ok {
		labels = "ingress.k8s.aws/stack: " + group
	}
	return object{"TargetGroupBinding", fmt.Sprintf(`
metadata: {namespace: default, name: made, finalizers: [elbv2.k8s.aws/resources], labels: {%s}}
spec: {serviceRef: {name: %s}, targetType: %s, vpcID: %q, targetGroupARN: arn}`, labels, service, targetType, vpc)}
}

func custom(kind, name, finalizer, rest string) object {
	return object{kind, metadata(name, finalizer, "{}") + rest}
}

func (o object) with(old, replacement string) object {
	return object{o.kind, strings.Replace(o.yaml, old, replacement, 1)}
}

func (o object) at(host string) object { return o.with("lb.example", host) }

// install is the chart's default install, with more arguments.
func install(args ...string) risk.Settings {
	s := risk.New("controller:v3.7.1", args, nil, nil)
	s.Classes["alb"] = risk.Class{ALB: true}
	return s
}

func gates(set string) risk.Settings { return install("--feature-gates=" + set) }

func withParams(s risk.Settings, p risk.Params) risk.Settings {
	s.Classes["alb"], s.Params["alb"] = risk.Class{ALB: true, Params: "alb"}, p
	return s
}

func withClasses(s risk.Settings, classes map[string]risk.Class) risk.Settings {
	s.Classes = classes
	return s
}

func at(version string, s risk.Settings) risk.Settings {
	s.Version = version
	return s
}

const clusterName = "demo"

func compare(before, after risk.Settings) *risk.Change {
	return risk.Compare(before, risk.Serving, after, clusterName)
}

func report(t *testing.T, before, after risk.Settings, objects ...object) risk.Report {
	t.Helper()
	return reportOf(t, compare(before, after), objects...)
}

// reportOf lists only the kinds that the change asks for, as the gate does.
func reportOf(t *testing.T, change *risk.Change, objects ...object) risk.Report {
	t.Helper()
	require.NotNil(t, change)
	for _, listing := range change.Listings() {
		for _, o := range objects {
			if o.kind == listing.Kind.Kind {
				require.NoError(t, listing.Add(func(into any) error { return yaml.Unmarshal([]byte(o.yaml), into) }), o.yaml)
			}
		}
	}
	return change.Report()
}
