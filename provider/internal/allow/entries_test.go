package allow

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnEntryAcceptsOneChange(t *testing.T) {
	entry := []string{ClusterNameChange}
	of := func(subject string) map[string]string { return map[string]string{ClusterNameChange: subject} }
	for name, c := range map[string]struct {
		entries     Entries
		env, advice string
	}{
		"a new entry":                {entries: Entries{Listed: entry}},
		"another entry":              {entries: Entries{Listed: []string{Replacement}}, advice: "add `allow:"},
		"one of the last up":         {entries: Entries{Listed: entry, Previous: entry}, advice: "came with an earlier `up`"},
		"a retry":                    {entries: Entries{Listed: entry, Previous: entry, Pending: of("this")}},
		"a retry of another change":  {entries: Entries{Listed: entry, Previous: entry, Pending: of("that")}, advice: "came with an earlier `up`"},
		"a retry without the entry":  {entries: Entries{Previous: entry, Pending: of("this")}, advice: "add `allow:"},
		"the variable":               {entries: Entries{Listed: entry, Previous: entry}, env: "crd-downgrade, cluster-name-change"},
		"a preview that cannot know": {entries: Entries{Unknown: true}},
	} {
		t.Setenv(Variable, c.env)
		c.entries.Subjects = of("this")
		assert.Equal(t, c.advice == "", c.entries.Allows(ClusterNameChange), name)
		assert.Equal(t, c.advice == "" && !c.entries.Unknown, c.entries.InForce()[ClusterNameChange] == "this", name)
		assert.Contains(t, c.entries.Advice(ClusterNameChange), c.advice, name)
	}
}
