package lbc

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATagGivesItsRelease(t *testing.T) {
	for tag, want := range map[string]struct {
		release          string
		semantic, listed bool
	}{
		"v2.13.4":             {"2.13.4", true, true},
		"2.13.4@sha256:0a1b":  {"2.13.4", true, true},
		"v2.13.0-rc.1":        {"2.13.0", true, false},
		"v2.13.4-linux_amd64": {"2.13.4", false, false},
		"v2.13":               {"2.13.0", false, false},
		"v2.6.2":              {"2.6.2", true, false},
		"v99.0.0":             {"99.0.0", true, false},
		"4711":                {},
		"latest":              {},
		"":                    {},
	} {
		v := ParseVersion(tag)
		assert.Equal(t, want.release, v.String(), tag)
		assert.Equal(t, want.semantic, v.Semantic(), tag)
		assert.Equal(t, want.listed, v.Listed(), tag)
	}
}

func TestASpanHasItsStartButNotItsEnd(t *testing.T) {
	span := Span{Since: "2.14.1", Until: "2.17.0"}
	for tag, want := range map[string]bool{"2.14.0": false, "2.14.1-rc.1": true, "2.16.9": true, "2.17.0": false} {
		assert.Equal(t, want, span.Covers(ParseVersion(tag)), tag)
	}
}

func TestAnUnknownVersionCountsAsTheNewest(t *testing.T) {
	assert.True(t, Span{Since: Newest}.Covers(Version{}))
	assert.False(t, Span{Until: Newest}.Covers(Version{}))
}

func TestChartsAndControllersMapToEachOther(t *testing.T) {
	for chart, controller := range map[string]string{OldestChart: Oldest, "1.13.4": "2.13.4", NewestChart: Newest} {
		held, isChart := InChart(ParseVersion(chart))
		assert.True(t, isChart, chart)
		assert.Equal(t, controller, held.String())
		assert.Equal(t, chart, held.Chart())
	}
	_, isChart := InChart(ParseVersion("2.13.4"))
	assert.False(t, isChart)
}

func TestAnImageIsSplitAtItsTag(t *testing.T) {
	for reference, want := range map[string]Image{
		"lbc:v3":                            {"lbc", "v3"},
		"lbc":                               {"lbc", ""},
		"lbc@sha256:0a1b":                   {"lbc", ""},
		"localhost:5000/lbc":                {"localhost:5000/lbc", ""},
		"localhost:5000/lbc:v3@sha256:0a1b": {"localhost:5000/lbc", "v3"},
	} {
		assert.Equal(t, want, ParseImage(reference), reference)
	}
}
