package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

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
		var object withMetadata
		if err := ctx.RegisterResource(tokenOf(o), "app", stack.Inputs(o), &object, append(opts, pulumi.Version("4.34.2"))...); err != nil {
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

func nameOf(o values) string { return o["metadata"].(values)["name"].(string) }

func tokenOf(o values) string {
	return strings.Replace(fmt.Sprintf("kubernetes:%s:%s", o["apiVersion"], o["kind"]), ":v1:", ":core/v1:", 1)
}

// sites is a program in which each Ingress, Gateway and Service of type LoadBalancer has a LoadBalancer of its own name.
// Those depend on the other objects that come before them.
func sites(args values, objects ...values) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error { return registerSites(ctx, nil, args, objects...) }
}

func registerSites(ctx *pulumi.Context, after []pulumi.Resource, args values, objects ...values) error {
	for _, o := range objects {
		object := &withMetadata{}
		if err := ctx.RegisterResource(tokenOf(o), nameOf(o), stack.Inputs(o), object, pulumi.Version("4.34.2"), pulumi.DependsOn(after)); err != nil {
			return err
		}
		if o["kind"] != "Ingress" && o["kind"] != "Gateway" && o["spec"].(values)["type"] != "LoadBalancer" {
			after = append(after, object)
			continue
		}
		if err := registerWatcher(ctx, nameOf(o), o["kind"], object.Metadata, args, pulumi.DependsOn(after)); err != nil {
			return err
		}
	}
	return nil
}

type withMetadata struct {
	pulumi.CustomResourceState
	Metadata pulumi.MapOutput `pulumi:"metadata"`
}

func registerWatcher(ctx *pulumi.Context, name string, kind, metadata any, args values, opts ...pulumi.ResourceOption) error {
	inputs := values{"kind": kind, "metadata": metadata, "timeoutSeconds": 150}
	maps.Copy(inputs, args)
	return ctx.RegisterRemoteComponentResource("awslbc:index:LoadBalancer", name, stack.Inputs(inputs), &struct{ pulumi.ResourceState }{}, opts...)
}

// watchedByName is a program with the LoadBalancer of an object that something else makes.
func watchedByName(kind, name string) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error { return registerWatcher(ctx, name, kind, values{"name": name}, nil) }
}

// member returns an Ingress of the group shop.
func member(name string, annotations values) values {
	return annotated(cluster.GroupMember(name, "shop"), annotations)
}

// balancerOf returns the load balancer whose DNS name is the output of a LoadBalancer, which must exist.
func (w withAWS) balancerOf(name string) cluster.LoadBalancer {
	w.Helper()
	watchers := w.state().OfKind("LoadBalancer")
	i := slices.IndexFunc(watchers, func(r *apitype.ResourceV3) bool { return r.URN.Name() == name })
	require.GreaterOrEqual(w, i, 0, name)
	var all []cluster.LoadBalancer
	w.eventually("moto's load balancers", func() bool {
		var err error
		all, err = w.aws.DescribeLoadBalancers(w.Context())
		return err == nil
	})
	j := slices.IndexFunc(all, func(b cluster.LoadBalancer) bool {
		return strings.EqualFold(b.DNSName, watchers[i].Outputs["hostname"].(string))
	})
	require.GreaterOrEqual(w, j, 0, "the address of %s, %s, does not exist", name, watchers[i].Outputs["hostname"])
	return all[j]
}

// meanwhile does something a while into the command that follows.
func (w *world) meanwhile(after time.Duration, do func()) {
	timer := time.AfterFunc(after, do)
	w.Cleanup(func() { timer.Stop() })
}

// addEvent puts an event on an object in the default namespace.
func (w *world) addEvent(object, reason, message string, at time.Time) {
	stamp := at.UTC().Format(time.RFC3339)
	w.apply(values{
		"apiVersion": "v1", "kind": "Event", "metadata": values{"name": strings.ToLower(reason), "namespace": "default"},
		"involvedObject": values{"namespace": "default", "uid": w.kubectl("get", object, "--output=jsonpath={.metadata.uid}")},
		"reason":         reason, "message": message, "firstTimestamp": stamp, "lastTimestamp": stamp,
	})
}
