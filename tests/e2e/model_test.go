package e2e

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

var (
	sequences = flag.Int("sequences", 2, "random sequences to run, seeded 1 and up")
	steps     = flag.Int("steps", 7, "steps in each random sequence")
)

// model is what a user believes of their stack, and draws what they do next.
type model struct {
	*world
	aws        *cluster.Moto
	random     *rand.Rand
	bystanders *bystanders

	installed, adopt, budget, public bool
	name                             string
	revision, generation             int
	// balancers has the ARN of each load balancer by its object, as the last step left them.
	balancers map[string]string
	// said is all that this step's commands have printed.
	said string
}

// settings are the values that every owner of the controller gives it.
func (m *model) settings() values {
	scheme := map[bool]string{false: "internal", true: "internet-facing"}[m.public]
	settings := values{"watchNamespace": "default", "defaultLoadBalancerScheme": scheme, "defaultTags": values{"revision": fmt.Sprint(m.revision)}}
	maps.Copy(settings, m.aws.Values())
	return settings
}

func (m *model) program(more values) pulumi.RunFunc {
	chartValues := m.settings()
	if m.budget {
		chartValues["podDisruptionBudget"] = values{"maxUnavailable": 1}
	}
	for key, value := range more {
		chartValues[key] = value
	}
	return named(m.name, values{
		"vpcId": m.aws.VPCID, "adopt": m.adopt, "values": chartValues, "certificates": values{"caGeneration": m.generation},
		// The policy that reaches furthest.
		"teardown": values{"policy": "delete"},
	})
}

// finish follows the errors of a failed `up` until one passes. The program is good, and nothing is to be replaced.
func (m *model) finish(result stack.Result) {
	for try := 0; result.Err != nil; try++ {
		require.Less(m, try, 2, "following the errors does not end: %v", result.Err)
		switch says := func(text string) bool { return strings.Contains(result.Output, text) }; {
		case says("pulumi up --refresh"):
			result = m.tryUp(m.program(nil), "--refresh")
		case says("leave out --replace"), says("Check the input image"):
			result = m.tryUp(m.program(nil))
		default:
			require.FailNow(m, "the error gives no advice to follow", result.Output)
		}
	}
}

func (m *model) change() {
	switch m.random.IntN(3) {
	case 0:
		m.revision++
	case 1:
		m.generation++
	default:
		m.budget = !m.budget
	}
}

func pick[T any](m *model, choices ...T) T { return choices[m.random.IntN(len(choices))] }

// kill kills an `up` at one of its writes, if it makes that many, and runs it again.
func (m *model) kill() {
	ctx, kill := context.WithCancel(m.Context())
	defer kill()
	writes := 1 + m.random.IntN(pick(m, 6, 30))
	m.Cluster.Proxy().SetRule(func(r *http.Request) cluster.Fault {
		if r.Method != http.MethodGet {
			if writes--; writes == 0 {
				time.AfterFunc(50*time.Millisecond, kill)
			}
		}
		return cluster.Pass
	})
	m.stack.Program = m.program(nil)
	if m.stack.Up(ctx).Err != nil {
		require.Error(m, ctx.Err(), "the `up` failed by itself")
		require.NoError(m, m.stack.Unlock(m.Context()))
	}
	m.Cluster.Proxy().SetRule(nil)
	m.finish(m.tryUp(m.program(nil)))
}

// child draws one of the component's resources.
func (m *model) child() string {
	var urns []string
	for _, r := range m.state().Deployment.Resources {
		if strings.HasPrefix(r.URN.Name(), m.name+"-") {
			urns = append(urns, string(r.URN))
		}
	}
	return pick(m, urns...)
}

// flags draws what to leave out of a run, and how to run it. The steps whose order matters are drawn most.
func (m *model) flags() (flags []string) {
	choice := pick(m, "--target", "--target", "--exclude", "--exclude", "")
	for range 1 + m.random.IntN(3) {
		switch kind := pick(m, "Deployment", "Deployment", "Preflight", "Trust", "Secret", "Rollout", "MutatingWebhookConfiguration", "Admission", ""); {
		case choice == "":
		case kind == "":
			flags = append(flags, choice, m.child())
		default:
			flags = append(flags, choice, m.urnOf(kind))
		}
	}
	if choice == "--target" && m.random.IntN(4) == 0 {
		flags = append(flags, "--target-dependents")
	}
	for _, flag := range []string{"--refresh", "--continue-on-error"} {
		if m.random.IntN(2) == 0 {
			flags = append(flags, flag)
		}
	}
	m.Log(flags)
	return flags
}

// partly runs an `up` with flags, which may pass or fail, and then one with none.
func (m *model) partly(between func()) {
	flags := m.flags()
	partial := func() {
		result := m.tryUp(m.program(nil), flags...)
		m.Logf("passed: %t", result.Err == nil)
		// The flags may fail it, but the weather may not. A failed check of AWS quotes the controller's answer.
		require.NotContains(m, result.Output, "The answer was:")
		m.said = result.Output
	}
	// A rollout whose gate is left out is like `kubectl rollout restart`: a request can fail as a pod stops.
	if slices.Contains(flags, m.urnOf("Rollout")) == slices.Contains(flags, "--target") {
		m.unrefused(partial)
	} else {
		partial()
		m.awaitRollout()
	}
	between()
	m.unrefused(func() {
		whole := m.tryUp(m.program(nil))
		m.finish(whole)
		m.said += whole.Output
	})
}

