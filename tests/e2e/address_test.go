package e2e

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

var watchers = flag.Int("watchers", 6, "how many LoadBalancers watch one group")

func TestAnIngressHasItsAddressOrTheReason(t *testing.T) {
	w := startAddressed(t, values{"watchNamespace": "default"})
	w.stack.Env["KUBECONFIG"] = w.Cluster.Proxy().Kubeconfig

	w.part("bad input is named", func(w addressed) {
		w.fails(w.preview(watched(ingressWith(nil), values{"kind": "ingress", "metadata": values{}})), "use one of Ingress", "has no name")
	})
	w.part("another class, or a namespace that is not watched, is said at once", func(w addressed) {
		w.apply(values{"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass", "metadata": values{"name": "nginx"}, "spec": values{"controller": "k8s.io/nginx"}})
		atOnce := values{"timeoutSeconds": 1}
		w.refusedInTime(watched(annotated(cluster.Ingress("app", "nginx"), nil), atOnce), "its class is another controller's (k8s.io/nginx)")
		elsewhere := ingressWith(nil)
		elsewhere["metadata"].(values)["namespace"] = "kube-system"
		w.refusedInTime(watched(elsewhere, atOnce), "its namespace is not watched")
		w.ok(w.destroy())
	})
	first := ""
	w.part("Q9: AWS refuses a call for 30 s, and the Ingress then gets its address with no warning", func(w addressed) {
		w.before.Store(new(func(action string) bool { return action != "CreateLoadBalancer" }))
		w.meanwhile(30*time.Second, func() { w.before.Store(nil) })
		assert.NotContains(w, w.up(watched(ingressWith(nil), nil)).Output, "warning")
		first = w.hasAddress()
	})
	w.part("unchanged, it costs one read and shows no diff, after a refresh too", func(w addressed) {
		var reads []string
		w.Cluster.Proxy().SetRule(func(r *http.Request) cluster.Fault {
			if r.UserAgent() == "awslbc" {
				reads = append(reads, r.Method+" "+r.URL.Path)
			}
			return cluster.Pass
		})
		assert.Empty(w, w.ok(w.stack.Up(w.Context())).Changes())
		w.Cluster.Proxy().SetRule(nil)
		assert.Equal(w, []string{"GET /apis/networking.k8s.io/v1/namespaces/default/ingresses/app"}, reads)
		w.ok(w.stack.Refresh(w.Context()))
		w.settled()
	})
	w.part("a label is nothing to wait for", func(w addressed) {
		assert.Equal(w, []string{"update Ingress app"}, w.up(watched(labelled(ingressWith(nil)), nil)).Changes())
	})
	closed := func(timeout int) pulumi.RunFunc {
		return watched(ingressWith(values{alb + "inbound-cidrs": "10.0.0.0/8", alb + "tags": "closed=yes"}), values{"timeoutSeconds": timeout})
	}
	w.part("Q1: a change is not green while AWS is silent, in the next run either", func(w addressed) {
		w.Cluster.Spell(cluster.Silence, time.Hour)
		w.fails(w.tryUp(closed(50)), "timed out", "the controller to reconcile Ingress default/app")
		assert.Contains(w, w.ok(w.preview(closed(50))).Changes(), "update Address app")
		w.fails(w.tryUp(closed(10)), "timed out")
		w.Cluster.Spell(cluster.Silence, 0)
		w.kubectl("delete", "pods", "--namespace=kube-system", "--all", "--wait=false")
		w.up(closed(150))
		assert.Equal(w, "yes", w.balancerOf("app").Tags["closed"])
	})
	w.part("a host with no certificate is shown with its fix while it is waited for", func(w addressed) {
		https := ingressWith(values{alb + "listen-ports": `[{"HTTPS":443}]`})
		https["spec"].(values)["tls"] = []any{values{"hosts": []any{"shop.example.com"}}}
		w.fails(w.tryUp(watched(https, values{"timeoutSeconds": 20})),
			"no certificate found for host: shop.example.com", "Request a certificate for shop.example.com", first)
	})
	w.part("a misspelt annotation is named with the right key, and the address stays known", func(w addressed) {
		preview := w.ok(w.preview(watched(ingressWith(values{alb + "inbound-cidr": "10.0.0.0/8"}), nil)))
		assert.Contains(w, preview.Output, "did you mean "+alb+"inbound-cidrs?")
		assert.NotContains(w, preview.Changes(), "update ConfigMap record")
	})
	w.part("its delete does nothing", func(w addressed) {
		w.ok(w.stack.Destroy(w.Context(), "--target", w.urnOf("LoadBalancer"), "--target-dependents"))
		assert.Equal(w, 1, w.loadBalancers())
	})
}

