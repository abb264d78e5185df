package rendercheck

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

func (c flagCheck) checkChoice(flag string, choices []string) {
	if arg := c.flags[flag]; arg.Set && !slices.Contains(choices, arg.V) {
		add(c.doubtful(), c.input(flag), `the controller would crash on %s; pass "%s"`, show(arg), strings.Join(choices, `" or "`))
	}
}

func (c flagCheck) checkChoices() {
	c.checkChoice(lbc.FlagDefaultScheme, lbc.Schemes)
	c.checkChoice(lbc.FlagDefaultTargetType, lbc.TargetTypes)
	if level := c.flags[lbc.FlagLogLevel]; level.Set && !slices.Contains(lbc.LogLevels, level.V) {
		add(&c.warnings, c.input(lbc.FlagLogLevel), `the controller takes %s for "info"; its only other level is "debug"`, show(level))
	}
}

// checkPairs finds the entries of a map that the controller would not read back from the flag that
// the chart joins them into.
func (c flagCheck) checkPairs() {
	for _, f := range lbc.Flags {
		given, _ := prop.Reveal(prop.At(c.Given, ValueBehind(f.Name)...)).(map[string]any)
		read := c.parsed[f.Name].Pairs
		if f.Type != lbc.Pairs || read == nil {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(given)) {
			if given[key] != nil && read[key] != fmt.Sprint(given[key]) {
				add(&c.problems, c.input(f.Name, key), "would not reach the controller as written, because --%s is split at commas, "+
					"quotes and equals signs; remove them", f.Name)
			}
		}
	}
}

func (c flagCheck) checkTags() {
	defaults := c.parsed["default-tags"].Pairs
	for _, key := range slices.Sorted(maps.Keys(defaults)) {
		if lbc.Tracks(key, c.release) {
			add(&c.problems, c.input("default-tags", key), "is a tag that the controller sets itself, and it would crash; remove it")
		}
	}
	const external = "external-managed-tags"
	for _, key := range c.parsed[external].Items {
		shown := show(prop.Value[string]{V: key, Marks: c.flags[external].Marks})
		if _, both := defaults[key]; both {
			add(&c.problems, c.input(external), "%s is also in %s, and the controller would crash; remove it from one", shown, c.input("default-tags"))
		} else if lbc.Tracks(key, c.release) {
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
	hooks, address := cmp.Or(c.flags[webhook].V, lbc.WebhookPort), cmp.Or(c.flags[metrics].V, ":"+lbc.MetricsPort)
	_, served, err := net.SplitHostPort(address)
	const clash = "gives two of the controller's listeners one port, and it would crash; by default it serves its webhooks on " +
		lbc.WebhookPort + ", metrics on " + lbc.MetricsPort + " and probes on " + lbc.HealthPort
	switch port, _ := strconv.ParseInt(hooks, 0, 64); {
	case port < 1 || port > 65535:
		add(&c.problems, c.input(webhook), "%s is not a port; pass a number from 1 to 65535", show(c.flags[webhook]))
	// "0" switches the metrics off.
	case err != nil && address != "0":
		add(&c.problems, c.input(metrics), `the controller would crash on %s; pass an address with a port, such as ":8080"`, show(c.flags[metrics]))
	case hooks == lbc.HealthPort, hooks == served && c.flags[webhook].Set:
		add(&c.problems, c.input(webhook), clash)
	case served == lbc.HealthPort, served == hooks:
		add(&c.problems, c.input(metrics), clash)
	}
}

func (c flagCheck) checkWatchedNamespace() {
	if watched := c.flags[lbc.FlagWatchNamespace]; watched.V != "" && len(validation.IsDNS1123Label(watched.V)) > 0 {
		add(&c.problems, c.input(lbc.FlagWatchNamespace), "%s is not the name of a namespace, so the controller would serve nothing; "+
			"it watches one namespace, or all if you leave this out", show(watched))
	}
}
