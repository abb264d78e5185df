package rendercheck

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// flagCheck checks the flags of one Deployment.
type flagCheck struct {
	*report
	// flags and parsed hold only the flags that are known and well formed.
	flags  map[string]prop.Value[string]
	parsed map[string]lbc.FlagValue
	// release is the image's version, or unknown if package lbc does not list it.
	release lbc.Version
}

func (r *report) checkFlags(deployment manifest.Object) {
	var secrets string
	revealed := manifest.Object(prop.Map(map[string]any(deployment), func(_ prop.Path, leaf any) any {
		if text := prop.Leaf[string](leaf); text.Secret {
			secrets += text.V
		}
		return prop.Reveal(leaf)
	}).(map[string]any))
	container := manifest.Container(revealed)
	if container == nil {
		// The controller is recognised by the cluster's name, which a preview may not know.
		container = revealed.Map("spec", "template", "spec", "containers", 0)
	}

	c := flagCheck{report: r, flags: map[string]prop.Value[string]{}, parsed: map[string]lbc.FlagValue{}}
	if v := lbc.ParseVersion(lbc.ParseImage(container.Text("image")).Tag); v.Listed() {
		c.release = v
	}
	args := manifest.Flags(container.Texts("args"))
	for _, f := range lbc.Flags {
		text, set := args[f.Name]
		given := r.givenFor(f.Name)
		// The kubelet replaces $(NAME) with a variable's value.
		if !set || strings.Contains(text, "$(") || prop.Has[prop.Unknown](given) {
			continue
		}
		arg := prop.Of(text)
		arg.Secret = strings.Contains(secrets, "--"+f.Name) || prop.Has[prop.Secret](given)
		switch parsed, want := f.Type.Parse(text); {
		case !f.In(c.release):
			r.refuseFlag(f.Name, "needs controller %s or later, and the image's tag is older, so the pods would crash; "+
				"leave it out, or use the chart's own image tag", f.Since)
		case hasStraySpace(f, text, given):
			r.refuseFlag(f.Name, "has a line break or a stray space, which would reach the controller in --%s; remove it, "+
				"and in YAML start a block with >- and not with >", f.Name)
		case want != "":
			r.refuseFlag(f.Name, "the controller would crash on %s in --%s; pass %s", valuecheck.Quote(arg), f.Name, want)
		default:
			c.flags[f.Name], c.parsed[f.Name] = arg, parsed
			r.checkPairs(f, parsed.Pairs)
		}
	}
	c.checkGates()
	c.checkChoices()
	c.checkTags()
	c.checkSecurityGroups()
	c.checkPorts()
	c.checkWatchedNamespace()
}

// hasStraySpace reports whether a flag has white space that cannot be meant. The controller starts
// with such a name or address, and then fails to find it. Only the entries of a map may end in a space.
func hasStraySpace(f lbc.Flag, value string, given any) bool {
	if f.Type == lbc.Text {
		return strings.ContainsFunc(value, unicode.IsSpace)
	}
	return strings.ContainsFunc(value, unicode.IsControl) || !isMap(given) && value != strings.TrimSpace(value)
}

// valueFor returns the path of the chart value that sets one of lbc.Flags.
func valueFor(name string) prop.Path {
	flag, _ := lbc.FlagNamed(name)
	return valuecheck.Path(flag.Value)
}

func (r *report) givenFor(flag string) any { return prop.At(r.Given, valueFor(flag)...) }

// inputFor names the input that sets a flag, or one key in that input.
func (r *report) inputFor(flag string, keys ...any) string {
	return r.Input(append(valueFor(flag), keys...))
}

func (r *report) refuseFlag(flag, format string, args ...any) {
	r.refuse(r.inputFor(flag), format, args...)
}

func (c flagCheck) quote(flag string) string { return valuecheck.Quote(c.flags[flag]) }

// refuseIfReleaseKnown only warns if the image is of an unknown release, which may accept the value.
func (c flagCheck) refuseIfReleaseKnown(input, format string, args ...any) {
	if c.release.Known() {
		c.refuse(input, format, args...)
	} else {
		c.warn(input, format, args...)
	}
}

func (c flagCheck) checkGates() {
	known := slices.DeleteFunc(slices.Sorted(maps.Keys(lbc.FeatureGates)), func(name string) bool { return !lbc.FeatureGates[name].Covers(c.release) })
	fault := "is not a feature gate of controller " + lbc.Newest + ", the newest that awslbc knows, and pods crash on a gate that they lack"
	if c.release.Known() {
		fault = "is not a feature gate of controller " + c.release.String() + ", whose pods would crash on it"
	}
	if prop.Has[prop.Secret](prop.At(c.Given, "image", "tag")) {
		fault = "is not a feature gate that awslbc knows for this image, and pods crash on a gate that they lack"
	}
	for _, name := range slices.Sorted(maps.Keys(c.parsed[lbc.FlagFeatureGates].Pairs)) {
		if slices.Contains(known, name) {
			continue
		}
		input := c.inputFor(lbc.FlagFeatureGates)
		// A name that is not a key of the input came out of a value, which may be secret.
		if prop.At(c.givenFor(lbc.FlagFeatureGates), name) != nil {
			input = c.inputFor(lbc.FlagFeatureGates, name)
		}
		c.refuseIfReleaseKnown(input, "%s; %s", fault, adviseGate(name, known))
	}
}

func adviseGate(name string, known []string) string {
	if gate, exists := lbc.FeatureGates[name]; exists && gate.Until == "" {
		return "it needs controller " + gate.Since + " or later"
	}
	if nearest, _ := valuecheck.NearestName(name, known); nearest != "" {
		return "did you mean " + nearest + "?"
	}
	return "the gates are " + strings.Join(known, ", ")
}
