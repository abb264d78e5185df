package rendercheck

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// parsed is a flag's value. Only lists and maps are kept.
type parsed struct {
	items []string
	pairs map[string]string
}

// parse reads a value with the library that the controller uses. If that fails, it says what the
// value should be.
func (k kind) parse(value string) (p parsed, want string) {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	switch k {
	case text:
		return p, ""
	case switches:
		return parseSwitches(value)
	case throttle:
		return p, parseThrottle(value)
	case boolean:
		set.Bool("flag", false, "")
		want = "true or false"
	case integer:
		set.Int("flag", 0, "")
		want = "a whole number"
	case duration:
		set.Duration("flag", 0, "")
		want = `a duration with a unit, such as "90s", "15m" or "10h"`
	case list:
		set.StringSliceVar(&p.items, "flag", nil, "")
		want = "items with commas between them and no quotes in them"
	case pairs:
		set.StringToStringVar(&p.pairs, "flag", nil, "")
		want = "name=value pairs with commas between them, and no commas or quotes in them"
	}
	if set.Set("flag", value) != nil {
		return parsed{}, want
	}
	return p, ""
}

func parseSwitches(value string) (p parsed, want string) {
	p.pairs = map[string]string{}
	for pair := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' }) {
		name, state, _ := strings.Cut(pair, "=")
		if _, err := strconv.ParseBool(strings.TrimSpace(state)); err != nil {
			return parsed{}, "true or false for each feature gate"
		}
		p.pairs[strings.TrimSpace(name)] = state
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
