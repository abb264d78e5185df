package gatewayapi

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatOnlyOurGatewaysUse(t *testing.T) {
	object := func(kind, name, spec string) (o *Object) {
		namespace := "shop"
		if kind == "GatewayClass" {
			namespace = ""
		}
		text := fmt.Sprintf(`{"kind": %q, "metadata": {"namespace": %q, "name": %q}, "spec": {%s}}`, kind, namespace, name, spec)
		require.NoError(t, json.Unmarshal([]byte(text), &o))
		return o
	}
	const (
		parameters = `"parametersRef": {"kind": "LoadBalancerConfiguration", "namespace": "shop", "name": "lb"}`
		rules      = `"rules": [{"filters": [{"extensionRef": {"kind": "ListenerRuleConfiguration", "name": "rule"}}], "backendRefs": [{"name": "web"}]}]`
	)
	var (
		ours, theirs   = object("Gateway", "ours", ""), object("Gateway", "theirs", "")
		configurations = []*Object{
			object("LoadBalancerConfiguration", "lb", `"defaultTargetGroupConfiguration": {"name": "defaults"}`),
			object("TargetGroupConfiguration", "defaults", ""),
			object("TargetGroupConfiguration", "targets", `"targetReference": {"name": "web"}`),
			object("ListenerRuleConfiguration", "rule", ""),
		}
		route = func(name, parents string) *Object {
			return object("HTTPRoute", name, `"parentRefs": [`+parents+`], `+rules)
		}
	)
	for name, c := range map[string]struct {
		objects []*Object
		want    []string
	}{
		"nobody uses them":     {nil, nil},
		"our class":            {[]*Object{object("GatewayClass", "ours", parameters)}, []string{"lb", "defaults"}},
		"another's class":      {[]*Object{object("GatewayClass", "theirs", parameters)}, nil},
		"our Gateway":          {[]*Object{object("Gateway", "ours", `"infrastructure": {`+parameters+`}`)}, []string{"lb", "defaults"}},
		"both classes":         {[]*Object{object("GatewayClass", "ours", parameters), object("GatewayClass", "theirs", parameters)}, nil},
		"our route":            {[]*Object{ours, route("route", `{"name": "ours"}`)}, []string{"route", "targets", "rule"}},
		"another's route":      {[]*Object{ours, theirs, route("route", `{"name": "theirs"}`)}, nil},
		"a route of both":      {[]*Object{ours, theirs, route("route", `{"name": "ours"}, {"name": "theirs"}`)}, nil},
		"a mesh's route too":   {[]*Object{ours, route("route", `{"name": "ours"}`), route("mesh", `{"kind": "Service", "name": "web"}`)}, []string{"route"}},
		"a namesake elsewhere": {[]*Object{ours, route("route", `{"namespace": "blog", "name": "ours"}`)}, nil},
		"through a ListenerSet": {
			[]*Object{ours, object("ListenerSet", "set", `"parentRef": {"name": "ours"}`), route("route", `{"kind": "ListenerSet", "name": "set"}`)},
			[]string{"set", "route", "targets", "rule"},
		},
	} {
		var got []string
		for _, o := range UsedOnlyBy(append(c.objects, configurations...), func(o *Object) bool { return o.Name == "ours" }) {
			if o.Name != "ours" {
				got = append(got, o.Name)
			}
		}
		assert.ElementsMatch(t, c.want, got, name)
	}
}
