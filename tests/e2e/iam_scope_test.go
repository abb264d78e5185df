package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

const elb = "elasticloadbalancing:"

// judge splits accesses by the verdict of an IAM simulator that knows AWS's resource types and condition keys.
func (w *world) judge(policy string, accesses []cluster.Access) (allowed, denied []cluster.Access) {
	w.Helper()
	script, err := filepath.Abs("testdata/judge.mjs")
	require.NoError(w, err)
	input := w.json(values{"policy": policy, "accesses": accesses, "account": cluster.Account})
	var verdicts []string
	require.NoError(w, json.Unmarshal([]byte(w.tool(input, "node", script, filepath.Join(toolchain.Dir(), "iam-simulate"))), &verdicts))
	require.Len(w, verdicts, len(accesses))
	for i, verdict := range verdicts {
		if verdict == "Allowed" {
			allowed = append(allowed, accesses[i])
		} else {
			denied = append(denied, accesses[i])
		}
	}
	return allowed, denied
}

func actionsOf(accesses []cluster.Access) []string {
	actions := map[string]bool{}
	for _, access := range accesses {
		actions[access.Action] = true
	}
	return slices.Sorted(maps.Keys(actions))
}

// ofAnotherCluster returns the changes among the accesses, as another cluster's controller would make them.
func ofAnotherCluster(accesses []cluster.Access) (foreign []cluster.Access) {
	for _, access := range accesses {
		context := map[string]string{}
		for key, value := range access.Context {
			context[strings.ReplaceAll(key, cluster.Name, "other")] = strings.ReplaceAll(value, cluster.Name, "other")
		}
		// A new security group is refused through its tags, which are an access of their own.
		if access.Resource != "*" && access.Action != "ec2:CreateSecurityGroup" {
			foreign = append(foreign, cluster.Access{Action: access.Action, Resource: access.Resource, Context: context})
		}
	}
	return foreign
}

// recorded is a world whose controller's calls to AWS are noted.
type recorded struct {
	withAWS
	recorder *cluster.Recorder
	calls    []cluster.Access
}

// await waits until the controller has called each action since the last wait.
func (w *recorded) await(actions ...string) {
	w.Helper()
	var since []cluster.Access
	defer func() {
		if w.calls = append(w.calls, since...); w.Failed() {
			w.Log("called:", actionsOf(since))
		}
	}()
	w.eventually(strings.Join(actions, ", "), func() bool {
		since = append(since, w.recorder.Take()...)
		called := actionsOf(since)
		return !slices.ContainsFunc(actions, func(action string) bool {
			return !slices.Contains(called, action) && !slices.Contains(called, elb+action)
		})
	})
}

// runApp starts a pod with a network interface in moto, behind the Service "app".
func (w *recorded) runApp() {
	eni, err := w.aws.CreateNodeInterface(w.Context())
	require.NoError(w, err)
	w.kubectl("run", "app", "--image=app", "--port=80", "--labels=app=app")
	w.kubectl("wait", "pod/app", "--for=condition=Ready", "--timeout=1m")
	ip := w.kubectl("get", "pod/app", "--output=jsonpath={.status.podIP}")
	w.kubectl("annotate", "pod/app", fmt.Sprintf(`vpc.amazonaws.com/pod-eni=[{"eniId": %q, "privateIp": %q}]`, eni, ip))
	w.kubectl("expose", "pod/app")
}

func (w *recorded) bindTargets() []cluster.Access {
	group, err := w.aws.CreateTargetGroup(w.Context(), "elsewhere", "kubernetes.io/cluster/"+cluster.Name)
	require.NoError(w, err)
	bind := func(cidr string) {
		w.apply(values{"apiVersion": "elbv2.k8s.aws/v1beta1", "kind": "TargetGroupBinding", "metadata": values{"name": "app"}, "spec": values{
			"targetGroupARN": group, "serviceRef": values{"name": "app", "port": 80},
			"networking": values{"ingress": []any{values{
				"from": []any{values{"ipBlock": values{"cidr": cidr}}}, "ports": []any{values{"protocol": "TCP", "port": 80}},
			}}},
		}})
	}
	start := len(w.calls)
	bind("10.0.0.0/24")
	w.await("RegisterTargets", "ec2:AuthorizeSecurityGroupIngress")
	bind("10.0.1.0/24")
	w.await("ec2:RevokeSecurityGroupIngress", "ec2:AuthorizeSecurityGroupIngress")
	w.kubectl("delete", "targetgroupbinding/app", "--timeout=1m")
	w.await("DeregisterTargets")
	return w.calls[start:]
}

