package lbc

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheLeaseFollowsTheFlags(t *testing.T) {
	for line, want := range map[string][]any{
		"":                                  {"pods", Lease, true},
		"--enable-leader-election":          {"pods", Lease, true},
		"--enable-leader-election=false":    {"", "", false},
		"--enable-leader-election=0":        {"", "", false},
		"--leader-election-id=mine":         {"pods", "mine", true},
		"--leader-election-id mine":         {"pods", "mine", true},
		"--leader-election-namespace=locks": {"locks", Lease, true},
		"--leader-election-namespace=":      {"pods", Lease, true},
	} {
		namespace, name, elects := LeaseOf(ParseArgs(strings.Fields(line)).Flags, "pods")
		assert.Equal(t, want, []any{namespace, name, elects}, line)
	}
}