// inAnyWeather runs a move. One in three meets a spell of bad weather at AWS, of less than a minute.
func (m *model) inAnyWeather(run func()) {
	if m.random.IntN(3) > 0 {
		run()
		return
	}
	weather := pick(m, cluster.BadWeather...)
	delay, length := time.Duration(m.random.IntN(12))*time.Second, time.Duration(5+m.random.IntN(55))*time.Second
	m.Logf("%s for %s, after %s", weather, length, delay)
	failed := m.Cluster.CallsInBadWeather()
	start := time.AfterFunc(delay, func() { m.Cluster.Spell(weather, length) })
	run()
	// The spell ends with the move, so that it cannot join that of the next.
	start.Stop()
	m.Cluster.Spell(weather, 0)
	m.Logf("the spell failed %d calls", m.Cluster.CallsInBadWeather()-failed)
}

// nothingIsLeft asserts what must hold after a destroy.
func (m *model) nothingIsLeft() {
	inAWS := withAWS{m.world, m.aws}
	require.Equal(m, m.bystanders.lookalikes, m.leftovers())
	require.Zero(m, inAWS.loadBalancers())
	require.NotContains(m, inAWS.securityGroups(), "k8s-")
	if m.bystanders.hasAutoModeClass {
		require.Empty(m, m.kubectl("get", "loadbalancerconfiguration/auto-mode", "--output=jsonpath={.metadata.finalizers}"))
	}
}

type move struct {
	name string
	run  func(m *model)
}

var (
	openings = []move{
		{"install", func(m *model) { m.up(m.program(nil)) }},
		{"killed install", (*model).kill},
		{"adoption", func(m *model) {
			m.helmInstall("helm", stack.Required(m.settings()))
			m.serve()
			m.adopt = true
			m.unrefused(func() { m.up(m.program(nil)) })
			m.adopt = false
			require.Empty(m, m.up(m.program(nil)).Changes())
		}},
	}
	moves = []move{
		{"update", func(m *model) { m.change(); m.unrefused(func() { m.up(m.program(nil)) }) }},
		{"update with flags", func(m *model) { m.change(); m.partly(func() {}) }},
		{"rotation with flags", func(m *model) { m.generation++; m.partly(func() {}) }},
		{"harmful update with flags", func(m *model) {
			m.public = !m.public
			m.keepsThePods(func() { m.partly(func() { m.public = !m.public }) })
			// A refusal names the ALB too, but is no licence to replace it.
			m.said = ""
		}},
		{"allowed update with flags", func(m *model) {
			m.public = !m.public
			m.revision++
			m.withEnv("AWSLBC_ALLOW", consent, func() { m.partly(func() {}) })
		}},
		{"bad update", func(m *model) {
			m.unrefused(func() {
				m.finish(m.fails(m.tryUp(m.program(values{"image": values{"repository": "example.com/missing"}}))))
			})
		}},
		{"rename", func(m *model) {
			m.name = pick(m, "lbc", "edge", "front")
			m.unrefused(func() { m.up(m.program(nil)) })
		}},
		{"replace", func(m *model) {
			child := m.child()
			m.Log(child)
			m.unrefused(func() { m.finish(m.tryUp(m.program(nil), "--replace", child)) })
		}},
		{"kill", func(m *model) { m.change(); m.kill() }},
		{"refresh", func(m *model) { m.unrefused(func() { m.ok(m.stack.Refresh(m.Context())) }) }},
		{"hand deletion", func(m *model) {
			object := pick(m, deployment, mutating, validating, m.mountedSecret(), "service/aws-load-balancer-webhook-service",
				"serviceaccount/"+stack.Release, "ingressclass/alb", "clusterrolebinding/"+stack.Release+"-rolebinding",
				"configmap/"+recordName)
			m.Log(object)
			m.kubectl("delete", "--namespace=kube-system", "--cascade=foreground", object)
			m.finish(m.tryUp(m.program(nil)))
		}},
		{"a mesh is installed", func(m *model) {
			m.installMesh()
			m.bystanders.addAutoModeClass(m.world)
			m.undisturbed()
		}},
		{"Reloader restarts the pods", func(m *model) {
			m.reload(m.random.Int())
			m.undisturbed()
		}},
		{"wrong cluster", func(m *model) {
			m.bystanders.kubeconfig.leadingTo(m.bystanders.elsewhere.Cluster.Kubeconfig, func() {
				if pick(m, "up", "destroy") == "up" {
					m.fails(m.tryUp(m.program(nil), "--continue-on-error"), noSuchInstall)
				} else {
					m.fails(m.stack.Destroy(m.Context(), "--continue-on-error"), noSuchInstall)
				}
			})
			m.up(m.program(nil))
		}},
		{"destroy", func(m *model) {
			m.unrefused(func() { m.ok(m.destroy()) })
			m.installed, m.balancers = false, nil
		}},
	}
)

func TestAnySequenceLeavesAdmissionWorkingOrTheControllerGone(t *testing.T) {
	t.Parallel()
	for seed := range *sequences {
		t.Run(fmt.Sprintf("seed %d", seed+1), func(t *testing.T) {
			w := startWithAWS(t)
			m := &model{aws: w.aws, random: rand.New(rand.NewPCG(uint64(seed+1), 0)), name: "lbc", bystanders: w.addBystanders()}
			for i := range *steps {
				next := pick(m, moves...)
				if !m.installed {
					next, m.installed = pick(m, openings...), true
				}
				w.step(fmt.Sprintf("%d %s", i+1, next.name), func(w *world) {
					m.world = w
					m.inAnyWeather(func() { next.run(m) })
					m.bystanders.untouched(w)
					if !m.installed {
						m.nothingIsLeft()
						return
					}
					m.noneLostUnannounced()
					w.admits()
					w.settled()
				})
			}
		})
	}
}