func labelled(o values) values {
	o["metadata"].(values)["labels"] = values{"team": "shop"}
	return o
}

// routedTo gives an Ingress a rule for a Service.
func routedTo(service string, o values) values {
	o["spec"] = values{"ingressClassName": "alb", "rules": []any{values{"http": values{"paths": []any{values{
		"path": "/", "pathType": "Prefix", "backend": values{"service": values{"name": service, "port": values{"number": 80}}},
	}}}}}}
	return o
}

func TestTheCommonCausesComeWithTheirFix(t *testing.T) {
	w := startAddressed(t, nil)
	backend := func(serviceType string) values {
		o := cluster.Backend("inner")
		o["spec"].(values)["type"] = serviceType
		return o
	}

	w.part("Q10: another member's backend has no node port, and gets one as the error says", func(w addressed) {
		w.apply(backend("ClusterIP"), routedTo("inner", member("other", nil)))
		w.refusedInTime(watched(member("app", nil), nil), "TargetGroup port is empty", "type NodePort", "The fault is that of Ingress default/other")
		w.apply(backend("NodePort"))
		w.up(watched(member("app", nil), nil))
		w.hasAddress()
	})
	w.part("Q16: a rule whose Service does not exist is a warning", func(w addressed) {
		assert.Contains(w, w.up(watched(routedTo("absent", member("app", nil)), nil)).Output, "the backend Service default/absent does not exist")
	})
	w.part("Q15: the node has two security groups that are tagged for the cluster", func(w addressed) {
		instance, err := w.aws.CreateNodeInstance(w.Context(), 2)
		require.NoError(w, err)
		node := w.kubectl("get", "nodes", "--output=name")
		w.kubectl("patch", node, "--patch", w.json(values{"spec": values{"providerID": "aws:///" + cluster.Region + "a/" + instance}}))
		w.refusedInTime(watched(routedTo("inner", member("app", nil)), nil),
			"cannot register the targets of TargetGroupBinding default/k8s-default-inner", "Leave the tag kubernetes.io/cluster/"+cluster.Name+" on exactly one")
	})
}

