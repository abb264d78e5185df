package e2e

import (
	"cmp"
	"maps"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

func TestAPreviewStopsEachReplacement(t *testing.T) {
	w := startAddressed(t, nil)
	public := values{alb + "scheme": "internet-facing"}
	solo := func(name string, annotations values) values {
		return annotated(cluster.Ingress(name, "alb"), annotations)
	}
	byAnnotation := func(annotations values) values {
		o := annotated(solo("legacy", annotations), values{"kubernetes.io/ingress.class": "alb"})
		delete(o["spec"].(values), "ingressClassName")
		return o
	}
	w.apply(values{"apiVersion": "elbv2.k8s.aws/v1beta1", "kind": "IngressClassParams", "metadata": values{"name": "public"}, "spec": values{"scheme": "internet-facing"}},
		values{"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass", "metadata": values{"name": "public"}, "spec": values{
			"controller": "ingress.k8s.aws/alb", "parameters": values{"apiGroup": "elbv2.k8s.aws", "kind": "IngressClassParams", "name": "public"},
		}})
	live := map[string]values{"a": member("a", nil), "b": member("b", nil), "open": solo("open", public), "legacy": byAnnotation(nil)}
	// edited is the live program with some objects changed or added.
	edited := func(args values, objects ...values) pulumi.RunFunc {
		all := maps.Clone(live)
		for _, o := range objects {
			all[nameOf(o)] = o
		}
		return sites(args, slices.Collect(maps.Values(all))...)
	}
	w.up(edited(nil))
	shared := []string{w.balancerOf("a").DNSName, "share that load balancer", "Ingress default/a", "Ingress default/b", consent}

	w.part("Q2: a new member brings another scheme", func(w addressed) {
		w.fails(w.preview(edited(nil, member("c", public))), shared...)
		w.ok(w.preview(edited(nil, member("c", nil))))
	})
	w.part("Q3: every member changes its scheme", func(w addressed) {
		w.fails(w.preview(edited(nil, member("a", public), member("b", public))), shared...)
	})
	w.part("a member leaves its group", func(w addressed) {
		w.fails(w.preview(edited(nil, member("a", values{alb + "group.name": "other"}))), append(shared, "its group or its name changes")...)
	})
	withUnknown := func(annotation string, annotations values) pulumi.RunFunc {
		return edited(nil, annotated(solo("open", annotations), values{alb + annotation: pulumi.UnsafeUnknownOutput(nil)}))
	}
	w.part("Q4: the scheme changes beside an annotation that is unknown", func(w addressed) {
		w.fails(w.preview(withUnknown("certificate-arn", values{alb + "scheme": "internal"})), "from internet-facing to internal")
		assert.NotContains(w, w.ok(w.preview(withUnknown("certificate-arn", public))).Output, "warning")
	})
	w.part("a scheme that is itself unknown is said not to be checked", func(w addressed) {
		assert.Contains(w, w.ok(w.preview(withUnknown("scheme", nil))).Output, "the scheme of Ingress default/open is not known until")
	})
	w.part("Q5: the new class has params with another scheme", func(w addressed) {
		w.fails(w.preview(edited(nil, annotated(cluster.Ingress("legacy", "public"), nil))), "from internal to internet-facing")
	})
	w.part("Q6: the scheme is removed in the object's first update", func(w addressed) {
		w.fails(w.preview(edited(nil, solo("open", nil))), "from internet-facing to internal")
	})
	w.part("allow accepts one change, whose name comes in the same up", func(w addressed) {
		allowed := values{"allow": []any{consent}}
		live["open"], live["legacy"] = solo("open", values{alb + "scheme": "internal"}), byAnnotation(values{alb + "tags": "updated=once"})
		w.ok(w.preview(edited(allowed)))
		w.up(edited(allowed))
		assert.Equal(w, "internal", w.balancerOf("open").Scheme)
		w.settled()

		again := edited(allowed, solo("open", public))
		w.fails(w.preview(again), "accepts no later change")
		w.withEnv("AWSLBC_ALLOW", consent, func() { w.ok(w.preview(again)) })
	})
	w.part("one who may not read the controller is stopped by what the class and the object show", func(w addressed) {
		w.kubectl("create", "clusterrole", "team", "--verb=*", "--resource=ingresses,ingressclasses,ingressclassparams")
		w.kubectl("create", "clusterrolebinding", "team", "--clusterrole=team", "--group=team")
		w.asGroup("team", func() {
			w.fails(w.preview(edited(nil, solo("open", public))), "from internal to internet-facing")
			assert.Contains(w, w.ok(w.preview(edited(nil, solo("open", nil)))).Output, "could not check")
		})
	})
	w.part("a group keeps its scheme until the last member that names it stops doing so", func(w addressed) {
		live["a"], live["b"] = member("a", public), member("b", public)
		w.up(edited(nil))
		w.ok(w.preview(edited(nil, member("a", nil))))
		w.fails(w.preview(edited(nil, member("a", nil), member("b", nil))), "from internet-facing to internal")
	})
	w.part("a member that depends on the one that changes the scheme gets the new name in the same up", func(w addressed) {
		live["a"] = member("a", nil)
		program := func(ctx *pulumi.Context) error {
			leader := &withMetadata{}
			if err := ctx.RegisterResource(tokenOf(live["b"]), "b", stack.Inputs(live["b"]), leader, pulumi.Version("4.34.2")); err != nil {
				return err
			}
			return cmp.Or(registerSites(ctx, []pulumi.Resource{leader}, nil, live["a"]), sites(nil, live["legacy"], live["open"])(ctx))
		}
		w.up(program)
		live["b"] = member("b", values{alb + "scheme": "internal"})
		w.up(program)
		assert.Equal(w, "internal", w.balancerOf("a").Scheme)
	})
	w.part("going back to a group that has yet to release the Ingress is a replacement too", func(w addressed) {
		finalizers := func(names ...any) {
			w.kubectl("patch", "ingress/legacy", "--type=merge", "--patch", w.json(values{"metadata": values{"finalizers": names}}))
		}
		finalizers("group.ingress.k8s.aws/former", "ingress.k8s.aws/resources")
		defer finalizers("ingress.k8s.aws/resources")
		w.fails(w.preview(edited(nil, byAnnotation(values{alb + "group.name": "former"}))), "its group or its name changes to former")
	})
	w.part("Q7: the class moves from the annotation to the spec", func(w addressed) {
		before, moved := w.balancerOf("legacy").ARN, edited(nil, solo("legacy", nil))
		assert.NotContains(w, w.ok(w.preview(moved)).Output, "warning")
		w.up(moved)
		assert.Equal(w, before, w.balancerOf("legacy").ARN)
	})
}
