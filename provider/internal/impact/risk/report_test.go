package risk_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func TestReportNamesObjectAddressFateAndCause(t *testing.T) {
	r := report(t, install(), install(public, ipTargets), service("nlb", byClass, ""), ingress("shop/web", alb, ""))
	assert.Equal(t, `this update affects load balancers:
  Ingress shop/web (lb.example): replaced, because its scheme becomes internet-facing
  Service default/nlb (lb.example): target groups replaced, because its target type becomes ip
what changes:
  defaultLoadBalancerScheme: "internal" becomes "internet-facing"
  defaultTargetType: "instance" becomes "ip"`, r.String())
}

func TestNoFindingsSayNothing(t *testing.T) {
	r := report(t, install(), install(public))
	assert.Empty(t, r.String())
}

func TestALongReportShowsEveryFate(t *testing.T) {
	objects := []object{service("nlb", byClass, "")}
	for i := range 100 {
		objects = append(objects, ingress(fmt.Sprint("app-", i), alb, ""))
	}
	text := report(t, install(), install(public, ipTargets), objects...).String()
	assert.Contains(t, text, "and 80 more: replaced\n  Service default/nlb")
	assert.Less(t, strings.Count(text, "\n"), 30)
}

// BenchmarkFiveThousandIngresses includes decoding each Ingress, and a Service for it, from JSON.
func BenchmarkFiveThousandIngresses(b *testing.B) {
	const count = 5000
	listed := map[string][][]byte{}
	for _, o := range []object{ingress("ns-NUMBER/app", toWeb, "group.name=g-GROUP; note="+strings.Repeat("x", 2000)), backend("ns-NUMBER/web", 30000, "")} {
		template, err := yaml.YAMLToJSON([]byte(o.yaml))
		require.NoError(b, err)
		for i := range count {
			item := bytes.ReplaceAll(template, []byte("NUMBER"), fmt.Append(nil, i))
			listed[o.kind] = append(listed[o.kind], bytes.ReplaceAll(item, []byte("GROUP"), fmt.Append(nil, i/10)))
		}
	}
	b.ReportAllocs()
	for b.Loop() {
		change := compare(install(), install(public, ipTargets))
		for _, listing := range change.Listings() {
			for _, item := range listed[listing.Kind.Kind] {
				require.NoError(b, listing.Add(func(into any) error { return json.Unmarshal(item, into) }))
			}
		}
		r := change.Report()
		require.Equal(b, count, len(r.Findings))
		require.Contains(b, r.String(), "and 4980 more")
	}
}
