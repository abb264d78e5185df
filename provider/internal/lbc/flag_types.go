package lbc

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// FlagType is a flag's type, as the controller's --help names it.
type FlagType string

// The types of the flags that the chart can set.
const (
	Text     FlagType = "string"
	Boolean  FlagType = ""
	Integer  FlagType = "int"
	Duration FlagType = "duration"
	List     FlagType = "strings"
	Pairs    FlagType = "stringToString"
	Switches FlagType = "mapStringBool"
	Throttle FlagType = "serviceOperationsThrottleConfig"
)

// FlagValue is a flag's value. Only lists and maps are kept, since nothing reads the others.
type FlagValue struct {
	Items []string
	Pairs map[string]string
}

// Parse reads a value with the library that the controller uses. If that fails, it says what the
// value should be.
func (t FlagType) Parse(value string) (p FlagValue, want string) {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	switch t {
	case Text:
		return p, ""
	case Switches:
		return parseSwitches(value)
	case Throttle:
		return p, parseThrottle(value)
	case Boolean:
		set.Bool("flag", false, "")
		want = "true or false"
	case Integer:
		set.Int("flag", 0, "")
		want = "a whole number"
	case Duration:
		set.Duration("flag", 0, "")
		want = `a duration with a unit, such as "90s", "15m" or "10h"`
	case List:
		set.StringSliceVar(&p.Items, "flag", nil, "")
		want = "items with commas between them and no quotes in them"
	case Pairs:
		set.StringToStringVar(&p.Pairs, "flag", nil, "")
		want = "name=value pairs with commas between them, and no commas or quotes in them"
	}
	if set.Set("flag", value) != nil {
		return FlagValue{}, want
	}
	return p, ""
}

func parseSwitches(value string) (p FlagValue, want string) {
	gates, wellFormed := ParseGates(value)
	if !wellFormed {
		return p, "true or false for each feature gate"
	}
	p.Pairs = map[string]string{}
	for name, on := range gates {
		p.Pairs[name] = strconv.FormatBool(on)
	}
	return p, ""
}

func parseThrottle(value string) (want string) {
	for rule := range strings.SplitSeq(value, ",") {
		calls, limit, _ := strings.Cut(rule, "=")
		_, operations, _ := strings.Cut(calls, ":")
		rate, burst, _ := strings.Cut(limit, ":")
		_, patternErr := regexp.Compile(operations)
		_, rateErr := strconv.ParseFloat(rate, 64)
		_, burstErr := strconv.Atoi(burst)
		if strings.Count(calls, ":") != 1 || patternErr != nil || rateErr != nil || burstErr != nil {
			return `rules of the form service:operations=rate:burst, such as "Elastic Load Balancing v2:Describe.*=10:40"`
		}
	}
	return ""
}
