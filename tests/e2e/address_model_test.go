package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

var (
	editSequences = flag.Int("edit-sequences", 1, "how many seeded sequences of edits to run")
	editSteps     = flag.Int("edit-steps", 4, "how many edits each of them has")
)

// site is what a program says of one object's load balancer.
type site struct {
	scheme, group, tag, label string
	broken                    bool
}

// siteNames are an Ingress, two more that begin in one group, a Service and a Gateway.
var siteNames = []string{"ingress", "left", "right", "service", "gateway"}

// objects returns the site's object, after what that depends on. Its tag has its name as the key.
func (s site) objects(name string) (objects []values) {
	tags := name + "=" + s.tag
	switch name {
	case "gateway":
		configuration := cluster.LoadBalancerConfiguration("of-gateway")
		configuration["spec"] = values{"scheme": s.scheme, "tags": values{name: s.tag}}
		if s.broken {

			configuration["spec"].(values)["loadBalancerSubnets"] = []any{values{"identifier": "missing-a"}, values{"identifier": "missing-b"}}
		}
		objects = []values{configuration, cluster.Gateway(name, stack.Release+"-alb", "HTTP", "of-gateway")}
	case "service":
		annotations := values{nlb + "scheme": s.scheme, nlb + "additional-resource-tags": tags}
		if s.broken {
			annotations[nlb+"healthcheck-interval"] = "10s"
		}
		objects = []values{annotated(cluster.LoadBalancerService(name), annotations)}
	default:
		o := member(name, values{alb + "scheme": s.scheme, alb + "tags": tags, alb + "group.name": s.group})
		if s.group == "" {
			delete(o["metadata"].(values)["annotations"].(values), alb+"group.name")
		}
		if s.broken {
			annotated(o, values{alb + "ip-address-type": "wrong"})
		}
		objects = []values{o}
	}
	objects[len(objects)-1]["metadata"].(values)["labels"] = values{"edit": s.label}
	return objects
}

func programOf(all map[string]site) pulumi.RunFunc {
	var objects []values
	for _, name := range siteNames {
		objects = append(objects, all[name].objects(name)...)
	}
	return sites(values{"timeoutSeconds": 300}, objects...)
}

// drawEdit mends what is broken, makes one edit, and describes it.
func drawEdit(random *rand.Rand, all map[string]site, step int) string {
	for name, s := range all {
		s.broken = false
		all[name] = s
	}
	name := siteNames[random.IntN(len(siteNames))]
	s, edit := all[name], []string{"tag", "tag", "scheme", "label", "mistake", "group"}[random.IntN(6)]
	switch {
	case edit == "scheme":
		s.scheme = map[string]string{"internal": "internet-facing", "internet-facing": "internal"}[s.scheme]
	case edit == "label":
		s.label = fmt.Sprint(step)
	case edit == "mistake":
		s.broken = true
	case edit == "group" && name != "service" && name != "gateway":
		s.group = map[string]string{"": "shop", "shop": ""}[s.group]
	default:
		edit, s.tag = "tag", fmt.Sprint(step)
	}
	all[name] = s
	// The members of a group must agree on the scheme, so the others follow in the same up.
	for otherName, other := range all {
		if s.group != "" && other.group == s.group {
			other.scheme = s.scheme
			all[otherName] = other
		}
	}
	return edit + " of " + name
}

func TestAnyEditIsConfirmedOrStopped(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*editSequences) {
		t.Run(fmt.Sprint("seed ", seed+1), func(t *testing.T) { runEdits(t, rand.New(rand.NewPCG(seed+1, 0))) })
	}
}

func runEdits(t *testing.T, random *rand.Rand) {
	w := addressed{withAWS: startWithAWS(t)}
	installer := w.withNewStack()
	installer.serveGatewayAPI()
	controller := w.aws.Values()
	maps.Copy(controller, values{"gatewayApi": values{}, "replicaCount": 1})
	installer.up(stack.Install(controller))

	all := map[string]site{}
	for _, name := range siteNames {
		all[name] = site{scheme: "internal", tag: "0", label: "0", group: map[string]string{"left": "shop", "right": "shop"}[name]}
	}
	w.up(programOf(all))
	arns := map[string]string{}
	// holds asserts that each output exists in moto as the program has it, and reports whether one is new.
	holds := func(w addressed) (replaced bool) {
		for name, s := range all {
			balancer := w.balancerOf(name)
			assert.Equal(w, s.scheme, balancer.Scheme, name)
			assert.Equal(w, s.tag, balancer.Tags[name], name)
			replaced, arns[name] = replaced || arns[name] != balancer.ARN, balancer.ARN
		}
		return replaced
	}
	holds(w)

	for step := 1; step <= *editSteps; step++ {
		edit := drawEdit(random, all, step)
		delay, spell := time.Duration(random.IntN(8000))*time.Millisecond, time.Duration(10+random.IntN(35))*time.Second
		throttled := random.IntN(3) == 0
		w.part(fmt.Sprintf("%d %s, throttled=%t", step, edit, throttled), func(w addressed) {
			preview := w.preview(programOf(all))
			if preview.Err != nil {
				w.fails(preview, consent)
			}
			if throttled {
				defer w.Cluster.Spell(cluster.Throttling, 0)
				w.meanwhile(delay, func() { w.Cluster.Spell(cluster.Throttling, spell) })
			}
			if strings.HasPrefix(edit, "mistake") {
				w.refusedInTime(programOf(all), "the controller cannot reconcile")
				assert.NoError(w, preview.Err)
				return
			}
			if result := w.up(programOf(all)); slices.ContainsFunc(result.Changes(), func(change string) bool { return strings.Contains(change, "Address") }) {
				ended := time.Now()
				w.Logf("confirmed %.1f s after the controller's last success", ended.Sub(w.lastSuccess()).Seconds())
			}
			assert.Equal(w, holds(w), preview.Err != nil, "whether a load balancer was replaced, and whether the preview stopped:\n%s", preview.Output)
		})
	}
}

// lastSuccess returns when the controller last logged that it had deployed a load balancer.
func (w *world) lastSuccess() time.Time {
	log := w.kubectl("logs", "--namespace=kube-system", "deployment/"+stack.Release, "--tail=200")
	var last struct{ TS time.Time }
	for line := range strings.Lines(log) {
		if strings.Contains(line, "successfully deployed model") {
			require.NoError(w, json.Unmarshal([]byte(line), &last))
		}
	}
	return last.TS
}
