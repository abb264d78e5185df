package rendercheck

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// The ports that the controller listens on unless told otherwise. No value moves the last.
const webhookPort, metricsPort, healthPort = "9443", "8080", "61779"

func (c flagCheck) checkChoices() {
	for _, choice := range [][3]string{
		{"default-load-balancer-scheme", "internal", "internet-facing"},
		{"default-target-type", "instance", "ip"},
	} {
		if arg := c.flags[choice[0]]; arg.Set && !slices.Contains(choice[1:], arg.V) {
			add(c.doubtful(), c.input(choice[0]), "the controller would crash on %s; pass %q or %q", show(arg), choice[1], choice[2])
		}
	}
	if level := c.flags["log-level"]; level.Set && level.V != "info" && level.V != "debug" {
		add(&c.warnings, c.input("log-level"), `the controller takes %s for "info"; its only other level is "debug"`, show(level))
	}
}

// checkPairs finds the entries of a map that the controller would not read back from the flag that
// the chart joins them into.
func (c flagCheck) checkPairs() {
	for _, f := range flags {
		given, _ := prop.Reveal(prop.At(c.Given, f.path()...)).(map[string]any)
		read := c.parsed[f.name].pairs
		if f.kind != pairs || read == nil {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(given)) {
			if given[key] != nil && read[key] != fmt.Sprint(given[key]) {
				add(&c.problems, c.input(f.name, key), "would not reach the controller as written, because --%s is split at commas, "+
					"quotes and equals signs; remove them", f.name)
			}
		}
	}
}

func (c flagCheck) checkTags() {
	tracks := func(key string) bool {
		releases, listed := trackingTags[key]
		return listed && releases.covers(c.release)
	}
	defaults := c.parsed["default-tags"].pairs
	for _, key := range slices.Sorted(maps.Keys(defaults)) {
		if tracks(key) {
			add(&c.problems, c.input("default-tags", key), "is a tag that the controller sets itself, and it would crash; remove it")
		}
	}
	const external = "external-managed-tags"
	for _, key := range c.parsed[external].items {
		shown := show(prop.Value[string]{V: key, Marks: c.flags[external].Marks})
		if _, both := defaults[key]; both {
			add(&c.problems, c.input(external), "%s is also in %s, and the controller would crash; remove it from one", shown, c.input("default-tags"))
		} else if tracks(key) {
			add(&c.problems, c.input(external), "%s is a tag that the controller sets itself, and it would crash; remove it", shown)
		}
	}
}

func (c flagCheck) checkSecurityGroups() {
	const group, manage, enable = "backend-security-group", "enable-manage-backend-security-group-rules", "enable-backend-security-group"
	if id := c.flags[group]; id.V != "" && !strings.HasPrefix(id.V, "sg-") {
		add(&c.problems, c.input(group), `the controller would crash on %s; pass a security group's ID, which starts with "sg-"`, show(id))
	}
	if c.flags[manage].V == "true" && c.flags[enable].V == "false" {
		add(&c.problems, c.input(manage), "the controller would crash on it while %s is false; change one of the two", c.input(enable))
	}
}

func (c flagCheck) checkPorts() {
	const webhook, metrics = "webhook-bind-port", "metrics-bind-addr"
	if prop.Has[prop.Unknown]([]any{prop.At(c.Given, ValueBehind(webhook)...), prop.At(c.Given, ValueBehind(metrics)...)}) {
		return
	}
	hooks, address := cmp.Or(c.flags[webhook].V, webhookPort), cmp.Or(c.flags[metrics].V, ":"+metricsPort)
	_, served, err := net.SplitHostPort(address)
	const clash = "gives two of the controller's listeners one port, and it would crash; by default it serves its webhooks on " +
		webhookPort + ", metrics on " + metricsPort + " and probes on " + healthPort
	switch port, _ := strconv.ParseInt(hooks, 0, 64); {
	case port < 1 || port > 65535:
		add(&c.problems, c.input(webhook), "%s is not a port; pass a number from 1 to 65535", show(c.flags[webhook]))
	// "0" switches the metrics off.
	case err != nil && address != "0":
		add(&c.problems, c.input(metrics), `the controller would crash on %s; pass an address with a port, such as ":8080"`, show(c.flags[metrics]))
	case hooks == healthPort, hooks == served && c.flags[webhook].Set:
		add(&c.problems, c.input(webhook), clash)
	case served == healthPort, served == hooks:
		add(&c.problems, c.input(metrics), clash)
	}
}
