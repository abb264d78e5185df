package rendercheck

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/Masterminds/semver/v3"
	"github.com/agext/levenshtein"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// flagCheck holds the flags that are known and well formed.
type flagCheck struct {
	*report
	flags  map[string]prop.Value[string]
	parsed map[string]parsed
	// release is nil for a controller that the tables do not cover.
	release *semver.Version
	// controller names it in a message.
	controller string
}

func (r *report) checkFlags(in Invocation) {
	c := flagCheck{r, map[string]prop.Value[string]{}, map[string]parsed{}, in.release(), "the controller"}
	if c.release != nil && !prop.Has[prop.Secret](in.Container["image"]) {
		c.controller = "controller " + c.release.String()
	}
	for _, f := range flags {
		arg := in.Flags[f.name]
		// The kubelet replaces $(NAME) with a variable's value.
		if !arg.Set || strings.Contains(arg.V, "$(") || prop.Has[prop.Unknown](prop.At(r.Given, f.path()...)) {
			continue
		}
		arg.Secret = arg.Secret || prop.Has[prop.Secret](prop.At(r.Given, f.path()...))
		switch p, want := f.kind.parse(arg.V); {
		case !span{since: f.since}.covers(c.release):
			add(&r.problems, c.input(f.name), "needs controller %s or later, and the image's tag is older, so the pods would crash; "+
				"leave it out, or use the chart's own image tag", f.since)
		case hasStraySpace(f, arg.V, prop.At(r.Given, f.path()...)):
			add(&r.problems, c.input(f.name), "has a line break or a stray space, which would reach the controller in --%s; remove it, "+
				"and in YAML start a block with >- and not with >", f.name)
		case want != "":
			add(&r.problems, c.input(f.name), "the controller would crash on %s in --%s; pass %s", show(arg), f.name, want)
		default:
			c.flags[f.name], c.parsed[f.name] = arg, p
		}
	}
	c.checkGates()
	c.checkChoices()
	c.checkPairs()
	c.checkTags()
	c.checkSecurityGroups()
	c.checkPorts()
}

// hasStraySpace reports whether a flag has white space that cannot be meant. The controller starts
// with such a name or address, and then fails to find it. Only the entries of a map may end in a space.
func hasStraySpace(f flag, value string, given any) bool {
	switch {
	case f.kind == text:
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
	if c.release == nil {
		return &c.warnings
	}
	return &c.problems
}

func (c flagCheck) checkGates() {
	var known []string
	for _, name := range slices.Sorted(maps.Keys(featureGates)) {
		if featureGates[name].covers(c.release) {
			known = append(known, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.parsed["feature-gates"].pairs)) {
		if slices.Contains(known, name) {
			continue
		}
		fault := fmt.Sprintf("is not a feature gate of %s, whose pods would crash on it", c.controller)
		if c.release == nil {
			fault = fmt.Sprintf("is not a feature gate of controller %s, the newest that awslbc knows, and pods crash on one that they lack", newestKnown)
		}
		input := c.input("feature-gates")
		// A name that is no key came out of a value, which may be secret.
		if path := ValueBehind("feature-gates").To(name); prop.At(c.Given, path...) != nil {
			input = c.Input(path)
		}
		add(c.doubtful(), input, "%s; %s", fault, adviseGate(name, known))
	}
}

func adviseGate(name string, known []string) string {
	if gate, exists := featureGates[name]; exists && gate.until == "" {
		return fmt.Sprintf("it needs controller %s or later", gate.since)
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