func (w *recorded) runLoadBalancers() {
	apply := func(alb, nlb values, port int, paths ...string) {
		ingress, service := cluster.Ingress("web", "alb"), cluster.LoadBalancerService("tcp")
		var routes []any
		for _, path := range paths {
			routes = append(routes, values{"path": path, "pathType": "Exact", "backend": values{"service": values{"name": "app", "port": values{"number": 80}}}})
		}
		ingress["spec"].(values)["rules"] = []any{values{"http": values{"paths": routes}}}
		service["spec"].(values)["selector"] = values{"app": "app"}
		service["spec"].(values)["ports"] = []any{values{"port": port, "targetPort": 80}}
		alb["target-type"] = "ip"
		for key, value := range alb {
			ingress["metadata"].(values)["annotations"].(values)["alb.ingress.kubernetes.io/"+key] = value
		}
		for key, value := range nlb {
			service["metadata"].(values)["annotations"].(values)["service.beta.kubernetes.io/aws-load-balancer-"+key] = value
		}
		w.apply(ingress, service)
	}

	apply(values{"tags": "old=1"}, values{"additional-resource-tags": "old=1"}, 80, "/a", "/b", "/c")
	w.kubectl("wait", "ingress/web", "service/tcp", "--for=jsonpath={.status.loadBalancer.ingress[0].hostname}", "--timeout=1m")
	w.await("CreateLoadBalancer", "CreateTargetGroup", "CreateListener", "CreateRule", "RegisterTargets", "ec2:CreateSecurityGroup")

	alb := values{
		"tags": "new=1", "inbound-cidrs": "10.0.0.0/8", "healthcheck-path": "/up",
		"load-balancer-attributes":    "idle_timeout.timeout_seconds=90",
		"target-group-attributes":     "deregistration_delay.timeout_seconds=30",
		"listener-attributes.HTTP-80": "routing.http.response.server.enabled=false",
		"actions.hello":               `{"type":"fixed-response","fixedResponseConfig":{"statusCode":"404","contentType":"text/plain"}}`,
	}
	nlb := values{"additional-resource-tags": "new=1", "attributes": "load_balancing.cross_zone.enabled=true"}
	apply(alb, nlb, 81, "/a", "/d")
	w.await("AddTags", "RemoveTags", "ModifyLoadBalancerAttributes", "ModifyTargetGroup", "ModifyTargetGroupAttributes", "ModifyListener",
		"ModifyListenerAttributes", "DeleteListener", "DeleteRule", "ModifyRule",
		"ec2:CreateTags", "ec2:DeleteTags", "ec2:RevokeSecurityGroupIngress")
	// moto cannot swap priorities, so a rule moves to a free one.
	apply(alb, nlb, 81, "/a", "/b", "/d")
	w.await("SetRulePriorities", "CreateRule")

	w.kubectl("delete", "ingress/web", "service/tcp", "--timeout=1m")
	w.await("DeleteLoadBalancer", "DeleteTargetGroup", "ec2:DeleteSecurityGroup")
	require.Zero(w, w.loadBalancers())
}

// moto allows everything, so the controller makes the same calls under each scope and one run serves all.
func TestEachScopeAllowsWhatTheControllerCalls(t *testing.T) {
	t.Parallel()
	aws, err := cluster.StartMoto(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(aws.Stop)
	recorder, err := aws.Record()
	require.NoError(t, err)
	w := &recorded{withAWS: withAWS{startWith(t, recorder.URL), aws}, recorder: recorder}

	policies := map[string]string{}
	w.up(func(ctx *pulumi.Context) error {
		for name, args := range map[string]values{
			"full": {}, "iso": {"partition": "aws-iso"},
			"cluster": {"scope": "cluster", "clusterName": cluster.Name},
			"targets": {"scope": "targets", "clusterName": cluster.Name},
		} {
			var reply map[string]any
			if err := ctx.Invoke("awslbc:index:getIamPolicy", args, &reply); err != nil {
				return err
			}
			policies[name] = strings.ReplaceAll(reply["policy"].(string), "arn:aws-iso:", "arn:aws:")
		}
		return stack.Install(values{"vpcId": aws.VPCID, "values": values{"replicaCount": 1}})(ctx)
	})
	w.runApp()
	w.await()
	binding := slices.Concat(w.calls, w.bindTargets())
	w.runLoadBalancers()
	t.Logf("%d accesses to %d actions, %d of them for the binding", len(w.calls), len(actionsOf(w.calls)), len(binding))

	for name, calls := range map[string][]cluster.Access{"full": w.calls, "iso": w.calls, "cluster": w.calls, "targets": binding} {
		_, denied := w.judge(policies[name], calls)
		assert.Empty(t, denied, name)
	}

	foreign := ofAnotherCluster(w.calls)
	allowed, _ := w.judge(policies["full"], foreign)
	assert.Contains(t, actionsOf(allowed), elb+"DeleteLoadBalancer", "the published policy reaches other clusters")
	allowed, denied := w.judge(policies["cluster"], foreign)
	assert.Empty(t, allowed)
	assert.Contains(t, actionsOf(denied), elb+"DeleteLoadBalancer")
	allowed, _ = w.judge(policies["targets"], foreign)
	assert.ElementsMatch(t, []string{elb + "RegisterTargets", elb + "DeregisterTargets"}, actionsOf(allowed))
}