func TestAServiceHasItsAddressOrTheReason(t *testing.T) {
	w := startAddressed(t, nil)
	// That webhook would give each Service the controller's class.
	w.kubectl("patch", mutating, "--patch", `{"webhooks":[{"name":"mservice.elbv2.k8s.aws","$patch":"delete"}]}`)
	service := func(annotations values) values {
		return annotated(annotated(cluster.LoadBalancerService("app"), values{nlb + "type": "external"}), annotations)
	}

	w.part("Q18: the type external with no target type", func(w addressed) {
		o := service(nil)
		delete(o["metadata"].(values)["annotations"].(values), nlb+"nlb-target-type")
		w.refusedInTime(watched(o, nil), "set the annotation "+nlb+"nlb-target-type")
	})
	w.part("Q12: an event of Kubernetes itself is no refusal", func(w addressed) {
		w.addEvent("service/app", "FailedToUpdateEndpointSlices", "Error updating Endpoint Slices", time.Now().Add(time.Minute))
		w.up(watched(service(nil), nil))
		w.hasAddress()
		w.fails(w.preview(watched(service(values{nlb + "scheme": "internet-facing"}), nil)), "from internal to internet-facing")
	})
	w.part("each mistake is named by its own words, also once the controller has stopped sending events", func(w addressed) {
		for _, interval := range []string{"10s", "20s", "30s"} {
			w.refusedInTime(watched(service(values{nlb + "healthcheck-interval": interval}), nil), "healthcheck-interval", interval)
		}
	})
	w.part("one who may not read the controller's log is told so, and still gets the address", func(w addressed) {
		w.kubectl("create", "clusterrole", "team", "--verb=*", "--resource=services,events,configmaps")
		w.kubectl("create", "clusterrolebinding", "team", "--clusterrole=team", "--group=team")
		w.asGroup("team", func() { assert.Contains(w, w.up(watched(service(nil), nil)).Output, "log cannot be read") })
		w.hasAddress()
	})
	w.part("so is one who may read the log, and not the metrics", func(w addressed) {
		w.kubectl("create", "clusterrole", "reader", "--verb=get,list", "--resource=deployments,pods,pods/log,leases")
		w.kubectl("create", "clusterrolebinding", "reader", "--clusterrole=reader", "--group=team")
		tagged := watched(service(values{nlb + "additional-resource-tags": "a=1"}), nil)
		w.asGroup("team", func() { assert.Contains(w, w.up(tagged).Output, "metrics cannot be read") })
		assert.Equal(w, "1", w.balancerOf("app").Tags["a"])
	})
	w.part("the subnets are tagged for another cluster", func(w addressed) {
		require.NoError(w, w.aws.GiveSubnetsTo(w.Context(), "another"))
		w.refusedInTime(sites(nil, ingressWith(nil)), "tagged for other clusters", "kubernetes.io/cluster/"+cluster.Name+"=shared")
	})
}

func TestAnObjectThatOthersMakeHasItsAddress(t *testing.T) {
	w := startAddressed(t, nil)

	w.part("Q14, Q11: it is made during the wait, while the log rotates again and again", func(w addressed) {
		w.meanwhile(20*time.Second, func() { w.apply(ingressWith(nil)) })
		rotating, stop := context.WithCancel(w.Context())
		defer stop()
		go func() {
			for ; rotating.Err() == nil; time.Sleep(300 * time.Millisecond) {
				assert.NoError(w, w.Cluster.RotateLogs())
			}
		}()
		w.up(watchedByName("Ingress", "app"))
		w.balancerOf("app")
		w.ok(w.destroy())
	})
	w.part("Q11, Q19: an old failure that has been mended, and a secret that arrives as an empty map", func(w addressed) {
		w.kubectl("delete", "events", "--all")
		w.addEvent("ingress/app", "FailedDeployModel", "AccessDenied", time.Now().Add(-30*time.Minute))
		w.up(func(ctx *pulumi.Context) error {
			return registerWatcher(ctx, "app", "Ingress", values{"name": "app", "annotations": values{alb + "auth-idp-oidc": values{}}}, nil)
		})
		w.balancerOf("app")
		w.settled()
		w.ok(w.destroy())
	})
	w.part("Q13: a label and a LoadBalancer are added while another Ingress keeps the controller busy", func(w addressed) {
		// The label moves the time of the manager that has written the spec, and calls for no attempt.
		w.kubectl("label", "ingress/app", "team=shop", "--field-manager=kubectl-client-side-apply")
		busy, stop := context.WithCancel(w.Context())
		var workers sync.WaitGroup
		defer workers.Wait()
		defer stop()
		workers.Go(func() {
			for round := 0; busy.Err() == nil; round++ {
				w.apply(annotated(cluster.Ingress("busy", "alb"), values{alb + "tags": fmt.Sprint("round=", round)}))
				time.Sleep(3 * time.Second)
			}
		})
		w.up(watchedByName("Ingress", "app"))
		w.balancerOf("app")
	})
	w.part("Q17: EKS Auto Mode serves it", func(w addressed) {
		const hostname = "k8s-default-auto-0123456789-1.us-west-2.elb.amazonaws.com"
		w.apply(values{"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass", "metadata": values{"name": "auto"}, "spec": values{"controller": "eks.amazonaws.com/alb"}},
			cluster.Ingress("auto", "auto"))
		w.kubectl("delete", "deployments", "--namespace=kube-system", "--all")
		w.kubectl("patch", "ingress/auto", "--subresource=status", "--type=merge",
			"--patch", w.json(values{"status": values{"loadBalancer": values{"ingress": []any{values{"hostname": hostname}}}}}))
		assert.NotContains(w, w.up(watchedByName("Ingress", "auto")).Output, "warning")
		assert.Equal(w, hostname, w.state().OfKind("LoadBalancer")[0].Outputs["hostname"])
	})
}

