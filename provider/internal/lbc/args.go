package lbc

import (
	"io"
	"maps"
	"strings"

	"github.com/spf13/pflag"
)

// Args is the controller's command line.
type Args struct {
	// Flags has each flag's text by its name, without dashes. Of two with one name the later wins.
	Flags map[string]string
	// Gates has the feature gates that are set, from every --feature-gates.
	Gates map[string]bool
}

// ParseArgs reads a container's arguments with the library that the controller uses. It checks no
// value, and stops at an argument that the controller could not read either.
func ParseArgs(args []string) Args {
	parsed := Args{Flags: map[string]string{}, Gates: map[string]bool{}}
	_ = flagSetFor(args).ParseAll(args, func(flag *pflag.Flag, value string) error {
		parsed.Flags[flag.Name] = value
		if flag.Name == FlagFeatureGates {
			gates, _ := ParseGates(value)
			maps.Copy(parsed.Gates, gates)
		}
		return nil
	})
	return parsed
}

// flagSetFor defines every flag that the arguments name, since a live controller may have some
// that the chart cannot set.
func flagSetFor(args []string) *pflag.FlagSet {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.ParseErrorsAllowlist.UnknownFlags = true
	for _, arg := range args {
		text, isFlag := strings.CutPrefix(arg, "--")
		name, _, _ := strings.Cut(text, "=")
		if !isFlag || set.Lookup(name) != nil {
			continue
		}
		// A flag of unknown type is taken for a switch, so that it cannot swallow the next flag.
		if flag, known := FlagNamed(name); known && flag.Type != Boolean || name == flagLeaseName || name == flagLeaseNamespace {
			set.String(name, "", "")
		} else {
			set.Bool(name, false, "")
		}
	}
	return set
}
