package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

var changeSeed = flag.Uint64("change-seed", 1, "the seed of the order in which an Ingress is changed")

const (
	alb = "alb.ingress.kubernetes.io/"
	nlb = "service.beta.kubernetes.io/aws-load-balancer-"
)

// annotated returns an object with more annotations, for which the provider does not wait.
func annotated(o, annotations values) values {
	own := o["metadata"].(values)["annotations"].(values)
	maps.Copy(own, annotations)
	own["pulumi.com/skipAwait"] = "true"
	return o
}

func ingressWith(annotations values) values {
	return annotated(cluster.Ingress("app", "alb"), annotations)
}

// watched is a program with an object and its LoadBalancer, whose outputs it exports.
func watched(o, args values, opts ...pulumi.ResourceOption) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		var object struct {
			pulumi.CustomResourceState
			Metadata pulumi.MapOutput `pulumi:"metadata"`
		}
		token := strings.Replace(fmt.Sprintf("kubernetes:%s:%s", o["apiVersion"], o["kind"]), ":v1:", ":core/v1:", 1)
		if err := ctx.RegisterResource(token, "app", stack.Inputs(o), &object, append(opts, pulumi.Version("4.34.2"))...); err != nil {
			return err
		}
		var lb struct {
			pulumi.ResourceState
			Hostname pulumi.StringOutput `pulumi:"hostname"`
		}
		inputs := values{"kind": o["kind"], "metadata": object.Metadata, "timeoutSeconds": 120}
		maps.Copy(inputs, args)
		if err := ctx.RegisterRemoteComponentResource("awslbc:index:LoadBalancer", "app", stack.Inputs(inputs), &lb); err != nil {
			return err
		}
		// This stands for a DNS record.
		_, err := stack.Register(ctx, "kubernetes:core/v1:ConfigMap", "record", values{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": values{"name": "record", "namespace": "kube-system"},
			"data": values{"to": lb.Hostname},
		})
		return err
	}
}

// addressed is a world whose controller Helm has installed, and whose calls to AWS a test can hold up or deny.
type addressed struct {
	withAWS
	// before sees each call first, and returns false to deny it.
	before *atomic.Pointer[func(action string) bool]
}

func startAddressed(t *testing.T, chartValues values) addressed {
	t.Parallel()
	aws, err := cluster.StartMoto(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(aws.Stop)
	target, err := url.Parse(aws.URL)
	require.NoError(t, err)
	moto, before := httputil.NewSingleHostReverseProxy(target), &atomic.Pointer[func(string) bool]{}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		action := cluster.ActionOf(r)
		if check := before.Load(); check == nil || (*check)(action) {
			moto.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(http.StatusForbidden)
		_, _ = fmt.Fprintf(w, `<ErrorResponse><Error><Code>AccessDenied</Code><Message>User: arn:aws:sts::123456789012:assumed-role/lbc/1 `+
			`is not authorized to perform: elasticloadbalancing:%s</Message></Error></ErrorResponse>`, action)
	}))
	t.Cleanup(front.Close)

	w := addressed{withAWS{startWith(t, front.URL), aws}, before}
	given := stack.Required(aws.Values())
	given["replicaCount"] = 1
	maps.Copy(given, chartValues)
	w.helmInstall("helm", given)
	return w
}

func (w addressed) part(name string, run func(w addressed)) {
	w.step(name, func(inner *world) { run(addressed{withAWS{inner, w.aws}, w.before}) })
}

// hasAddress asserts that the outputs, and what uses them, have the name of a load balancer that exists.
func (w withAWS) hasAddress() (hostname string) {
	w.Helper()
	outputs := w.state().OfKind("LoadBalancer")[0].Outputs
	hostname = outputs["hostname"].(string)
	assert.Equal(w, hostname, w.get("configmap/record", ".data.to"))
	names, err := w.aws.LoadBalancers()
	require.NoError(w, err)
	assert.Contains(w, names, outputs["name"])
	assert.True(w, strings.HasPrefix(hostname, outputs["name"].(string)), hostname)
	// moto names every load balancer as an ALB.
	assert.Equal(w, "Z1H1FL5HABSF5", outputs["zoneId"])
	return hostname
}

// refusedInTime asserts that an up fails with the texts, and before the LoadBalancer's time-out.
func (w *world) refusedInTime(program pulumi.RunFunc, texts ...string) {
	w.Helper()
	assert.NotContains(w, w.fails(w.tryUp(program), texts...).Output, "timed out")
}

var within30 = values{"timeoutSeconds": 30}

