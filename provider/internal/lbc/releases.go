package lbc

// The releases that this package's tables cover. docs/contributing/testing.md says how to add one.
const (
	// Oldest is the oldest controller supported, and OldestChart the chart that holds it.
	Oldest, OldestChart = "2.7.0", "1.7.0"
	// Newest is the controller that the tests run, and NewestChart the chart that holds it.
	Newest, NewestChart = "3.8.0", Newest
)

// The first releases with a behaviour that no flag or feature gate switches.
const (
	// SinceDefaultClass serves an Ingress with no class if the default IngressClass is its own.
	SinceDefaultClass = "2.5.0"
	// SinceTargetGroupNames looks a TargetGroupBinding's target group up by name.
	SinceTargetGroupNames = "2.11.0"
	// SinceParamsTargetType reads targetType in IngressClassParams.
	SinceParamsTargetType = "2.13.0"
)

// Span is the releases from Since up to, but without, Until. An empty end is open.
type Span struct{ Since, Until string }

// Covers reports whether a controller is in the span.
func (s Span) Covers(v Version) bool {
	if s.Since != "" && v.Before(s.Since) {
		return false
	}
	return s.Until == "" || v.Before(s.Until)
}
