package settings

import (
	"maps"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/rendercheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// mapFlags are the flags that the chart makes from a map.
var mapFlags = []string{"aws-vpc-tags", "default-tags", lbc.FlagFeatureGates}

func (c *comparison) flags(live, next rendercheck.Invocation) {
	// An unknown that could add or remove a flag makes the whole list unknown.
	if next.Container["args"] == (prop.Unknown{}) {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(live.Flags)) {
		was, will, value := live.Flags[name].V, next.Flags[name], rendercheck.ValueBehind(name)
		switch {
		case was == will.V:
		case value == nil:
			c.warnings.Add("values", "the running install has the flag --%s, which the chart has no value for, so it would be dropped", name)
		case slices.Contains(mapFlags, name):
			c.pairs(name, was, will.V)
		// A URL can hold a password.
		case name == "aws-api-endpoints":
			c.compare(value, was, will.V, "the flag --"+name)
		default:
			c.compare(value, was, will.V, "the flag --"+name+"="+was)
		}
	}
}

// pairs compares a flag that the chart makes from a map, key by key.
func (c *comparison) pairs(name, live, next string) {
	flag, _ := lbc.FlagNamed(name)
	was, _ := flag.Type.Parse(live)
	will, _ := flag.Type.Parse(next)
	for _, key := range slices.Sorted(maps.Keys(was.Pairs)) {
		_, kept := will.Pairs[key]
		c.compare(rendercheck.ValueBehind(name).To(key), true, kept, "this in its flag --"+name)
	}
}

// variables never shows a value, which may be a key.
func (c *comparison) variables(live, next manifest.Object) {
	has := func(list string, item manifest.Object) bool {
		return next[list] == prop.Unknown{} ||
			slices.ContainsFunc(next.Items(list), func(other manifest.Object) bool { return agree(item["name"], other["name"]) })
	}
	for _, variable := range live.Items("env") {
		name := variable.Text("name")
		value := prop.Path{"env", name}
		if variable["valueFrom"] != nil {
			value = split("envFrom")
			if name == "AWS_ACCESS_KEY_ID" || name == "AWS_SECRET_ACCESS_KEY" {
				value = split("envSecretName")
			}
		}
		c.compare(value, true, has("env", variable), "the environment variable "+name)
	}
	c.compare(split("envFrom"), live["envFrom"], next["envFrom"], "environment variables from a Secret or a ConfigMap")
	for _, mount := range live.Items("volumeMounts") {
		c.compare(split("extraVolumeMounts"), true, has("volumeMounts", mount), "the volume "+mount.Text("name")+" mounted")
	}
}
