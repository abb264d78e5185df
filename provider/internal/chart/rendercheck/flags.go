package rendercheck

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agext/levenshtein"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// flagCheck holds the flags that are known and well formed.
type flagCheck struct {
	*report
	flags  map[string]prop.Value[string]
	parsed map[string]lbc.FlagValue
	// release is not known for a controller that the tables do not cover.
	release lbc.Version
	// controller names it in a message.
	controller string
}

func (r *report) checkFlags(in Invocation) {
	c := flagCheck{report: r, flags: map[string]prop.Value[string]{}, parsed: map[string]lbc.FlagValue{}, controller: "the controller"}
	if v := lbc.ParseVersion(in.Tag); v.Listed() {
		c.release = v
	}
	if c.release.Known() && !prop.Has[prop.Secret](in.Container["image"]) {
		c.controller = "controller " + c.release.String()
	}
	for _, f := range lbc.Flags {
		arg, given := in.Flags[f.Name], prop.At(r.Given, ValueBehind(f.Name)...)
		// The kubelet replaces $(NAME) with a variable's value.
		if !arg.Set || strings.Contains(arg.V, "$(") || prop.Has[prop.Unknown](given) {
			continue
		}
		arg.Secret = arg.Secret || prop.Has[prop.Secret](given)
		switch p, want := f.Type.Parse(arg.V); {
		case !f.In(c.release):
			add(&r.problems, c.input(f.Name), "needs controller %s or later, and the image's tag is older, so the pods would crash; "+
				"leave it out, or use the chart's own image tag", f.Since)
		case hasStraySpace(f, arg.V, given):
			add(&r.problems, c.input(f.Name), "has a line break or a stray space, which would reach the controller in --%s; remove it, "+
				"and in YAML start a block with >- and not with >", f.Name)
		case want != "":
			add(&r.problems, c.input(f.Name), "the controller would crash on %s in --%s; pass %s", show(arg), f.Name, want)
		default:
			c.flags[f.Name], c.parsed[f.Name] = arg, p
		}
	}
	c.checkGates()
	c.checkChoices()
	c.checkPairs()
	c.checkTags()
	c.checkSecurityGroups()
	c.checkPorts()
	c.checkWatchedNamespace()
}

// hasStraySpace reports whether a flag has white space that cannot be meant. The controller starts
// with such a name or address, and then fails to find it. Only the entries of a map may end in a space.
func hasStraySpace(f lbc.Flag, value string, given any) bool {
	switch {
	case f.Type == lbc.Text:
		return strings.ContainsFunc(value, unicode.IsSpace)
	case isMap(given):
		return strings.ContainsFunc(value, unicode.IsControl)
	}
	return strings.ContainsFunc(value, unicode.IsControl) || value != strings.TrimSpace(value)
}

func (c flagCheck) input(flag string, keys ...any) string {
	return c.Input(append(ValueBehind(flag), keys...))
}

// doubtful is for names that another release may know.
func (c flagCheck) doubtful() *problem.List {
	if !c.release.Known() {
		return &c.warnings
	}
	return &c.problems
}

func (c flagCheck) checkGates() {
	var known []string
	for _, name := range slices.Sorted(maps.Keys(lbc.FeatureGates)) {
		if lbc.FeatureGates[name].Covers(c.release) {
			known = append(known, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.parsed[lbc.FlagFeatureGates].Pairs)) {
		if slices.Contains(known, name) {
			continue
		}
		fault := fmt.Sprintf("is not a feature gate of %s, whose pods would crash on it", c.controller)
		if !c.release.Known() {
			fault = fmt.Sprintf("is not a feature gate of controller %s, the newest that awslbc knows, and pods crash on one that they lack", lbc.Newest)
		}
		input := c.input(lbc.FlagFeatureGates)
		// A name that is no key came out of a value, which may be secret.
		if path := ValueBehind(lbc.FlagFeatureGates).To(name); prop.At(c.Given, path...) != nil {
			input = c.Input(path)
		}
		add(c.doubtful(), input, "%s; %s", fault, adviseGate(name, known))
	}
}

func adviseGate(name string, known []string) string {
	if gate, exists := lbc.FeatureGates[name]; exists && gate.Until == "" {
		return fmt.Sprintf("it needs controller %s or later", gate.Since)
	}
	distance := func(to string) int { return levenshtein.Distance(strings.ToLower(name), strings.ToLower(to), nil) }
	if nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) }); distance(nearest) <= len(name)/4 {
		return fmt.Sprintf("did you mean %s?", nearest)
	}
	return "the gates are " + strings.Join(known, ", ")
}

func show(arg prop.Value[string]) string {
	if arg.Secret {
		return "this secret value"
	}
	return strconv.Quote(arg.V)
}