func TestAnIngressHasItsAddressOrTheReason(t *testing.T) {
	w := startAddressed(t, values{"watchNamespace": "default"})
	w.stack.Env["KUBECONFIG"] = w.Cluster.Proxy().Kubeconfig
	https := func() values {
		o := ingressWith(values{alb + "listen-ports": `[{"HTTPS":443}]`})
		o["spec"].(values)["tls"] = []any{values{"hosts": []any{"shop.example.com"}}}
		return o
	}
	noCertificate := []string{"no certificate found for host: shop.example.com", "Request a certificate for shop.example.com"}

	w.part("bad input is named", func(w addressed) {
		w.fails(w.preview(watched(ingressWith(nil), values{"kind": "ingress", "metadata": values{}})), "use one of Ingress", "has no name")
	})
	w.part("N8: another class, or a namespace that is not watched, is said at once", func(w addressed) {
		w.apply(values{"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass", "metadata": values{"name": "nginx"}, "spec": values{"controller": "k8s.io/nginx"}})
		atOnce := values{"timeoutSeconds": 1}
		w.refusedInTime(watched(annotated(cluster.Ingress("app", "nginx"), nil), atOnce), "IngressClass nginx is another controller's")
		elsewhere := ingressWith(nil)
		elsewhere["metadata"].(values)["namespace"] = "kube-system"
		w.refusedInTime(watched(elsewhere, atOnce), "its namespace is not watched")
		w.ok(w.destroy())
	})
	w.part("N2: a new Ingress whose host has no certificate", func(w addressed) {
		w.refusedInTime(watched(https(), within30), noCertificate...)
		w.ok(w.destroy())
	})
	first := ""
	w.part("N9: one whose backend is an action gets its address, with no warning", func(w addressed) {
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
	w.part("N1: HTTPS is added to the live Ingress", func(w addressed) {
		w.refusedInTime(watched(https(), within30), append(noCertificate, first)...)
		w.up(watched(ingressWith(nil), nil))
	})
	w.part("N5: a misspelt annotation is named with the right key, and the address stays known", func(w addressed) {
		preview := w.ok(w.preview(watched(ingressWith(values{alb + "inbound-cidr": "10.0.0.0/8"}), nil)))
		assert.Contains(w, preview.Output, "did you mean "+alb+"inbound-cidrs?")
		assert.NotContains(w, preview.Changes(), "update ConfigMap record")
	})
	w.part("N4: a new scheme is stopped at preview, and with allow its name comes in the same up", func(w addressed) {
		public := func() values { return ingressWith(values{alb + "scheme": "internet-facing"}) }
		w.fails(w.preview(watched(public(), nil)), first, "its scheme becomes internet-facing", consent)
		allowed := watched(public(), values{"allow": []any{consent}})
		w.ok(w.preview(allowed))
		w.up(allowed)
		assert.NotEqual(w, first, w.hasAddress())
		w.settled()
	})
	w.part("its delete does nothing", func(w addressed) {
		w.ok(w.stack.Destroy(w.Context(), "--target", w.urnOf("LoadBalancer"), "--target-dependents"))
		assert.Equal(w, 1, w.loadBalancers())
	})
}

func TestTheCommonCausesComeWithTheirFix(t *testing.T) {
	w := startAddressed(t, nil)

	w.part("a missing IAM action", func(w addressed) {
		w.before.Store(new(func(action string) bool { return action != "CreateLoadBalancer" }))
		defer w.before.Store(nil)
		w.refusedInTime(watched(ingressWith(nil), within30), "AccessDenied", "Allow the controller's role elasticloadbalancing:CreateLoadBalancer")
	})
	w.part("N7: another member of the group is broken, by its backend", func(w addressed) {
		backend, other := cluster.Backend("inner"), annotated(cluster.Ingress("other", "alb"), values{alb + "group.name": "shop"})
		backend["spec"].(values)["type"] = "ClusterIP"
		other["spec"] = values{"ingressClassName": "alb", "rules": []any{values{"http": values{"paths": []any{values{
			"path": "/", "pathType": "Prefix", "backend": values{"service": values{"name": "inner", "port": values{"number": 80}}},
		}}}}}}
		w.apply(backend, other)
		w.refusedInTime(watched(ingressWith(values{alb + "group.name": "shop"}), within30),
			"TargetGroup port is empty", "type NodePort", "The fault is that of Ingress default/other")
		w.kubectl("delete", "ingress/other")
		w.ok(w.stack.Up(w.Context()))
		w.hasAddress()
		w.ok(w.destroy())
	})
	w.part("N6: a live Service gets a health check interval that is no number", func(w addressed) {
		service := func(annotations values) values { return annotated(cluster.LoadBalancerService("app"), annotations) }
		w.up(watched(service(nil), nil))
		w.hasAddress()
		w.fails(w.preview(watched(service(values{nlb + "scheme": "internet-facing"}), nil)), "its scheme becomes internet-facing")
		w.refusedInTime(watched(service(values{nlb + "healthcheck-interval": "10s"}), within30), "healthcheck-interval", "10s")
		w.ok(w.destroy())
	})
	w.part("one who may not read the controller's log is told so, and still gets the reason", func(w addressed) {
		w.kubectl("create", "clusterrole", "team", "--verb=*", "--resource=ingresses,events,configmaps")
		w.kubectl("create", "clusterrolebinding", "team", "--clusterrole=team", "--user=team")
		limited := filepath.Join(w.Dir, "team")
		config, err := clientcmd.LoadFromFile(w.Cluster.Kubeconfig)
		require.NoError(w, err)
		for _, user := range config.AuthInfos {
			user.Impersonate = "team"
		}
		require.NoError(w, clientcmd.WriteToFile(*config, limited))
		w.withEnv("KUBECONFIG", limited, func() {
			w.refusedInTime(watched(ingressWith(values{alb + "ip-address-type": "wrong"}), nil), "unknown IPAddressType", "log cannot be read")
			w.up(watched(ingressWith(nil), nil))
		})
		w.hasAddress()
		w.ok(w.destroy())
	})
	w.part("N3: the subnets are tagged for another cluster", func(w addressed) {
		require.NoError(w, w.aws.GiveSubnetsTo(w.Context(), "another"))
		w.refusedInTime(watched(ingressWith(nil), within30), "tagged for other clusters", "kubernetes.io/cluster/"+cluster.Name+"=shared")
	})
}

func TestAGatewayHasItsAddressInTheUpThatInstallsTheController(t *testing.T) {
	w := startWithAWS(t)
	w.serveGatewayAPI()
	program := func(protocol string) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			args := w.aws.Values()
			maps.Copy(args, values{"gatewayApi": values{}, "replicaCount": 1})
			lbc, err := stack.Controller(ctx, "lbc", args)
			if err != nil {
				return err
			}
			return watched(cluster.Gateway("app", stack.Release+"-alb", protocol, ""), within30, pulumi.DependsOn([]pulumi.Resource{lbc}))(ctx)
		}
	}
	w.up(program("HTTP"))
	w.hasAddress()
	w.settled()
	w.refusedInTime(program("TCP"), "cannot reconcile Gateway default/app", "listener main")
	w.ok(w.destroy())
	assert.Zero(t, w.loadBalancers())
}

