package e2e

import (
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

var gatewayRounds = flag.Int("gateway-rounds", 2, "how often to install and destroy with Gateways")

const (
	// gatewayRelease is the one that the toolchain's controller was built against.
	gatewayRelease = "v1.6.0"
	bundleVersion  = "gateway.networking.k8s.io/bundle-version"
	gatewayKinds   = "gateways,gatewayclasses,loadbalancerconfigurations,targetgroupconfigurations,listenerruleconfigurations,targetgroupbindings"
)

// serveGatewayAPI stands in for upstream's repository until the test ends.
func (w *world) serveGatewayAPI() {
	server := httptest.NewServer(http.StripPrefix("/"+gatewayRelease+"/config/crd", http.FileServer(http.Dir(toolchain.GatewayCRDs()))))
	w.Cleanup(server.Close)
	w.stack.Env["AWSLBC_GATEWAY_API_MIRROR"] = server.URL
}

func (w *world) releaseOf(resource string) string {
	return w.get("crd/"+resource+".gateway.networking.k8s.io", ".metadata.annotations."+strings.ReplaceAll(bundleVersion, ".", `\.`))
}

// withGateways has an ALB and an NLB. Only the Gateways use an output; the rest has dependsOn.
func withGateways(args values) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		// A preview knows only the outputs that have a field of their own.
		lbc := &struct {
			pulumi.ResourceState
			ALB pulumi.StringOutput `pulumi:"albGatewayClassName"`
			NLB pulumi.StringOutput `pulumi:"nlbGatewayClassName"`
		}{}
		if err := ctx.RegisterRemoteComponentResource("awslbc:index:Controller", "lbc", stack.Inputs(stack.Required(args)), lbc); err != nil {
			return err
		}
		for _, o := range []values{
			cluster.Backend("web"), cluster.TargetGroupConfiguration("web"),
			cluster.LoadBalancerConfiguration("web"), cluster.ListenerRuleConfiguration("web"),
			cluster.Gateway("http", lbc.ALB, "HTTP", "web"), cluster.Route("HTTPRoute", "http", "web", "web"),
			cluster.Gateway("tcp", lbc.NLB, "TCP", ""), cluster.Route("TCPRoute", "tcp", "web", ""),
		} {
			var opts []pulumi.ResourceOption
			if o["kind"] != "Gateway" {
				opts = append(opts, pulumi.DependsOn([]pulumi.Resource{lbc}))
			}
			token := fmt.Sprintf("kubernetes:%s:%s", o["apiVersion"], o["kind"])
			token = strings.Replace(token, ":v1:", ":core/v1:", 1)
			if _, err := stack.Register(ctx, token, o["metadata"].(values)["name"].(string), o, opts...); err != nil {
				return err
			}
		}
		return nil
	}
}

// applyGatewayByHand makes objects whose finalizers wait for each other if all are deleted at once.
func (w withAWS) applyGatewayByHand() {
	w.apply(cluster.Backend("by-hand"), cluster.TargetGroupConfiguration("by-hand"), cluster.LoadBalancerConfiguration("by-hand"),
		cluster.ListenerRuleConfiguration("by-hand"), cluster.GatewayClass("by-hand", "by-hand"),
		cluster.Gateway("by-hand", "by-hand", "HTTP", ""), cluster.Route("HTTPRoute", "by-hand", "by-hand", "by-hand"))
	w.eventually("every finalizer", func() bool {
		unheld := w.kubectl("get", gatewayKinds, "--output=go-template={{range .items}}{{if not .metadata.finalizers}}{{.kind}}{{end}}{{end}}")
		return unheld == "" && w.kubectl("get", "gateway/by-hand", "--output=jsonpath={.status.addresses}") != ""
	})
}

func TestGatewaysComeWithOneUpAndGoWithDestroy(t *testing.T) {
	aws := startWithAWS(t)
	aws.serveGatewayAPI()
	args := aws.aws.Values()
	maps.Copy(args, values{"gatewayApi": values{}, "teardown": values{"policy": "delete", "timeoutSeconds": 120}, "values": values{"replicaCount": 1}})

	for round := range *gatewayRounds {
		aws.step(fmt.Sprint("round ", round+1), func(step *world) {
			w := withAWS{step, aws.aws}
			w.up(withGateways(args))
			w.awaitLoadBalancers(2)
			w.settled()
			w.applyGatewayByHand()
			require.Equal(w, 3, w.loadBalancers())

			w.ok(w.destroy())
			assert.Zero(w, w.loadBalancers())
			assert.Empty(w, w.kubectl("get", gatewayKinds, "--all-namespaces", "--output=name"))
			assert.Empty(w, w.leftovers())
			assert.Equal(w, gatewayRelease, w.releaseOf("gateways"))
			// Later rounds must find the CRDs in the cache.
			w.stack.Env["AWSLBC_GATEWAY_API_MIRROR"] = w.Repository.URL
		})
	}
}

