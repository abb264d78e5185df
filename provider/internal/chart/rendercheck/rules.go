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

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

func (c flagCheck) checkChoice(flag string, choices []string) {
	if arg := c.flags[flag]; arg.Set && !slices.Contains(choices, arg.V) {
		c.refuseIfReleaseKnown(c.inputFor(flag), `the controller would crash on %s; pass "%s"`, c.quote(flag), strings.Join(choices, `" or "`))
	}
}

func (c flagCheck) checkChoices() {
	c.checkChoice(lbc.FlagDefaultScheme, lbc.Schemes)
	c.checkChoice(lbc.FlagDefaultTargetType, lbc.TargetTypes)
	if level := c.flags[lbc.FlagLogLevel]; level.Set && !slices.Contains(lbc.LogLevels, level.V) {
		c.warn(c.inputFor(lbc.FlagLogLevel), `the controller takes %s for "info"; its only other level is "debug"`, valuecheck.Quote(level))
	}
}

// checkPairs compares a map that the chart joins into a flag with the pairs that the controller reads from that flag.
func (r *report) checkPairs(f lbc.Flag, read map[string]string) {
	given, _ := prop.Reveal(r.givenFor(f.Name)).(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if f.Type == lbc.Pairs && given[key] != nil && read[key] != fmt.Sprint(given[key]) {
			r.refuse(r.inputFor(f.Name, key), "would not reach the controller as written, because --%s is split at commas, "+
				"quotes and equals signs; remove them", f.Name)
		}
	}
}

func (c flagCheck) checkTags() {
	const defaultTags, external = "default-tags", "external-managed-tags"
	defaults := c.parsed[defaultTags].Pairs
	for _, key := range slices.Sorted(maps.Keys(defaults)) {
		if lbc.Tracks(key, c.release) {
			c.refuse(c.inputFor(defaultTags, key), "is a tag that the controller sets itself, and it would crash; remove it")
		}
	}
	for _, key := range c.parsed[external].Items {
		quoted := valuecheck.Quote(prop.Value[string]{V: key, Marks: c.flags[external].Marks})
		if _, both := defaults[key]; both {
			c.refuseFlag(external, "%s is also in %s, and the controller would crash; remove it from one of the two", quoted, c.inputFor(defaultTags))
		} else if lbc.Tracks(key, c.release) {
			c.refuseFlag(external, "%s is a tag that the controller sets itself, and it would crash; remove it", quoted)
		}
	}
}

func (c flagCheck) checkSecurityGroups() {
	const group, manage, enable = "backend-security-group", "enable-manage-backend-security-group-rules", lbc.FlagBackendSecurityGroups
	if id := c.flags[group].V; id != "" && !strings.HasPrefix(id, "sg-") {
		c.refuseFlag(group, `the controller would crash on %s; pass a security group's ID, which starts with "sg-"`, c.quote(group))
	}
	if c.flags[manage].V == "true" && c.flags[enable].V == "false" {
		c.refuseFlag(manage, "the controller would crash on it while %s is false; change one of the two", c.inputFor(enable))
	}
}

func (c flagCheck) checkPorts() {
	const webhook, metrics = "webhook-bind-port", "metrics-bind-addr"
	if prop.Has[prop.Unknown]([]any{c.givenFor(webhook), c.givenFor(metrics)}) {
		return
	}
	webhookPort, address := cmp.Or(c.flags[webhook].V, lbc.WebhookPort), cmp.Or(c.flags[metrics].V, ":"+lbc.MetricsPort)
	_, metricsPort, err := net.SplitHostPort(address)
	const clash = "gives two of the controller's listeners one port, and it would crash; by default it serves its webhooks on " +
		lbc.WebhookPort + ", metrics on " + lbc.MetricsPort + " and probes on " + lbc.HealthPort
	switch port, _ := strconv.ParseInt(webhookPort, 0, 64); {
	case port < 1 || port > 65535:
		c.refuseFlag(webhook, "%s is not a port; pass a number from 1 to 65535", c.quote(webhook))
	// "0" switches the metrics off.
	case err != nil && address != "0":
		c.refuseFlag(metrics, `the controller would crash on %s; pass an address with a port, such as ":8080"`, c.quote(metrics))
	case webhookPort == lbc.HealthPort, webhookPort == metricsPort && c.flags[webhook].Set:
		c.refuseFlag(webhook, clash)
	case metricsPort == lbc.HealthPort, metricsPort == webhookPort:
		c.refuseFlag(metrics, clash)
	}
}

func (c flagCheck) checkWatchedNamespace() {
	if watched := c.flags[lbc.FlagWatchNamespace]; watched.V != "" && len(validation.IsDNS1123Label(watched.V)) > 0 {
		c.refuseFlag(lbc.FlagWatchNamespace, "%s is not the name of a namespace, so the controller would serve nothing; "+
			"it watches one namespace, or all if you leave this out", valuecheck.Quote(watched))
	}
}
