package e2e

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

func TestOtherNamesGetACertificateThatIsAccepted(t *testing.T) {
	w := start(t)
	install := func(chartValues values) pulumi.RunFunc {
		return stack.Install(values{"namespace": "ingress", "createNamespace": true, "values": chartValues})
	}

	w.step("another namespace", func(w *world) {
		w.unrefused(func() { w.up(install(nil)) })
	})
	w.step("another DNS domain", func(w *world) {
		w.unrefused(func() { w.up(install(values{"cluster": values{"dnsDomain": "corp.example"}})) })
		assert.Contains(w, w.state().OfKind("CertRequest")[0].Inputs["dnsNames"], "aws-load-balancer-webhook-service.ingress.svc.corp.example")
	})
	w.step("nameOverride", func(w *world) {
		w.unrefused(func() { w.up(install(values{"nameOverride": "edge"})) })
		assert.Equal(w, "edge-webhook-service", w.get("mutatingwebhookconfiguration/edge-webhook", ".webhooks[0].clientConfig.service.name"))
		w.admits()
	})
	w.step("fullnameOverride", func(w *world) {
		w.unrefused(func() { w.up(install(values{"nameOverride": "edge", "fullnameOverride": "lbc"})) })
		w.kubectl("get", "--namespace=ingress", "deployment/lbc")
		w.admits()
		w.settled()
	})
}

func TestResourceOptionsReachTheChildren(t *testing.T) {
	w := start(t)
	w.stack.Env["KUBECONFIG"] = "/no/ambient/cluster"
	label := func(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
		if args.Type != "kubernetes:core/v1:ServiceAccount" {
			return nil
		}
		args.Props["metadata"].(pulumi.Map)["labels"].(pulumi.Map)["team"] = pulumi.String("network")
		return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
	}
	program := func(generation int, protect bool) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			provider, err := stack.Kubernetes(ctx, "k8s", values{"kubeconfig": w.read(w.Cluster.Kubeconfig)})
			if err != nil {
				return err
			}
			first, err := stack.Register(ctx, "tls:index/privateKey:PrivateKey", "first", values{"algorithm": "ED25519"})
			if err != nil {
				return err
			}
			return stack.Install(values{"certificates": values{"caGeneration": generation}}, pulumi.Provider(provider), pulumi.Protect(protect),
				pulumi.DependsOn([]pulumi.Resource{first}), pulumi.Transforms([]pulumi.ResourceTransform{label}))(ctx)
		}
	}

	w.up(program(1, true))
	assert.Equal(t, "network", w.get("serviceaccount/"+stack.Release, ".metadata.labels.team"))
	checked := 0
	for _, r := range w.state().Deployment.Resources {
		if !strings.HasPrefix(r.URN.Name(), "lbc-") {
			continue
		}
		checked++
		renewed := strings.HasPrefix(string(r.Type), "tls:") || r.Type.Name() == "Secret"
		assert.Equal(t, !renewed && r.Type.Name() != "Crd", r.Protect, "protect of %s", r.URN)
		assert.True(t, slices.ContainsFunc(r.Dependencies, func(urn resource.URN) bool { return urn.Name() == "first" }), "dependsOn of %s", r.URN)
		if strings.HasPrefix(string(r.Type), "kubernetes:") {
			assert.Contains(t, r.Provider, "::k8s::")
			assert.Subset(t, r.Inputs["metadata"].(values)["annotations"], values{"pulumi.com/patchFieldManager": "awslbc"})
		}
	}
	require.Len(t, children, checked+1)

	w.step("protect does not block a rotation", func(w *world) {
		w.up(program(2, true))
		w.settled()
	})
	w.step("replacing the admission gate is no teardown", func(w *world) {
		w.up(program(2, false))
		w.apply(heldIngress("live", "alb"))
		w.up(program(2, false), "--replace", string(w.state().OfKind("Admission")[0].URN))
	})
}