func TestEachOfTwentyChangesIsJudgedByItself(t *testing.T) {
	w := startAddressed(t, nil)
	random := rand.New(rand.NewPCG(*changeSeed, 0))
	broken := 0
	for i := range 20 {
		annotations, fault := values{alb + "tags": fmt.Sprint("change=", i)}, fmt.Sprint("wrong-", i)
		breaks := random.IntN(2) == 0
		if breaks {
			annotations[alb+"ip-address-type"] = fault
			broken++
		}
		w.part(fmt.Sprintf("%d broken=%t", i+1, breaks), func(w addressed) {
			if breaks {
				w.refusedInTime(watched(ingressWith(annotations), within30), "unknown IPAddressType: "+fault+"\n")
				return
			}
			w.up(watched(ingressWith(annotations), nil))
			balancers, err := w.aws.DescribeLoadBalancers(w.Context())
			require.NoError(w, err)
			assert.Equal(w, fmt.Sprint(i), balancers[0].Tags["change"])
		})
	}
	// The last faults have no event, since the controller's client has stopped sending them.
	events := w.kubectl("get", "events", "--field-selector=involvedObject.name=app", "--output=jsonpath={..message}")
	assert.Less(t, strings.Count(events, "wrong-"), broken)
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
	w.part("a success that was being built", func(w addressed) {
		during(w, "DescribeLoadBalancers", values{alb + "tags": "a=2"}, func() { w.refusedInTime(wrong(2), "wrong-2") })
		w.up(watched(ingressWith(nil), nil))
	})
	w.part("a failure that was on its way", func(w addressed) {
		during(w, "DescribeSubnets", values{alb + "subnets": "missing-a,missing-b"}, func() {
			w.up(watched(ingressWith(values{alb + "subnets": strings.Join(w.aws.Subnets()[:2], ","), "pulumi.com/patchForce": "true"}), nil))
		})
	})
}
