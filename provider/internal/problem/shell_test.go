package problem

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWordReachesTheCommandAsItIs(t *testing.T) {
	for _, text := range []string{"", "prod", "my profile", "it's", `"a"`, "a;echo b", "$HOME", "`id`", "urn:a$b::c", "*", "~", "a\n", `\`} {
		printed, err := exec.CommandContext(t.Context(), "sh", "-c", "printf '[%s]' "+ShellQuote(text)).Output()
		require.NoError(t, err, text)
		assert.Equal(t, "["+text+"]", string(printed))
	}
	assert.Equal(t, "registry.example:5000", ShellQuote("registry.example:5000"))
}
