package e2e

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
)

// startWithAnALB is a controller with one Ingress, which follows the default scheme and target type.
func startWithAnALB(t *testing.T) *estate {
	e := &estate{withAWS: startWithAWS(t), args: values{}, values: values{}}
	e.up(e.program())
	ingress := routedIngress("default", "app", "alb", nil)
	ingress["spec"].(values)["defaultBackend"] = values{"service": values{"name": "web", "port": values{"number": 80}}}
	e.apply(cluster.Backend("web"), ingress)
	e.awaitLoadBalancers(1)
	e.awaitAddress()
	return e
}

func (e *estate) awaitAddress() {
	e.eventually("the address", func() bool {
		address := e.snapshot()["Ingress default/app"].DNSName
		return address != "" && address == e.kubectl("get", "ingress/app", "--output=jsonpath={..hostname}")
	})
}

// refuses asserts that the program is refused with these texts, and that no object changes.
func (e *estate) refuses(program pulumi.RunFunc, texts ...string) {
	e.Helper()
	e.fails(e.preview(program), texts...)
	e.refusedUnchanged(e.tryUp(program), texts...)
}

func TestConsentMustBeExplicit(t *testing.T) {
	e := startWithAnALB(t)

	e.step("a null entry grants nothing", func() {
		e.values = values{"defaultLoadBalancerScheme": "internet-facing"}
		e.refuses(e.program(nil), "Ingress default/app", consent)
	})

	e.step("an entry that a preview does not know is judged at up", func() {
		e.values = values{"defaultLoadBalancerScheme": "internet-facing"}
		program := func(ctx *pulumi.Context) error { return e.program(later(ctx, "entry", "crd-downgrade"))(ctx) }
		assert.Contains(e, e.ok(e.preview(program)).Output, "Ingress default/app")
		e.fails(e.tryUp(program), "To accept this one change")
	})

	e.step("replacing target groups needs it too", func() {
		e.values = values{"defaultTargetType": "ip"}
		want := fates{"Ingress default/app": fateTargets}
		before := e.snapshot()
		e.refuses(e.program(), fateTargets, consent)
		e.lists(e.up(e.program(consent)).Output, before, want)
		e.comesTrue(before, want)
	})
}

func TestAnEntryOfAllowCoversOneChange(t *testing.T) {
	e := startWithAnALB(t)
	replaced := fates{"Ingress default/app": fateReplaced}
	const rename, spent = "cluster-name-change", "came with an earlier `up`"

	e.step("it holds through a retry, which may mend something else", func() {
		before := e.snapshot()
		e.values = values{"defaultLoadBalancerScheme": "internet-facing", "dnsPolicy": "Sometimes"}
		e.fails(e.tryUp(e.program(consent, rename)), "Sometimes")
		e.values = values{"watchNamespace": "other"}
		e.refuses(e.program(consent, rename), spent)

		e.values = values{"defaultLoadBalancerScheme": "internet-facing"}
		e.lists(e.up(e.program(consent, rename)).Output, before, replaced)
		e.comesTrue(before, replaced)
		e.settled()
	})

	e.step("left in the program, it accepts no later change", func() {
		e.values = values{"defaultLoadBalancerScheme": "internet-facing"}
		e.up(e.program(consent, rename))
		e.awaitAddress()
		e.values = values{}
		e.refuses(e.program(consent, rename), "Ingress default/app", spent, "AWSLBC_ALLOW="+consent)
		e.values, e.args = values{"defaultLoadBalancerScheme": "internet-facing"}, values{"clusterName": "dmeo"}
		e.refuses(e.program(consent, rename), "Ingress default/app", spent, "AWSLBC_ALLOW="+rename)
		e.args = values{}
	})

	e.step("the variable accepts one, as the error says", func() {
		before := e.snapshot()
		e.values = values{}
		e.withEnv("AWSLBC_ALLOW", consent, func() { e.lists(e.up(e.program(consent, rename)).Output, before, replaced) })
		e.comesTrue(before, replaced)
		e.awaitAddress()
	})

	e.step("so does an entry that is removed and added again, and what it strands is listed", func() {
		e.up(e.program())
		e.args = values{"clusterName": "renamed"}
		assert.Regexp(e, `warning: clusterName: .*leaves them behind.*\n *Ingress default/app`, e.up(e.program(rename)).Output)
		e.settled()
	})
}