func TestGatewayExample(t *testing.T) {
	w := startWithAWS(t)
	w.serveGatewayAPI()
	program := w.read(filepath.Join(stack.Checkout(), "examples", "gateway", "Pulumi.yaml"))
	program = strings.Replace(program, "name: gateway\n", "name: "+stack.Project+"\n", 1)
	require.NoError(w, os.WriteFile(filepath.Join(w.stack.Dir, "Pulumi.yaml"), []byte(program), 0o600))
	for key, value := range stack.Required(w.aws.Values()) {
		w.ok(w.stack.Run(w.Context(), "config", "set", key, value.(string)))
	}

	// Unlike the harness's, this up has a preview, which cannot know the Gateway's kind.
	w.ok(w.stack.Run(w.Context(), "up", "--yes"))
	w.awaitLoadBalancers(1)
	w.ok(w.stack.Run(w.Context(), "preview", "--expect-no-changes"))
	w.ok(w.destroy())
	assert.Zero(w, w.loadBalancers())
}

// applyOlderGatewayAPI installs CRDs that, like those of 1.5, have TCPRoutes and UDPRoutes only at v1alpha2.
func (w *world) applyOlderGatewayAPI() {
	for _, resource := range []string{"gatewayclasses", "gateways", "grpcroutes", "httproutes", "referencegrants", "tcproutes", "tlsroutes", "udproutes"} {
		crd := w.read(filepath.Join(toolchain.GatewayCRDs(), "experimental", "gateway.networking.k8s.io_"+resource+".yaml"))
		crd = strings.Replace(crd, bundleVersion+": "+gatewayRelease, bundleVersion+": v1.5.0", 1)
		if resource == "tcproutes" || resource == "udproutes" {
			crd = strings.Replace(crd, "served: true", "served: false", 1)
		}
		w.tool(crd, "kubectl", "apply", "--server-side", "--filename=-")
	}
	w.kubectl("wait", "--for=condition=Established", "crds", "--all")
}

func TestAnUpgradePastTheGatewayAPI(t *testing.T) {
	aws := startWithAWS(t)
	aws.serveGatewayAPI()
	install := func(more values) pulumi.RunFunc {
		args := aws.aws.Values()
		args["values"] = values{"replicaCount": 1}
		maps.Copy(args, more)
		return stack.Install(args)
	}
	aws.applyOlderGatewayAPI()
	aws.up(install(values{"chart": values{"path": aws.copyChart(
		[3]string{"Chart.yaml", stack.ChartVersion, "3.4.0"}, [3]string{"values.yaml", "tag: v" + stack.ChartVersion, "tag: v3.4.0"})}}))

	aws.step("is not refused while there is no Gateway", func(w *world) { w.ok(w.preview(install(nil))) })
	aws.step("is refused while there is one", func(w *world) {
		// The pods run the toolchain's controller whatever their tag, so the finalizer of 3.4 is put on by hand.
		gateway := cluster.Gateway("tcp", stack.Release+"-nlb", "TCP", "")
		gateway["metadata"].(values)["finalizers"] = []any{"gateway.k8s.aws/nlb"}
		w.apply(gateway)
		result := w.fails(w.tryUp(install(nil)), "would switch its Gateway support off", "Gateway default/tcp", "TCPRoute gateway.networking.k8s.io/v1")
		assert.Empty(w, ofKubernetes(result.Changes()))
	})
	aws.step("moves the CRDs along with gatewayApi, on their channel", func(w *world) {
		w.up(install(values{"gatewayApi": values{}}))
		assert.Equal(w, gatewayRelease, w.releaseOf("tcproutes"))
		assert.Equal(w, "experimental", w.get("crd/gateways.gateway.networking.k8s.io", `.metadata.annotations.gateway\.networking\.k8s\.io/channel`))
		withAWS{w, aws.aws}.awaitLoadBalancers(1)
		w.settled()
	})
	aws.step("leaves a newer CRD of another owner alone", func(w *world) {
		w.kubectl("annotate", "--overwrite", "crd/gateways.gateway.networking.k8s.io", bundleVersion+"=v1.99.0")
		w.up(install(values{"gatewayApi": values{"path": filepath.Join(toolchain.GatewayCRDs(), "experimental")}}), "--refresh")
		assert.Equal(w, "v1.99.0", w.releaseOf("gateways"))
		w.settled()
	})
}