func TestAGatewayHasItsAddressInTheUpThatChangesWhatItDependsOn(t *testing.T) {
	w := addressed{withAWS: startWithAWS(t)}
	w.serveGatewayAPI()
	controller, configuration, protocol := w.aws.Values(), cluster.LoadBalancerConfiguration("app"), "HTTP"
	maps.Copy(controller, values{"gatewayApi": values{}, "replicaCount": 1})
	program := func(ctx *pulumi.Context) error {
		lbc, err := stack.Controller(ctx, "lbc", controller)
		if err != nil {
			return err
		}
		return registerSites(ctx, []pulumi.Resource{lbc}, nil,
			annotated(cluster.Ingress("shop", "alb"), nil), configuration, cluster.Gateway("app", stack.Release+"-alb", protocol, "app"))
	}

	w.part("in the up that installs the controller", func(w addressed) {
		w.up(program)
		assert.Equal(w, "internal", w.balancerOf("app").Scheme)
		w.settled()
	})
	w.part("Q8, Q16: its configuration changes the scheme, and a route is not allowed to attach", func(w addressed) {
		route := cluster.Route("HTTPRoute", "app", "web", "")
		route["metadata"].(values)["namespace"] = "kube-public"
		route["spec"].(values)["parentRefs"] = []any{values{"name": "app", "namespace": "default"}}
		w.apply(route)
		configuration["spec"] = values{"scheme": "internet-facing"}
		w.fails(w.preview(program), "Gateway default/app changes its scheme from internal to internet-facing")
		assert.Contains(w, w.up(program).Output, "HTTPRoute kube-public/app gets no traffic from Gateway default/app: NotAllowedByListeners")
		assert.Equal(w, "internet-facing", w.balancerOf("app").Scheme)
	})
	w.part("Q8: the Controller changes the default scheme", func(w addressed) {
		maps.Copy(controller, values{"defaultLoadBalancerScheme": "internet-facing", "allow": []any{consent}})
		w.ok(w.preview(program))
		w.up(program)
		assert.Equal(w, "internet-facing", w.balancerOf("shop").Scheme)
		w.settled()
	})
	w.part("a listener that an ALB cannot have", func(w addressed) {
		protocol = "TCP"
		w.refusedInTime(program, "cannot reconcile Gateway default/app", "listener main")
	})
	w.part("Q18: a backend has no node port, and gets ip targets as the error says", func(w addressed) {
		protocol = "HTTP"
		backend := cluster.Backend("web")
		backend["spec"].(values)["type"] = "ClusterIP"
		w.apply(backend, cluster.Route("HTTPRoute", "app", "web", ""))
		w.refusedInTime(program, "TargetGroup port is empty", "a TargetGroupConfiguration")
		w.apply(cluster.TargetGroupConfiguration("web"))
		w.up(program)
		assert.Len(w, w.balancerOf("app").TargetGroups, 1)
	})
}

