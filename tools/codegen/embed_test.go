package main

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

var programs = fstest.MapFS{
	"a.ts":      {Data: []byte("export {};\n")},
	"fenced.go": {Data: []byte("// ```\n")},
}

func TestEmbeddingReplacesOnlyWhatLiesBetweenMarkers(t *testing.T) {
	const prose = "Write `<!-- example: PATH -->` on a line of its own.\n"
	got, err := embedPrograms(programs, prose+
		"<!-- example: a.ts -->\nold\n<!-- /example -->\n"+
		"<!-- example: fenced.go -->\n<!-- /example -->\nend")
	require.NoError(t, err)
	require.Equal(t, prose+
		"<!-- example: a.ts -->\n```typescript\nexport {};\n```\n<!-- /example -->\n"+
		"<!-- example: fenced.go -->\n````go\n// ```\n````\n<!-- /example -->\nend", got)
}

func TestBrokenMarkersAreRefusedWithTheirLine(t *testing.T) {
	for page, want := range map[string]string{
		"\n<!-- example: a.ts -->\ntext that would be lost\n":                 "line 2: the example has no <!-- /example -->",
		"<!-- example: a.ts -->\n<!-- example: a.ts -->\n<!-- /example -->\n": "line 1: the example has no <!-- /example -->",
		"<!--example: a.ts-->\n<!-- /example -->\n":                           "line 2: <!-- /example --> closes nothing",
		"<!-- example: gone.ts -->\n<!-- /example -->\n":                      "line 1: open gone.ts",
	} {
		_, err := embedPrograms(programs, page)
		require.ErrorContains(t, err, want)
	}
}