func TestTheLoadBalancersOfARunReadTheLogOnce(t *testing.T) {
	w := startAddressed(t, nil)
	w.stack.Env["KUBECONFIG"] = w.Cluster.Proxy().Kubeconfig
	var members []values
	for i := range *watchers {
		members = append(members, member(fmt.Sprint("member-", i), nil))
	}
	w.up(sites(values{"timeoutSeconds": 900}, members...), "--parallel", "200")
	w.balancerOf("member-0")

	read, whole := w.Cluster.Proxy().LogBytes(), len(w.kubectl("logs", "--namespace=kube-system", "deployment/"+stack.Release))
	t.Logf("Q20: %d LoadBalancers read %d bytes of a log that has %d", *watchers, read, whole)
	assert.Positive(t, read)
	assert.Less(t, read, int64(min(3*whole, 15e6)))
}

func TestAnOlderSpecsOutcomeIsNotTakenForThisOnes(t *testing.T) {
	w := startAddressed(t, nil)
	w.up(watched(ingressWith(nil), nil))

	// during runs an up whose write lands while the controller is held in a call for the spec before it.
	during := func(w addressed, action string, earlier values, up func()) {
		release := make(chan struct{})
		var held atomic.Bool
		w.before.Store(new(func(called string) bool {
			if called == action && held.CompareAndSwap(false, true) {
				<-release
			}
			return true
		}))
		w.kubectl("patch", "ingress/app", "--type=merge", "--patch", w.json(values{"metadata": values{"annotations": earlier}}))
		w.eventually("the controller to call "+action, held.Load)
		version := w.kubectl("get", "ingress/app", "--output=jsonpath={.metadata.resourceVersion}")
		go func() {
			defer close(release)
			for w.Context().Err() == nil {
				now, _ := w.stack.Command(w.Context(), "kubectl", "get", "ingress/app", "--output=jsonpath={.metadata.resourceVersion}").Output()
				if string(now) != version {
					return
				}
				time.Sleep(time.Second)
			}
		}()
		up()
	}
	wrong := func(n int) pulumi.RunFunc {
		return watched(ingressWith(values{alb + "ip-address-type": fmt.Sprint("wrong-", n)}), nil)
	}

	w.part("a success that was being deployed", func(w addressed) {
		during(w, "AddTags", values{alb + "tags": "a=1"}, func() { w.refusedInTime(wrong(1), "wrong-1") })
		w.up(watched(ingressWith(nil), nil))
	})

	w.part("a success that was being built, while one call then stalls in the attempt that follows it", func(w addressed) {
		during(w, "DescribeLoadBalancers", values{alb + "tags": "a=3"}, func() {
			var once atomic.Bool
			successes := func() int {
				log, _ := w.stack.Command(w.Context(), "kubectl", "logs", "--namespace=kube-system", "deployment/"+stack.Release).Output()
				return bytes.Count(log, []byte("successfully deployed model"))
			}
			earlier := successes()
			w.before.Store(new(func(action string) bool {
				// This is the first call of the attempt that follows the held one.
				if action == "DescribeLoadBalancers" && !once.Load() && successes() > earlier && once.CompareAndSwap(false, true) {
					// AWS answers every other call, and the stall outlasts any quiet period.
					time.Sleep(35 * time.Second)
				}
				return true
			}))
			w.up(watched(ingressWith(values{alb + "tags": "a=4", "pulumi.com/patchForce": "true"}), nil))
			assert.Equal(w, "4", w.balancerOf("app").Tags["a"])
			assert.True(w, once.Load())
		})
	})
	w.part("a failure that was on its way", func(w addressed) {
		during(w, "DescribeSubnets", values{alb + "subnets": "missing-a,missing-b"}, func() {
			w.up(watched(ingressWith(values{alb + "subnets": strings.Join(w.aws.Subnets()[:2], ","), "pulumi.com/patchForce": "true"}), nil))
		})
	})
}
